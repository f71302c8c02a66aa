"""From the user's files to the images for training, validation and testing, of which no two share one."""

import hashlib
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from semlens.auditing.settings import Settings
from semlens.core import InputError
from semlens.formats import Sample, Vocabulary
from semlens.formats.parents import parents_of
from semlens.probes import PathLike, Plan, Tools, plan_probes, scanned, taken
from semlens.runtime import Crew, RunStore
from semlens.training.splitting import Images, held_out, own_splits
from semlens.training.team import Team

_USUAL_QUESTIONS = 32


@dataclass(frozen=True)
class Part:
    source: Path
    plan: Plan
    settings: Settings
    images: Images

    def fingerprint(self) -> str:
        """It changes with the images, and with the files that label them."""
        digest = hashlib.sha256(" ".join(self.images.digests).encode())
        for sample in self.images.samples:
            digest.update(ascii((sample.name, sample.questions, sample.captions)).encode())
        for path in filter(Path.is_file, (self.source, *self.plan.annotations)):
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest()[:16]

    def detected(self, store: Path, progress: bool) -> Part:
        """With scenes from the detector, if it is to have them."""
        if self.plan.tools.detector is None:
            return self
        with closing(RunStore(store)) as kept:
            samples = scanned(self.images.samples, self.plan.tools, Crew(), progress, kept)
        return replace(self, images=replace(self.images, samples=samples))


@dataclass(frozen=True)
class Source:
    """The user's files, and how much of the first to take and to hold out."""

    input: PathLike
    limit: int | None
    held_out: float | None
    validation: PathLike | None
    test: PathLike | None

    def __post_init__(self) -> None:
        if (share := self.held_out) is not None and (self.test is not None or not 0 < share < 1):
            raise InputError(f"--held-out is {share:g}. Give a fraction between 0 and 1, or --test in its place.")


@dataclass(frozen=True)
class Reader:
    """The options that apply to each of the user's files."""

    images: PathLike | None
    annotations: PathLike | Iterable[PathLike]
    probes: str | Iterable[str] | None
    questions_per_image: int | None
    vocabulary: Vocabulary | None
    wording: str
    seed: int
    tools: Tools
    progress: bool

    def within(self, team: Team) -> Reader:
        return replace(self, tools=replace(self.tools, device=team.options.device), progress=team.progress)

    def settings(self, plan: Plan, limit: int | None) -> Settings:
        return Settings.of(plan, self.questions_per_image, _USUAL_QUESTIONS, self.wording, self.seed, limit, False)

    def part(self, source: PathLike, limit: int | None = None) -> Part:
        plan = self._plan(Path(source))
        return self._part(Path(source), plan, plan.dataset.samples, limit)

    def _plan(self, source: Path) -> Plan:
        return plan_probes(source, self.images, self.annotations, self.probes, self.vocabulary, self.tools, True)

    def _part(self, source: Path, plan: Plan, samples: list[Sample], limit: int | None) -> Part:
        settings, samples = self.settings(plan, limit), samples[: taken(samples, limit)]
        parents = parents_of(source, plan.dataset.kind) if any(sample.questions for sample in samples) else {}
        images = Images.read(samples, parents, self.progress)
        if not images.samples:
            name, reason = next(iter(images.skipped.items()))
            raise InputError(f"No image in {source} can be used. {name}: {reason}. Check the files.")
        return Part(source, plan, settings, images)

    def parts(self, source: Source, learned: Sequence[str]) -> tuple[dict[str, Part], int]:
        """The parts by name, and how many images were taken from one because a later one has them too.

        `learned` are the digests of what the model was trained on before, which can neither validate nor test it.
        """
        plan, parts, shared = self._plan(first := Path(source.input)), {}, 0
        splits = own_splits(first, plan.dataset.samples)
        for name, path in (("train", None), ("validation", source.validation), ("test", source.test)):
            if path is not None:
                parts[name] = self.part(path)
            elif name in splits and (name != "test" or source.held_out is None):
                parts[name] = self._part(first, plan, splits[name], source.limit if name == "train" else None)
        reserved: set[str] = set()
        for name, part in reversed(list(parts.items())):
            if not (kept := part.images.without(reserved)).samples:
                raise InputError(f"Every image of {part.source} is kept for validation or testing. Give others.")
            if name != "train" and not (kept := kept.without(learned)).samples:
                raise InputError(f"The model has been trained on every image of {part.source}. Give others.")
            parts[name] = replace(part, images=kept)
            shared += len(part.images.samples) - len(kept.samples)
            reserved.update(kept.digests)
        if "test" not in parts:
            whole = parts["train"]
            parts["test"] = replace(whole, images=held_out(whole.images, learned, source.held_out, self.seed))
            parts["train"] = replace(whole, images=whole.images.without(parts["test"].images.digests))
        return parts, shared
