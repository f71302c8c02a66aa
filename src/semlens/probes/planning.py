"""From the user's input and options to the samples and the kinds of probe that they give work to."""

import logging
import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from semlens.core import YES_NO, InputError
from semlens.formats import Dataset, Sample, Vocabulary, read_input, read_vocabulary
from semlens.formats.joining import joined
from semlens.knowledge.presence import is_unaskable
from semlens.language import WORDINGS, noun
from semlens.probes.given import choices
from semlens.probes.kinds import KINDS, OF_THE_PICTURE, generator, named_kinds, suited_kinds
from semlens.probes.tools import Tools

PathLike = str | os.PathLike[str]

MAX_QUESTIONS_PER_IMAGE = 1000
# These can work from a detector's scenes.
_SEEING = ("logic", "mutations", "geometry", "mirror", "whatif", "modality")
_LISTED = 20

_log = logging.getLogger("semlens")


@dataclass(frozen=True)
class Plan:
    """With a detector among the `tools`, the samples that have no scene are still to be given one."""

    dataset: Dataset
    kinds: list[str]
    tools: Tools
    vocabulary: list[str] | None
    annotations: list[Path]


def plan_probes(
    source: Path,
    images: PathLike | None,
    annotations: PathLike | Iterable[PathLike],
    probes: str | Iterable[str] | None,
    vocabulary: Vocabulary | None,
    tools: Tools,
    asking: bool,
) -> Plan:
    """Read and check the input. `asking` says that there is a model to ask, so that no labels are needed."""
    named = None if probes is None else named_kinds(probes)
    names = None if vocabulary is None else read_vocabulary(vocabulary)
    dataset = read_input(source, None if images is None else Path(images))
    if names and any(sample.questions for sample in dataset.samples):
        raise InputError(f"--vocabulary has no use with {source}, which brings its own questions. Leave it out.")
    usual = OF_THE_PICTURE if named is None else KINDS
    if named is None:
        named = _audited_by_default(dataset) if asking else []
    files = list(map(Path, [annotations] if isinstance(annotations, str | os.PathLike) else annotations))
    # An audit's logic probes make no use of captions, so they are not read for it.
    companion = not (asking and named and {"logic", "options"}.issuperset(named)) or dataset.kind == "COCO captions"
    dataset = joined(dataset, source, files, companion)

    samples = dataset.samples
    kinds = suited_kinds(named or usual, samples, asking)
    if tools.detector and all(sample.scene for sample in samples):
        raise InputError(f"--detector has no use with {source}, whose objects are labelled. Leave it out.")
    if not tools.detector and _needs_detector(samples, named, kinds):
        from semlens.formats.classes import DEFAULT_DETECTOR

        tools = replace(tools, detector=DEFAULT_DETECTOR)
    if tools.detector:
        kinds = [kind for kind in named or usual if kind in kinds or kind in _SEEING]
    for kind in named:
        if kind not in kinds:
            raise InputError(f"--probes {kind} needs {generator(kind).NEEDS}, and the input has none. Leave it out.")
    if not kinds:
        raise InputError(f"{source} has nothing to take labels from. Add answers, --annotations or --detector.")
    _check_tools(tools, kinds, samples)
    _check_names(source, samples, names, asking)
    return Plan(dataset, kinds, tools, names, files)


def check_draw(kinds: Sequence[str], questions_per_image: int, wording: str, limit: int | None) -> None:
    if not (least := 2 * len(kinds)) <= questions_per_image <= MAX_QUESTIONS_PER_IMAGE:
        raise InputError(f"--questions-per-image is {questions_per_image}. Give {least} to {MAX_QUESTIONS_PER_IMAGE}.")
    if wording not in WORDINGS:
        raise InputError(f"--wording cannot be {wording!r}. Choose from: {', '.join(WORDINGS)}.")
    if limit is not None and limit < 1:
        raise InputError(f"--limit is {limit}. Give the number of images, 1 or more.")


def taken(samples: Sequence[Sample], limit: int | None) -> int:
    """How many samples hold `limit` images that exist. Those that are missing are named now, and skipped later."""
    count, missing = 0, []
    for count, sample in enumerate(samples, 1):
        if not sample.exists():
            missing.append(sample.name)
        elif count - len(missing) == limit:
            break
    if missing:
        more = f", and {len(missing) - _LISTED:,} more" * (len(missing) > _LISTED)
        listed = ", ".join(map(repr, missing[:_LISTED]))
        _log.warning("Missing images, which will be skipped (%d of %d): %s%s", len(missing), count, listed, more)
    return count


def check_found(
    source: object, images: int, questions: int, skipped: Mapping[str, str], declined: Counter[str]
) -> None:
    """Refuse a job that came to nothing, and say why it did."""
    if not images:
        name, reason = next(iter(skipped.items()))
        raise InputError(f"No image in {source} can be used. {name}: {reason}. Check the files.")
    if not questions:
        reasons = "; ".join(f"{reason} ({count:,})" for reason, count in declined.most_common(5))
        why = f" Declined: {reasons}." * bool(reasons)
        raise InputError(f"No probe could be made from {source}.{why} Try other --probes, or more images.")


def _audited_by_default(dataset: Dataset) -> list[str]:
    if dataset.kind in ("COCO captions", "captions"):
        return ["rewrites", "captions"]
    kinds = {choices(question) for sample in dataset.samples for question in sample.questions if question.options}
    if not kinds - {YES_NO}:
        return ["logic"]
    all_have = YES_NO not in kinds and all(q.options for sample in dataset.samples for q in sample.questions)
    return ["options"] if all_have else ["logic", "options"]


def _needs_detector(samples: Sequence[Sample], named: Sequence[str], suited: Sequence[str]) -> bool:
    if any(sample.scene for sample in samples):
        return False
    if named:
        return any(kind in _SEEING and kind not in suited for kind in named)
    return not any(sample.captions or sample.questions for sample in samples)


def _check_names(source: Path, samples: Sequence[Sample], vocabulary: Sequence[str] | None, asking: bool) -> None:
    classes = sorted({name for names in {s.scene.searched for s in samples if s.scene} for name in names or ()})
    if vocabulary is None:
        if unfit := [name for name in classes if is_unaskable(noun(name))]:
            listed = ", ".join(map(repr, unfit[:_LISTED]))
            _log.warning("Classes whose names fit no question, and are not asked about (%d): %s", len(unfit), listed)
    elif classes and not asking and set(map(noun, classes)).isdisjoint(map(noun, vocabulary)):
        raise InputError(
            f"No name in --vocabulary is a class of {source}, so there are no labels for it. "
            f"Choose from its classes, such as {', '.join(map(repr, classes[:5]))}."
        )


def _check_tools(tools: Tools, kinds: Sequence[str], samples: Sequence[Sample]) -> None:
    for option, kind in (("depth", "geometry"), ("inpainter", "mutations")):
        if getattr(tools, option) is not None and kind not in kinds:
            raise InputError(f"--{option} serves the probe kind {kind}, which is not among {', '.join(kinds)}.")
    tools.load(sample.name for sample in samples)
