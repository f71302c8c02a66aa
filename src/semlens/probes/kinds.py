"""The kinds of probe. Each is a module of this package, imported when it is first used."""

from collections.abc import Iterable, Mapping, Sequence
from importlib import import_module
from typing import Protocol, cast

from semlens.core import InputError, Probe
from semlens.formats import Sample
from semlens.probes.context import Context

# The others ask of more than the picture, so an export has them only if they are asked for.
OF_THE_PICTURE = ("logic", "options", "questions", "mutations", "rewrites", "captions", "geometry", "mirror")
KINDS = (*OF_THE_PICTURE, "whatif", "modality")


class Generator(Protocol):
    """`ABOUT` tells a report's reader what is asked, and `NEEDS` completes "... needs", for an input that lacks it.

    `FAMILIES` gives each family a title and a few words of explanation.
    """

    ABOUT: str
    NEEDS: str
    FAMILIES: Mapping[str, tuple[str, str]]

    def suits(self, sample: Sample, asking: bool) -> bool:
        """Whether the sample may give it work, with a model to ask or else for export."""
        ...

    def generate(self, context: Context) -> list[Probe]: ...


def generator(kind: str) -> Generator:
    return cast(Generator, import_module(f"semlens.probes.{kind}"))


def named_kinds(asked: str | Iterable[str]) -> list[str]:
    """The kinds in `--probes`. An empty list stands for "all"."""
    listed = asked.split(",") if isinstance(asked, str) else asked
    names = list(dict.fromkeys(kind.strip().lower() for kind in listed))
    for kind in names or ("",):
        if kind not in (*KINDS, "all"):
            raise InputError(f"--probes has no kind {kind!r}. Choose from: {', '.join(KINDS)}, or all.")
    return [] if "all" in names else names


def suited_kinds(named: Sequence[str], samples: Sequence[Sample], asking: bool) -> list[str]:
    """Of the kinds named, or else of all, those that some sample gives work to."""
    return [kind for kind in named or KINDS if any(generator(kind).suits(sample, asking) for sample in samples)]
