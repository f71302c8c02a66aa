"""One caption for a video, from a vision-language model's captions of a few of its frames."""

from collections.abc import Sequence

import numpy as np

from semlens.formats.video import Clip
from semlens.models import Answerer
from semlens.models.replies import sentences
from semlens.reasoning.commonsense.events import event_of
from semlens.reasoning.commonsense.ranking import agreement
from semlens.reasoning.describing.narration import CAPTION_PROMPT, narrate

SAMPLED_FOR_EACH = 4
# A frame is blank if its pixels vary less than this.
_BLANK = 6


def chosen_frames(clip: Clip, count: int) -> dict[int, float]:
    """The frames that best stand for all, each with the share of the video that it stands for."""
    small = np.array([np.asarray(frame.resize((16, 12), reducing_gap=2), np.float32) for frame in clip.frames])
    kept = np.flatnonzero(small.std(axis=(1, 2)).max(axis=1) > _BLANK).tolist()
    if not kept:
        return {}
    distances = np.abs(small[kept, None] - small[kept]).mean(axis=(2, 3, 4))
    chosen: list[int] = []
    while len(chosen) < min(count, len(kept)) and (not chosen or distances[chosen].min(axis=0).any()):
        chosen.append(min(range(len(kept)), key=lambda own: distances[[*chosen, own]].min(axis=0).sum()))
    shares = np.bincount(distances[chosen].argmin(axis=0), minlength=len(chosen)) / len(kept)
    return {kept[own]: float(share) for own, share in sorted(zip(chosen, shares, strict=True))}


def frame_captions(model: Answerer, clip: Clip, frames: Sequence[int]) -> list[str]:
    said = (narrate(model.look(clip.frames[index]), [CAPTION_PROMPT])[0] for index in frames)
    return [next(iter(sentences(text)), "").strip(' "') for text in said]


def consensus(captions: Sequence[str], shares: Sequence[float]) -> str:
    """The caption that agrees most with the video's others. One in which someone acts is preferred."""

    def support(caption: str) -> float:
        agreed = sum(share * agreement(caption, other) for other, share in zip(captions, shares, strict=True))
        return agreed * (1.5 if event_of(caption).doer else 1)

    return max(filter(None, captions), key=support, default="")
