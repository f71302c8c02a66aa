"""A model that answers a yes/no question together with its rewrites, and mixes what it says to them."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple

from semlens.core import InputError
from semlens.formats.images import Picture, as_picture
from semlens.models import Answer, Answerer, Model, OpenQuestion, View, load_model, reply, weigh
from semlens.reasoning.mixing import WEIGHT, mix, vote
from semlens.reasoning.versions import versions
from semlens.reasoning.wrapping import Wrapper, check_listed, keeping


class Voted(NamedTuple):
    """A version's probability of yes, and the `vote` for the original that it gives; None where it says nothing."""

    question: str
    transformation: str
    probability: float | None
    vote: float | None


@dataclass(frozen=True, slots=True)
class Mixed(Answer):
    """An answer that mixes `original`, the model's own probability, with the votes of `versions`."""

    original: float | None = None
    versions: tuple[Voted, ...] = ()


class EnsembleView:
    """Each distinct yes/no question goes to the model once, whether as an original or as a version of another."""

    def __init__(self, view: View, weight: float) -> None:
        self._view, self._weight = view, weight
        self._answers: dict[str, Answer] = {}

    def ask(self, questions: Sequence[str]) -> list[Answer]:
        check_listed(questions)
        needs = [[question, *(version.question for version in versions(question))] for question in questions]

        def ready() -> dict[int, Answer]:
            return {at: self._mixed(texts[0]) for at, texts in enumerate(needs) if self._answers.keys() >= set(texts)}

        new = list(dict.fromkeys(text for texts in needs for text in texts if text not in self._answers))
        with keeping(self._answers, new, ready):
            self._answers.update(zip(new, self._view.ask(new) if new else [], strict=True))
        return list(ready().values())

    def reply(self, questions: Sequence[OpenQuestion]) -> list[str | None]:
        return reply(self._view, questions)

    def weigh(self, questions: Sequence[OpenQuestion]) -> list[list[tuple[str, float]]]:
        return weigh(self._view, questions)

    def suggest(self, names: Sequence[str], count: int) -> list[str] | None:
        return self._view.suggest(names, count)

    def _mixed(self, question: str) -> Answer:
        own = self._answers[question]
        if own.probability is None or not versions(question):
            return own
        voted = []
        for text, transformation, rule in versions(question):
            said = self._answers[text].probability
            voted.append(Voted(text, transformation, said, vote(rule, own.probability, said)))
        probability = mix(own.probability, (version.vote for version in voted), self._weight)
        return Mixed(probability, own.mass, own.text, own.probability, tuple(voted))


class EnsembleAnswerer(Wrapper):
    def __init__(self, model: Answerer, weight: float) -> None:
        super().__init__(model, f"ensemble({model.info.name}{'' if weight == WEIGHT else f', weight={weight}'})")
        self.weight = weight

    def look(self, image: Picture) -> EnsembleView:
        return EnsembleView(self.model.look(as_picture(image)), self.weight)


def ensemble(model: Model, weight: float = WEIGHT, **model_options: Any) -> EnsembleAnswerer:
    """Wrap anything that `load_model` takes in SDRO's test-time ensemble. `weight` is the share of the rewrites.

    The result can be audited, served, passed to `ask`, or called like a function. An ensemble gets the new weight.

        mixed = semlens.ensemble("HuggingFaceTB/SmolVLM-256M-Instruct")
        mixed(image, "Is it true that a man is riding a horse?")
    """
    if not (isinstance(weight, Real) and 0 <= weight <= 1):
        raise InputError(f"The ensemble's weight is {weight!r}. Give the share of the rewrites, from 0 to 1.")
    answerer = load_model(model, **model_options)
    return EnsembleAnswerer(answerer.model if isinstance(answerer, EnsembleAnswerer) else answerer, float(weight))


def is_ensembled(model: Model) -> bool:
    return isinstance(model, EnsembleAnswerer) or (isinstance(model, Wrapper) and is_ensembled(model.model))


def load_answerer(model: Model, ensembled: bool, **model_options: Any) -> Answerer:
    """The model of a command that has `--ensemble`. One that is an ensemble already keeps its weight."""
    answerer = load_model(model, **model_options)
    return ensemble(answerer) if ensembled and not is_ensembled(answerer) else answerer
