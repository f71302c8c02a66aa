"""Answering open questions with evidence: the model's likely answers, weighed against what it says of the picture."""

from collections.abc import Sequence
from functools import cache, partial
from importlib.util import find_spec
from itertools import chain
from typing import Any, NamedTuple

from PIL.Image import Image

from semlens.knowledge.sources import Sources, load_knowledge
from semlens.knowledge.words import WORD_ENCODER
from semlens.models import Model, OpenQuestion, View, excerpt, load_model, read_words, weigh
from semlens.reasoning.describing.narration import CAPTION_PROMPT, narrate, told_scenes
from semlens.reasoning.describing.perceiving import DEFAULT_MODEL, DEFAULT_SIZE, NONE
from semlens.reasoning.describing.spotting import Spotter
from semlens.reasoning.explaining.likeness import Likeness
from semlens.reasoning.explaining.measuring import measurable, measured
from semlens.reasoning.explaining.questions import Triple, asked_about, question_triples, scene_triples
from semlens.reasoning.explaining.weighing import weighed

_THINGS_DESCRIBED, _LISTED = 2, 5
_LONGEST_QUESTION = 500
_SOURCES = {"picture": "the picture", "detector": "the detector", "knowledge": "knowledge"}


class Case(NamedTuple):
    """All that the models give for one question."""

    question: str
    asked: list[Triple]
    replies: list[tuple[str, float]]
    captions: list[str]
    measured: dict[Triple, float]


class Explainer:
    """`describer` says what the picture shows, in place of a model that cannot."""

    def __init__(
        self,
        knowledge: Sources = None,
        describer: Model | None = None,
        detector: str | None = None,
        device: str = "auto",
    ) -> None:
        self.likeness = Likeness(_LazyEncoder(device), load_knowledge(knowledge))
        named = {"device": device, "image_size": DEFAULT_SIZE} if describer == DEFAULT_MODEL else {}
        self._describer = load_model(describer, **named) if describer else None
        # The default detector needs the extra `vision`, and `ask` does not.
        detects = detector != NONE if detector else find_spec("timm")
        self._spotter = cache(partial(Spotter, detector, device)) if detects else None

    def cases(self, picture: Image, view: View, questions: Sequence[str]) -> list[Case]:
        """No case depends on the other questions."""
        asked = [question_triples(question[:_LONGEST_QUESTION]) for question in questions]
        replies = weigh(view, list(map(OpenQuestion, questions)))
        prompts = [caption_prompts(own) if said else [] for own, said in zip(asked, replies, strict=True)]
        distinct = list(dict.fromkeys(chain(*prompts)))
        narrator = self._describer.look(picture) if self._describer and distinct else view
        told = dict(zip(distinct, narrate(narrator, distinct), strict=True))
        spots = self._spotter()(picture) if self._spotter and any(map(measurable, asked)) else None
        return [
            Case(question, triples, said, [told[prompt] for prompt in own], measured(triples, spots) if spots else {})
            for question, triples, said, own in zip(questions, asked, replies, prompts, strict=True)
        ]

    def answer(self, case: Case) -> dict[str, Any]:
        found: dict[str, Any] = {"candidates": [], "evidence": []}
        if priors := priors_of(case.question, case.replies):
            found = weighed(priors, case.asked, seen_in(case.captions), self.likeness, case.measured)
        result = found | {
            "answer": found["candidates"][0]["answer"] if priors else None,
            "model_answer": next(iter(priors), None),
            "text": excerpt(case.replies[0][0]) if case.replies else None,
            "question_triples": list(map(list, case.asked)),
            "captions": list(filter(None, case.captions)),
        }
        return result | {"explanation": _explanation(result)}


def caption_prompts(asked: list[Triple]) -> list[str]:
    """These stand in for the paper's dense captions: one of the whole, and one of each thing that is asked about."""
    things = [name for name in asked_about(asked) if name not in ("side", "time", "name", "number")]
    return [CAPTION_PROMPT, *(f"Describe the {name} in a few words." for name in things[:_THINGS_DESCRIBED])]


def priors_of(question: str, replies: list[tuple[str, float]]) -> dict[str, float]:
    """The model's own answer is first, and the likeliest. If it gives none, there are none."""
    priors: dict[str, float] = {}
    for place, (text, share) in enumerate(replies):
        if answer := read_words(OpenQuestion(question), text):
            priors[answer] = priors.get(answer, 0) + share
        elif not place:
            break
    return {answer: min(share, next(iter(priors.values()))) for answer, share in priors.items()}


def seen_in(captions: list[str]) -> dict[Triple, float]:
    return {triple: 1.0 for scene in told_scenes(captions) for triple in scene_triples(scene)}


def _explanation(result: dict[str, Any]) -> str:
    if not result["candidates"]:
        return "This is not a yes/no question, and the model gave no answer to weigh."
    lines = [f"The question asks: {', '.join(map(_written, result['question_triples']))}"] * bool(
        result["question_triples"]
    )
    lines += (f"The picture, in the model's words: {caption}" for caption in result["captions"])
    for candidate in result["candidates"]:
        lines.append(f"{candidate['answer']}: {candidate['score']:.2f}, from the model's {candidate['prior']:.2f}")
        own = [item for item in result["evidence"] if item["answer"] == candidate["answer"]][:_LISTED]
        lines += (f"  {item['force']:+.2f} {_written(item['triple'])}, from {_SOURCES[item['source']]}" for item in own)
    if result["answer"] != result["model_answer"]:
        lines.append(f"The evidence overrules the model's own answer, {result['model_answer']}.")
    elif not result["evidence"]:
        lines.append("Nothing else bears on these, so the model's own answer stands.")
    return "\n".join(lines)


def _written(triple: list[str]) -> str:
    return f"({', '.join(triple)})"


class _LazyEncoder:
    """Most questions need no embedding, and so no download."""

    identity = WORD_ENCODER

    def __init__(self, device: str) -> None:
        self._device = device

    def embed(self, texts: Sequence[str], advance: Any = None) -> Any:
        from semlens.models.text_encoder import load_text_encoder

        return load_text_encoder(WORD_ENCODER, self._device).embed(texts)
