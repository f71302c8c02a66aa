"""`describe` for videos, and `--commonsense` for videos, pictures and captions."""

import logging
import os
import re
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from semlens.core import ImageError, InputError
from semlens.formats.atomic import KINDS, read_atomic
from semlens.formats.images import Picture, as_picture
from semlens.formats.listing import check_length
from semlens.formats.video import Clip, is_video, read_clip
from semlens.language.graphs import graph
from semlens.models import Answerer, Model
from semlens.reasoning.commonsense import watching
from semlens.reasoning.commonsense.events import NONE, Event, base_form, event_of, is_verbal, story
from semlens.reasoning.commonsense.features import features_of, is_array
from semlens.reasoning.commonsense.inferring import Inferrer, Phrase
from semlens.reasoning.commonsense.questions import asked
from semlens.reasoning.describing.perceiving import load_narrator

if TYPE_CHECKING:
    from semlens.reasoning.commonsense.network import Network

type PathLike = str | os.PathLike[str]
MOST_FRAMES, _ALTERNATIVES = 64, 5
# Above this, the deed is taken for an accident.
_SURELY_NONE = 0.6
_OWN = {"he": "his", "she": "her", "it": "its", "they": "their"}
_ANYONE = ("he", "she", "they", "someone", "somebody", "people", "i", "we", "you", "")


class Storyteller:
    """Loads each model when it is first needed, to tell of many videos. It takes the settings of `describe`."""

    def __init__(
        self,
        model: Model | None = None,
        *,
        commonsense: bool = True,
        frames: int | None = None,
        knowledge: PathLike | Iterable[PathLike] | None = None,
        writer: str | None = None,
        checkpoint: PathLike | None = None,
        **model_options: Any,
    ) -> None:
        if frames is not None and not 1 <= frames <= MOST_FRAMES:
            raise InputError(f"--frames is {frames}. Give 1 to {MOST_FRAMES}.")
        if checkpoint and (model or knowledge or writer):
            raise InputError("--checkpoint writes everything itself. Leave out --model, --knowledge and --writer.")
        files = [knowledge] if isinstance(knowledge, str | os.PathLike) else list(knowledge or ())
        self._knowledge = read_atomic(*map(Path, files)) if files else None
        self._model, self._options, self._device = model, model_options, model_options.get("device", "auto")
        self._commonsense, self._frames, self._writer = commonsense, frames, writer
        self._network: Network | None = None
        if checkpoint:
            from semlens.models.hardware import choose_device
            from semlens.reasoning.commonsense.network import load_network

            self._network = load_network(Path(checkpoint)).to(choose_device(self._device))

    def __call__(
        self, video: Picture | None, caption: str | None = None, question: str | None = None
    ) -> dict[str, Any]:
        """With a `caption`, that is completed, and only a checkpoint looks at the video."""
        for text in filter(None, (caption, question)):
            check_length(text, "The text")
        kind, own_event = asked(question) if question else ("", "")
        if caption is not None and not re.search(r"\w", caption):
            raise InputError("The caption is empty. Type one, or leave it out.")
        result: dict[str, Any] = {"caption": caption}
        if self._network:
            result = self._told(self._network, video, caption)
        elif caption is None:
            if video is None:
                raise InputError("Give a video, a picture or --caption.")
            result = self._watched(video)
        result["triples"] = graph(result["caption"][:1000])["triples"]
        event = event_of(result["caption"])
        if self._commonsense or kind not in ("", "caption"):
            result |= {} if self._network else self._inferred(event)
            result["story"] = story(event, result)
        if question:
            about = result
            if own_event and self._network:
                about = self._told(self._network, video, own_event)
            elif own_event:
                about = self._inferred(event_of(own_event).during(event), kind)
            result |= {"question": question, "answer": about[kind]}
        return result

    @cached_property
    def _narrator(self) -> Answerer:
        if (model := load_narrator(self._model, **self._options)) is None:
            raise InputError("A video's frames need a model to caption them. Give --model one, or give --caption.")
        return model

    @cached_property
    def _inferrer(self) -> Inferrer:
        return Inferrer(self._writer, self._knowledge, self._device)

    def _watched(self, video: Picture) -> dict[str, Any]:
        moving = isinstance(video, str | os.PathLike) and is_video(Path(video))
        most, thorough = self._frames or watching.USUAL_FRAMES, self._frames is not None
        count = max(watching.SAMPLED_FOR_EACH * most, 8)
        clip = read_clip(Path(str(video)), count) if moving else Clip([as_picture(video)], [0], 0, None)
        if clip.truncated:
            told = "%s is cut short: %.1f of its %.1f seconds can be read, and those are described."
            logging.getLogger("semlens").warning(told, video, clip.seconds, clip.stated)
        if not (shares := watching.chosen_frames(clip, most, thorough)):
            raise ImageError(f"Cannot describe {video}: it is blank, or too dark to see.")
        captions = watching.frame_captions(self._narrator, clip, shares, thorough)
        if not (caption := watching.consensus(captions, shares)):
            raise ImageError(f"The model gave no caption for {video}. Give --model one that writes sentences.")
        frames = [{"time": clip.times[at], "caption": own} for at, own in captions.items()]
        return {"caption": caption} | (
            {"frames": frames, "seconds": clip.seconds, "truncated": clip.truncated} if moving else {}
        )

    def _told(self, network: Network, video: Picture | None, caption: str | None) -> dict[str, Any]:
        import torch

        if not isinstance(video, str | os.PathLike) or not (is_video(Path(video)) or is_array(Path(video))):
            raise InputError("--checkpoint needs a video file, or its features as .npy.")
        config = network.config
        rows = features_of(Path(video), config.frames, config.encoder, config.encoder_revision, self._device)
        if rows.shape[1] != config.features:
            raise ImageError(f"{video} has {rows.shape[1]} features a frame, and the model takes {config.features}.")
        return dict(network.tell(torch.from_numpy(rows), caption))

    def _inferred(self, event: Event, *kinds: str) -> dict[str, Any]:
        doer = "the person" if event.doer in _ANYONE or event.doer.istitle() else f"the {event.doer}"
        found = self._inferrer(f"PersonX {event.deed}"[:500], doer, kinds or list(KINDS.values()))
        usable = {
            kind: [_named(own, event) for own in _fitting(kind, phrases, event)] for kind, phrases in found.items()
        }
        best = {kind: own[0].text if own else NONE for kind, own in usable.items()}
        if any(own.text == NONE and own.score > _SURELY_NONE for own in found.get("intention", ())):
            best["intention"] = NONE
        return best | {"alternatives": {kind: [own._asdict() for own in listed] for kind, listed in usable.items()}}


def _fitting(kind: str, phrases: list[Phrase], event: Event) -> list[Phrase]:
    """Those that a sentence can be made of come first, and then those that say more than the caption does."""
    fits = {"intention": lambda text: text.startswith("to "), "effect": is_verbal}.get(kind, bool)
    said = {"to", "the", "a", "an", "be", *map(base_form, re.findall(r"\w+", event.deed.lower()))}

    def faults(phrase: Phrase) -> tuple[bool, bool]:
        return not fits(phrase.text), said.issuperset(map(base_form, phrase.text.split()))

    return sorted((own for own in phrases if own.text != NONE), key=faults)[:_ALTERNATIVES]


def _named(phrase: Phrase, event: Event) -> Phrase:
    text = re.sub(
        r"\b(?:PersonX's|his/her|his|their|its)(?= )|\bher(?= \w)(?! (?:a|an|the|to|up|out)\b)",
        _OWN[event.pronoun],
        phrase.text,
    )
    own = {"he": "himself", "she": "herself", "it": "itself", "they": "themselves"}[event.pronoun]
    text = re.sub(r"\b(?:PersonX|himself|herself|themselves)\b", own, text)
    return phrase._replace(text=re.sub(r"\bPerson[YZ]\b", "someone", text))
