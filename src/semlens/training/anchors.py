"""Anchors: other prompts, on which training must leave the model's answers as they were."""

import random
from collections.abc import Sequence

import msgspec
import torch
from torch import Tensor

from semlens.language import Noun
from semlens.language.data_files import toml
from semlens.models import OpenQuestion, Turn
from semlens.models.learning import Learner, LearningView

_SUBJECTS = 4
_SHORT, _POLAR = 6, 3
_SHORT_TOKENS, _LONG_TOKENS = 6, 20
# The likeliest tokens are kept one by one, and the rest as a whole.
_KEPT = 24


class Anchor(msgspec.Struct, array_like=True):
    """For each row of the turn, the likeliest `tokens` before training, and their `chances`."""

    prompt: str
    reply: tuple[int, ...]
    tokens: list[list[int]]
    chances: list[list[float]]

    @property
    def turn(self) -> Turn:
        return Turn(self.prompt, self.reply)


def anchors(learner: Learner, view: LearningView, vocabulary: Sequence[Noun], rng: random.Random) -> list[Anchor]:
    """Short questions about what the model sees in an image, and a request for prose, in random order."""
    prompts, singular = toml("anchors", "semlens.training"), [n.text for n in vocabulary if n.number != "plural"]
    things = (singular and view.suggest(singular, _SUBJECTS)) or ["object"]

    def drawn(kind: str, count: int) -> list[str]:
        return [text.replace("{}", rng.choice(things)) for text in rng.sample(prompts[kind], count)]

    turns = view.write([learner.prompt(OpenQuestion(text)) for text in drawn("short", _SHORT)], _SHORT_TOKENS)
    turns += view.write(drawn("long", 1), _LONG_TOKENS)
    turns += [Turn(learner.prompt(text)) for text in drawn("polar", _POLAR)]
    rng.shuffle(turns)
    with torch.inference_mode():
        chances, tokens = (logits := view.follow(turns)).float().softmax(-1).topk(min(_KEPT, logits.shape[1] - 1))
    rows = [turn.rows for turn in turns]
    return [
        Anchor(*turn, likeliest.tolist(), chance.tolist())
        for turn, likeliest, chance in zip(turns, torch.split(tokens, rows), torch.split(chances, rows), strict=True)
    ]


def drift(anchor: Anchor, log_chances: Tensor) -> Tensor:
    """The Kullback-Leibler divergence of the model's rows from the anchor's, summed over the reply."""
    before = log_chances.new_tensor(anchor.chances)
    now = log_chances.gather(1, torch.tensor(anchor.tokens, device=log_chances.device))
    rest_before, rest_now = ((1 - kept.sum(1)).clamp(min=1e-5) for kept in (before, now.exp()))
    return (before.xlogy(before) - before * now).sum() + (rest_before * (rest_before / rest_now).log()).sum()
