"""The kinds of probe that a request names, or that suit its image."""

from collections.abc import Sequence

from semlens.formats import Sample
from semlens.probes import KINDS, generator
from semlens.probes.kinds import named_kinds
from semlens.service.errors import invalid


def kinds_for(sample: Sample, asked: Sequence[str], asking: bool) -> list[str]:
    named = named_kinds(",".join(asked) or "all")
    kinds = [kind for kind in named or KINDS if generator(kind).suits(sample, asking)]
    for kind in named:
        if kind not in kinds:
            raise invalid("probes", f"{kind} needs {generator(kind).NEEDS}. Leave it out.")
    return kinds
