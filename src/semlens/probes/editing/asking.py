"""What is asked about each edit: of the edited thing, whose answers change, and of others, whose answers must not."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, zip_longest

from semlens.core import Edit, Probe, Scene
from semlens.knowledge import related
from semlens.knowledge.presence import MIN_COVERAGE
from semlens.language import Noun
from semlens.probes.context import Context
from semlens.probes.editing.census import Census, plural
from semlens.probes.editing.choosing import Change, Chooser
from semlens.probes.editing.doubt import Doubt
from semlens.probes.editing.pairs import Asked, Pair, exactly, exists, how_many, is_colour, probe_of, what_colour
from semlens.probes.editing.recolouring import Recolouring
from semlens.probes.editing.removal import Removal

Bundles = Iterator[list[Pair]]


def mutation_probe(context: Context, scene: Scene) -> Probe | None:
    census = Census(context, scene)
    chooser = Chooser(context, census)
    changes, lists = chooser.telling(), []
    for change in changes:
        if isinstance(change, Removal):
            edit = Edit(_title(census, change), change.render)
            own = _removed(census, change, edit)
        else:
            edit = Edit(f"{change.name.text} made {change.after}", change.render)
            own = _recoloured(change, edit)
        # A control comes second, so that a small budget has one.
        lists.append([*islice(own, 1), *_controls(context, census, change, edit, changes), *own])
    for spare in chooser.incidental(changes) if len(changes) < chooser.most else ():
        if controls := list(_controls(context, census, spare, Edit(_title(census, spare), spare.render), changes)):
            lists.append(controls)
            break
    bundles = [bundle for rank in zip_longest(*lists) for bundle in rank if bundle]
    return probe_of(context.image, bundles, context.budget)


def _title(census: Census, change: Removal) -> str:
    """It tells which instances went, since it also names the file."""
    name, found = change.name, census.instances[change.name]
    if len(change.gone) == len(found):
        return f"{name.text} removed" if len(found) == 1 else f"all {plural(name) or name.text} removed"
    ordered = sorted(found, key=lambda entity: entity.xyxy or ())
    places = [f"#{at}" for at, entity in enumerate(ordered, 1) if any(entity is gone for gone in change.gone)]
    return f"{name.text} {' and '.join(places)} from the left removed"


def _removed(census: Census, change: Removal, edit: Edit) -> Bundles:
    name, count = change.name, len(census.instances[change.name])
    if left := count - len(change.gone):
        was, now = exactly(name, count, True), exactly(name, left, True)
        yield [
            Pair("fewer", edit, was, now),
            Pair("fewer", edit, was, was._replace(label="no")),
            Pair("fewer", edit, now._replace(label="no"), now),
        ]
    else:
        yield [Pair("removed", edit, exists(name, True), exists(name, False))]
    if _count(census, name):
        yield [Pair("fewer", edit, how_many(name, count, left), how_many(name, left, count))]


def _recoloured(change: Recolouring, edit: Edit) -> Bundles:
    name, before, after = change.name, change.before, change.after
    yield [Pair("recoloured", edit, is_colour(name, after, False), is_colour(name, after, True))]
    was = what_colour(name, before, after) if before else None
    yield [Pair("recoloured", edit, was, what_colour(name, after, before))]
    if before:
        yield [Pair("recoloured", edit, is_colour(name, before, True), is_colour(name, before, False))]


def _controls(context: Context, census: Census, change: Change, edit: Edit, changes: list[Change]) -> Bundles:
    family = "control_removed" if isinstance(change, Removal) else "control_recoloured"

    def same(asked: Asked, family: str = family) -> Pair:
        return Pair(family, edit, asked, asked)

    touched = [change.name, *(change.carried if isinstance(change, Removal) else ())]
    others = [name for name in census.names if not any(related(name, other) for other in touched)]
    some_left = isinstance(change, Removal) and _leaves_one(census, change)
    used: list[Noun] = []
    for names, title in ((others, family), ([change.name] * some_left, "some_left")):
        if exchange := _exchange(context, names, used):
            used.append(exchange[1])
            yield [same(exists(exchange[0], True), title), same(exists(exchange[1], False))]
    steady = [how_many(name, count, count + 1) for name in others if (count := _count(census, name))]
    steady += [
        what_colour(other.name, other.before, other.after)
        for other in changes
        if isinstance(other, Recolouring) and other.before and other.name in others
    ]
    if steady:
        yield [same(context.rng.choice(steady))]


def _leaves_one(census: Census, change: Removal) -> bool:
    """Whether an instance remains that is easy to see, or no smaller than one that went."""
    found = census.confident(change.name)
    left = [census.size(entity) for entity in found if not any(entity is gone for gone in change.gone)]
    return bool(_count(census, change.name)) and max(left, default=0) >= min(
        MIN_COVERAGE, *map(census.size, change.gone)
    )


def _exchange(context: Context, names: list[Noun], used: list[Noun]) -> tuple[Noun, Noun] | None:
    """One of `names` that a partner lacks, and what it shows instead, so that no name is always a yes or a no."""
    own, rng = context.evidence, context.rng
    if not (names := [name for name in names if name in own.shows]):
        return None
    if not context.has_partners:
        absent = list(islice(context.plausibly_absent(), 2))
        options = [(name, other) for name in names for other in absent]
    else:
        options = [
            (name, other)
            for present, absent in map(own.against, context.partners)
            for name in names
            if name in present
            for other in absent
        ]
    options = [option for option in options if option[1] not in used]
    return rng.choice(options) if options else None


def _count(census: Census, name: Noun) -> int | None:
    with suppress(Doubt):
        return len(census.counted(name))
    return None
