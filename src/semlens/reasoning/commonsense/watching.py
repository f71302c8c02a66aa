"""One caption for a video, from a vision-language model's captions of a few of its frames."""

from collections.abc import Mapping

import numpy as np
from PIL.Image import Image

from semlens.formats.video import Clip
from semlens.models import Answerer
from semlens.models.replies import sentences
from semlens.reasoning.commonsense.events import event_of
from semlens.reasoning.commonsense.ranking import agreement
from semlens.reasoning.describing.narration import CAPTION_PROMPT, narrate

USUAL_FRAMES, SAMPLED_FOR_EACH, _FOR_A_DOER = 3, 4, 3
# In levels of 255: a frame whose pixels vary less may be blank, and one stands for others that differ less.
_BLANK, _ALIKE = 6, 12


def chosen_frames(clip: Clip, count: int, thorough: bool) -> dict[int, float]:
    """The frames that best stand for all, each with the share of the video that it stands for."""
    small = np.array([np.asarray(frame.resize((16, 12), reducing_gap=2), np.float32) for frame in clip.frames])
    detail = small.std(axis=(1, 2)).max(axis=1)
    kept = np.flatnonzero(detail > np.clip(detail.max() / 3, 1.5, _BLANK)).tolist()
    if not kept:
        return {}
    distances = np.abs(small[kept, None] - small[kept]).mean(axis=(2, 3, 4))
    chosen, alike = list[int](), 0 if thorough else _ALIKE
    while len(chosen) < min(count, len(kept)) and (not chosen or distances[chosen].min(axis=0).mean() > alike):
        chosen.append(min(range(len(kept)), key=lambda own: distances[[*chosen, own]].min(axis=0).sum()))
    shares = np.bincount(distances[chosen].argmin(axis=0), minlength=len(chosen)) / len(kept)
    return {kept[own]: float(share) for own, share in sorted(zip(chosen, shares, strict=True))}


def frame_caption(model: Answerer, frame: Image) -> str:
    return next(iter(sentences(narrate(model.look(frame), [CAPTION_PROMPT])[0])), "").strip(' "')


def frame_captions(model: Answerer, clip: Clip, shares: Mapping[int, float], thorough: bool) -> dict[int, str]:
    """Unless `thorough`, it stops at the first in which someone acts."""
    captions: dict[int, str] = {}
    for index in sorted(shares, key=lambda index: -shares[index]):
        captions[index] = frame_caption(model, clip.frames[index])
        if not thorough and event_of(captions[index]).doer:
            break
    return dict(sorted(captions.items()))


def consensus(captions: Mapping[int, str], shares: Mapping[int, float]) -> str:
    """The caption that agrees most with the video's others. One in which someone acts is preferred."""

    def support(caption: str) -> float:
        agreed = sum(shares[at] * agreement(caption, other) for at, other in captions.items())
        return agreed * (_FOR_A_DOER if event_of(caption).doer else 1)

    return max(filter(None, captions.values()), key=support, default="")
