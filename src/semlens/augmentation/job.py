"""From the user's input and options to the job that every worker is given."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from semlens.augmentation.pictures import Mark
from semlens.augmentation.splits import shares_of
from semlens.formats import Sample, Vocabulary
from semlens.probes import PathLike, Tools, check_draw, plan_probes, scanned, taken
from semlens.runtime import Crew, RunStore

_QUESTIONS_FOR_A_KIND = 48


@dataclass(frozen=True)
class Job:
    """`samples` are all of the input, since any may be a partner. `todo` indexes those to augment."""

    samples: list[Sample]
    todo: range
    probes: list[str]
    questions_per_image: int = _QUESTIONS_FOR_A_KIND
    wording: str = "clear"
    seed: int = 0
    vocabulary: list[str] | None = None
    tools: Tools = field(default_factory=Tools)
    splits: Mapping[str, float] = field(default_factory=lambda: {"train": 1.0})
    input: Mapping[str, object] = field(default_factory=dict)
    mark: Mark | None = None


def plan(
    input: PathLike,
    *,
    images: PathLike | None = None,
    annotations: PathLike | Iterable[PathLike] = (),
    limit: int | None = None,
    probes: str | Iterable[str] | None = None,
    questions_per_image: int | None = None,
    vocabulary: Vocabulary | None = None,
    wording: str = "clear",
    seed: int = 0,
    splits: str | Mapping[str, float] | None = None,
    detector: PathLike | None = None,
    depth: PathLike | None = None,
    inpainter: PathLike | None = None,
    device: str = "auto",
    mark: Mark | None = None,
    crew: Crew | None = None,
    progress: bool = True,
    store: RunStore | None = None,
) -> Job:
    """Read and check everything, and run the detector if one is needed. The options are those of `augment`."""
    source, shares, tools = Path(input), shares_of(splits), Tools.named(detector, depth, inpainter, device)
    found = plan_probes(source, images, annotations, probes, vocabulary, tools, asking=False)
    budget = _QUESTIONS_FOR_A_KIND * len(found.kinds) if questions_per_image is None else questions_per_image
    check_draw(found.kinds, budget, wording, limit)
    samples = found.dataset.samples
    count = taken(samples, limit)
    if found.tools.detector:
        samples = scanned(samples[:count], found.tools, crew or Crew(), progress, store)
    about: dict[str, object]
    about = {"name": source.resolve().name, "kind": found.dataset.kind, "left_out": found.dataset.left_out}
    about |= {"annotations": [path.name for path in found.annotations], "limit": limit} | (
        {"marked": True} if mark else {}
    )
    return Job(
        samples, range(count), found.kinds, budget, wording, seed, found.vocabulary, found.tools, shares, about, mark
    )
