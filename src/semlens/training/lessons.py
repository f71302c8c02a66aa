"""A lesson: the probes of one image in the model's own tokens, with every label that is given or follows."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import msgspec

from semlens.core import YES_NO, Atom, Constraint, Edit, Probe, Query, yes_or_no
from semlens.formats import Question
from semlens.models import OpenQuestion, Turn, normalise
from semlens.models.learning import Learner

# A thing's name in words, and where it is across, down and perhaps in depth.
Place = tuple[str, float, float, float | None]


class Task(msgspec.Struct, array_like=True):
    """A yes/no question has no `reply`, and perhaps a `label`. A task that is `guessed` has the model's own label.

    `parent` is the task that it was derived from, by the transformation `family`.
    """

    picture: str
    prompt: str
    reply: tuple[int, ...]
    label: bool | None
    guessed: bool
    family: str
    parent: int | None = None

    @property
    def turn(self) -> Turn:
        return Turn(self.prompt, self.reply)


class Lesson(msgspec.Struct, array_like=True):
    """`rules` tie the yes/no tasks, each as its target, formula and `only`."""

    tasks: list[Task]
    rules: list[tuple[int, Any, bool | None]]
    places: list[Place] = []

    @property
    def constraint(self) -> Constraint:
        return Constraint.from_json(len(self.tasks), self.rules)


def implied_labels(probe: Probe, guesses: Mapping[int, str | None]) -> list[str | None]:
    """Each query's own label; else the guess for a plain one, and for the others what follows from the plain ones."""
    targets = {rule.target for rule in probe.constraint.rules}
    labels = [q.label or (None if place in targets else guesses.get(place)) for place, q in enumerate(probe.queries)]
    for rule in probe.constraint.rules:
        if probe.queries[rule.target].choices == YES_NO:
            follows = yes_or_no(rule.implied(lambda place: None if labels[place] is None else labels[place] == "yes"))
        else:
            follows = labels[rule.formula.key] if isinstance(rule.formula, Atom) else None
        labels[rule.target] = labels[rule.target] or follows
    return labels


def as_written(answer: str, texts: Iterable[str | None]) -> str:
    """The commonest of the texts that spell a normalised answer, so that "1/2" is not taught as "1 2"."""
    spellings = Counter(text.strip().removesuffix(".") for text in texts if text and normalise(text) == answer)
    return spellings.most_common(1)[0][0] if spellings else answer


def lesson_of(
    labelled: Sequence[tuple[Probe, Sequence[str | None], bool]],
    learner: Learner,
    picture: Callable[[Edit | None], str],
    declined: Counter[str],
) -> Lesson | None:
    """From probes, each with its labels and whether those are the model's guesses. None if nothing has a label."""
    votes: dict[tuple[Edit | None, str], set[str | None]] = {}
    for probe, labels, _ in labelled:
        for query, label in zip(probe.queries, labels, strict=True):
            votes.setdefault((query.edit, query.text), {None}).add(label)
    lesson, places = Lesson([], []), dict[tuple[Edit | None, str], int]()
    for probe, _, guessed in labelled:
        tied = {place for rule in probe.constraint.rules for place in (rule.target, *rule.formula.atoms())}
        numbers: dict[int, int] = {}
        texts = [text for query in probe.queries if isinstance(query.source, Question) for text in query.source.answers]
        for place, query in enumerate(probe.queries):
            found = sorted(filter(None, votes[key := (query.edit, query.text)]))
            if len(found) > 1:
                declined["sources disagree on the label"] += 1
            elif not found and not (query.choices == YES_NO and place in tied):
                declined["no label, and no confident answer"] += 1
            else:
                numbers[place] = places.setdefault(key, len(places))
                if len(places) > len(lesson.tasks):
                    label = None if not found else found[0] if query.choices else as_written(found[0], texts)
                    lesson.tasks.append(_task(query, label, guessed, learner, picture(query.edit)))
        _tie(lesson, probe, numbers)
    return lesson if any(task.reply or task.label is not None for task in lesson.tasks) else None


def _task(query: Query, label: str | None, guessed: bool, learner: Learner, picture: str) -> Task:
    if query.choices == YES_NO:
        truth = None if label is None else label == "yes"
        return Task(picture, learner.prompt(query.text), (), truth, guessed, query.family)
    question = OpenQuestion.read(query.text, query.choices)
    return Task(picture, learner.prompt(question), learner.spelled(question, label or ""), None, guessed, query.family)


def _tie(lesson: Lesson, probe: Probe, numbers: dict[int, int]) -> None:
    """Carry over the rules all of whose queries became tasks."""
    for rule in probe.constraint.rules:
        if numbers.keys() >= {rule.target, *rule.formula.atoms()}:
            task, formula = lesson.tasks[target := numbers[rule.target]], rule.formula.substitute(numbers.__getitem__)
            if target not in formula.atoms():
                task.parent = formula.atoms()[0] if task.parent is None else task.parent
                if not task.reply:
                    lesson.rules.append((target, formula.to_json(), rule.only))
