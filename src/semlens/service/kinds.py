"""The kinds of probe that a request names, or that suit its image."""

from collections.abc import Sequence

from semlens.formats import Sample
from semlens.probes.kinds import generator, named_kinds, suited_kinds
from semlens.service.errors import invalid


def kinds_for(sample: Sample, asked: Sequence[str], asking: bool) -> list[str]:
    named = named_kinds(",".join(asked) or "all")
    kinds = suited_kinds(named, [sample], asking)
    for kind in named:
        if kind not in kinds:
            raise invalid("probes", f"{kind} needs {generator(kind).NEEDS}. Leave it out.")
    return kinds
