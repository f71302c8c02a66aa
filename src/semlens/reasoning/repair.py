"""A model that cannot contradict itself under not, and, or, because it is only ever asked the plain parts."""

from collections.abc import Sequence
from dataclasses import dataclass
from string import ascii_uppercase
from typing import Any

import numpy as np

from semlens.core import Atom, Formula, graded
from semlens.formats.images import Picture, as_picture
from semlens.language import parse, sense
from semlens.models import Answer, Answerer, Model, OpenQuestion, View, load_model, read_words, reply, weigh
from semlens.reasoning.wrapping import Wrapper, check_listed, keeping


@dataclass(frozen=True, slots=True)
class Reasoned:
    """A question as a formula over plain questions, and the model's answer to each of those."""

    formula: Formula[str]
    parts: dict[str, Answer]

    @property
    def answer(self) -> Answer:
        if isinstance(self.formula, Atom):
            return self.parts[self.formula.key]
        if self.formula.evaluate(lambda part: self.parts[part].yes) is None:
            return Answer(None)
        # An unanswered part stands at a half, where it cannot move a result that the others have settled.
        known = {part: 0.5 if answer.probability is None else answer.probability for part, answer in self.parts.items()}
        return Answer(float(graded(np, self.formula, known.__getitem__)))


class ConsistentView:
    """It sees only the text of questions. Each plain question goes to the model once, and as it was typed.

    A part takes the wording of a plain question with the same sense, if this view has had one: after "Is there
    beer?", "there is no beer" is answered from that, and not from "Is there any beer?".
    """

    def __init__(self, view: View) -> None:
        self.unrepaired = view
        self._wordings: dict[str, str] = {}
        self._answers: dict[str, Answer] = {}
        self._orders: dict[tuple[str, frozenset[str]], OpenQuestion] = {}
        self._replies: dict[OpenQuestion, str | None] = {}

    def reason(self, questions: Sequence[str]) -> list[Reasoned]:
        check_listed(questions)
        formulas = list(map(parse, questions))
        for formula in formulas:
            if isinstance(formula, Atom):
                self._wording(formula.key)
        formulas = [f if isinstance(f, Atom) else f.substitute(self._wording) for f in formulas]

        def ready() -> dict[int, Answer]:
            whole = (item for item in enumerate(formulas) if self._answers.keys() >= set(item[1].atoms()))
            return {index: self._reasoned(formula).answer for index, formula in whole}

        new = [part for part in dict.fromkeys(p for f in formulas for p in f.atoms()) if part not in self._answers]
        with keeping(self._answers, new, ready):
            self._answers.update(zip(new, self.unrepaired.ask(new) if new else [], strict=True))
        return list(map(self._reasoned, formulas))

    def ask(self, questions: Sequence[str]) -> list[Answer]:
        return [reasoned.answer for reasoned in self.reason(questions)]

    def reply(self, questions: Sequence[OpenQuestion]) -> list[str | None]:
        """A question whose options come in a new order gets the option that was chosen in the first order."""
        firsts = [self._orders.setdefault((q.text, frozenset(q.options)), q) for q in questions]

        def ready() -> dict[int, str | None]:
            pairs = enumerate(zip(firsts, questions, strict=True))
            return {index: self._reordered(first, asked) for index, (first, asked) in pairs if first in self._replies}

        new = [first for first in dict.fromkeys(firsts) if first not in self._replies]
        with keeping(self._replies, new, ready):
            self._replies.update(zip(new, reply(self.unrepaired, new), strict=True))
        return list(ready().values())

    def weigh(self, questions: Sequence[OpenQuestion]) -> list[list[tuple[str, float]]]:
        return weigh(self.unrepaired, questions)

    def suggest(self, names: Sequence[str], count: int) -> list[str] | None:
        return self.unrepaired.suggest(names, count)

    def _wording(self, question: str) -> str:
        return self._wordings.setdefault(sense(question), question)

    def _reasoned(self, formula: Formula[str]) -> Reasoned:
        return Reasoned(formula, {part: self._answers[part] for part in formula.atoms()})

    def _reordered(self, first: OpenQuestion, asked: OpenQuestion) -> str | None:
        if asked == first:
            return self._replies[first]
        chosen = read_words(first, self._replies[first])
        return None if chosen is None else ascii_uppercase[asked.options.index(chosen)]


class ConsistentAnswerer(Wrapper):
    def __init__(self, model: Answerer) -> None:
        super().__init__(model, f"consistent({model.info.name})")

    def look(self, image: Picture) -> ConsistentView:
        return ConsistentView(self.model.look(as_picture(image)))


def consistent(model: Model, **model_options: Any) -> ConsistentAnswerer:
    """Wrap anything that `load_model` takes. The result can be audited, passed to `ask`, or called like a function.

    repaired = semlens.consistent("HuggingFaceTB/SmolVLM-256M-Instruct")
    repaired(image, "Is it true that there is a dog and there is no cat?")
    """
    answerer = load_model(model, **model_options)
    return answerer if isinstance(answerer, ConsistentAnswerer) else ConsistentAnswerer(answerer)
