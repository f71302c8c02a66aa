"""Labelled queries as the self-contained rows that every export holds."""

import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

import msgspec

from semlens.core import YES_NO, Edit, Probe, Query, Rule


class Example(msgspec.Struct, gc=False):
    """docs/augment.md describes each field."""

    file_name: str
    question: str
    answer: str
    probe: str
    group: str
    id: str
    transformation: str
    form: str
    kind: str
    parent_image: str
    parent: str | None
    parent_answer: str | None
    edit: str | None
    rejected: str | None
    split: str


def examples_of(
    probes: Sequence[Probe], file_name: Callable[[Edit | None], str], key: str, split: str, declined: Counter[str]
) -> Iterator[Example]:
    """One for each distinct labelled question about one image, whose rows' ids start with `key`."""
    found: dict[tuple[Edit | None, str], tuple[Probe, Query, Query | None]] = {}
    disputed = set()
    for probe in probes:
        rules = {rule.target: rule for rule in reversed(probe.constraint.rules)}
        for index, query in enumerate(probe.queries):
            if query.label is None:
                declined["no label"] += 1
            elif (earlier := found.get(place := (query.edit, query.text))) is None:
                found[place] = probe, query, _parent(probe, query, rules.get(index))
            elif earlier[1].label != query.label:
                disputed.add(place)
    for place in disputed:
        declined["sources disagree on the label"] += 1
        del found[place]
    for number, (probe, query, parent) in enumerate(found.values()):
        yield Example(
            file_name(query.edit), query.text, query.label or "", probe.kind, probe.group, f"{key}-{number}",
            query.family, query.form, query.kind, query.images[0], parent.text if parent else query.parent,
            parent.label if parent else None, query.edit.name if query.edit else None, _rejected(query), split,
        )  # fmt: skip


def _parent(probe: Probe, query: Query, rule: Rule | None) -> Query | None:
    """The query that it names, or else the first that its rule rests on."""
    named = (other for other in probe.queries if other.text == query.parent and other is not query)
    return (query.parent and next(named, None)) or (probe.queries[rule.formula.atoms()[0]] if rule else None)


def _rejected(query: Query) -> str | None:
    if query.choices == YES_NO:
        return "no" if query.label == "yes" else "yes"
    others = [choice for choice in query.choices if choice != query.label]
    return query.wrong or (others[zlib.crc32(query.text.encode()) % len(others)] if others else None)
