"""The user's own questions as queries, with the label that their answers support."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace

from semlens.core import YES_NO, Constraint, Probe, Query, yes_or_no
from semlens.formats import Question
from semlens.language import is_yes_no
from semlens.models import OpenQuestion, is_panel, normalise, read_reply, read_words

# Where more annotators than this differ on yes or no, the question has no label, and nor has what is built on it.
_DISSENT = 0.1
_AGREED = 0.7
_SHORT_FORMS = {"yes": "yes", "y": "yes", "1": "yes", "t": "yes", "no": "no", "n": "no", "0": "no", "f": "no"}
# What people write where they have no answer, and what else means that under a yes/no question.
_BLANKS = frozenset(["n/a", "#n/a", "nan", "null", "?", "-"])
_UNDECIDED = _BLANKS | {"na", "-1", "unknown", "unsure", "unclear", "none", "maybe"}


def choices(question: Question) -> tuple[str, ...]:
    """How a question is asked. Its answers can only withhold the instruction to say yes or no, and never add it."""
    if question.options:
        return YES_NO if sorted(map(normalise, question.options)) == sorted(YES_NO) else question.options
    if not is_yes_no(question.text):
        return ()
    answers = [answer for answer in question.answers if answer.lower() not in _UNDECIDED]
    return YES_NO if not answers or any(map(_yes_or_no, answers)) else ()


def references(question: Question) -> list[str]:
    """The question's answers, spelled as the model's will be."""
    kind, answers = choices(question), question.answers
    if kind not in (YES_NO, ()):
        return list(answers)
    if is_panel(answers):
        return [(_yes_or_no(answer) if kind else None) or normalise(answer) for answer in answers]
    if kind == YES_NO:
        return [word for answer in answers if (word := _yes_or_no(answer))]
    asked = OpenQuestion(question.text)
    return [read_words(asked, answer) or normalise(answer) for answer in answers if answer.lower() not in _BLANKS]


def given_query(image: str, question: Question) -> Query:
    kind, answers = choices(question), references(question)
    label, votes = Counter(answers).most_common(1)[0] if answers else (None, 0)
    if (kind and label not in kind) or (kind == YES_NO and len(answers) - votes > _DISSENT * len(answers)):
        label = None
    text = question.text if kind in (YES_NO, ()) else str(OpenQuestion(question.text, kind))
    return Query((image,), text, kind, label, source=question)


def agreed_query(image: str, question: Question) -> Query:
    """With no label unless most annotators gave it, since a generator builds on it."""
    query, answers = given_query(image, question), references(question)
    return query if answers.count(query.label or "") >= _AGREED * len(answers) else replace(query, label=None)


def remaining(image: str, questions: Sequence[Question], probes: Iterable[Probe]) -> list[Probe]:
    """A probe with no rules for the questions that no other probe holds, so that every one is asked."""
    left = Counter[Hashable](questions) - Counter(query.source for probe in probes for query in probe.queries)
    queries = tuple(given_query(image, question) for question in left.elements() if isinstance(question, Question))
    return [Probe("given", f"{image}#given", queries, Constraint(len(queries), ()))] if queries else []


def _yes_or_no(answer: str) -> str | None:
    return _SHORT_FORMS.get(answer.lower()) or yes_or_no(read_reply(answer).yes)
