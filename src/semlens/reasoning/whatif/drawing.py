"""The scene before and after: CLEVR's objects in perspective, or boxes on the photo."""

import textwrap
from itertools import product
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Ellipse, FancyBboxPatch, Polygon, Rectangle
from PIL.Image import Image

from semlens.core.scene import Corners
from semlens.formats.clevr import RADII, projected
from semlens.models.options import shrunk
from semlens.reasoning.figures import saved
from semlens.reasoning.whatif.world import Open, Thing, World

_PAINT = {"gray": "#808080", "red": "#c22f2f", "blue": "#3558dd", "green": "#2b8a22", "brown": "#8b5a26",
          "purple": "#8a34c4", "cyan": "#35cfcf", "yellow": "#e8d52e"}  # fmt: skip
_MARKS = {"added": "#009E73", "removed": "#D55E00", "changed": "#0072B2", "moved": "#CC79A7", "": "#555555"}
_FLOOR = np.array(list(product(np.linspace(-4.2, 4.2, 29), np.linspace(-3.6, 4.5, 28))))
_LEFT = ("removed", "moved")


def drawn(
    before: World, after: World, photo: Image | None, text: str, result: dict[str, Any], kind: str, mark: str
) -> bytes:
    figure, answer = Figure((13, 5.6), layout="constrained"), result["answer"]
    title = textwrap.fill(text, 140) + ("" if isinstance(answer, list) else f"\nAnswer: {answer}")
    figure.suptitle(title, fontsize=12, parse_math=False)
    old, new = ({thing.id: thing for thing in world.things} for world in (before, after))
    fates = {index: _fate(old.get(index), new.get(index)) for index in old | new}
    settled: dict[Open, float] = {}
    size = before.size or (photo.size if photo else (480, 320))
    for axes, world, name in zip(figure.subplots(1, 2), (before, after), ("Before", "After"), strict=True):
        axes.set(xlim=(0, size[0]), ylim=(size[1], 0), xticks=[], yticks=[], aspect=1, facecolor="#ececec", title=name)
        if world.blocks:
            _blocks(axes, world, fates, _places(world, settled))
        else:
            if photo:
                axes.imshow(shrunk(photo, 1400), extent=(0, size[0], size[1], 0))
            _boxes(
                axes, world, fates, size, [own for own in before.things if fates[own.id] in _LEFT and world is after]
            )
    notes = {
        "A white gleam marks metal.": before.blocks,
        "Dashed: the exact place is open, and one possible place is shown.": any(
            isinstance(own.position[0], Open) for own in after.things
        ),
        "Where any of several things would do, one choice is shown.": any(
            own["type"] == "some" for own in result["steps"]
        ),
        "Nothing changed.": before == after,
    }
    figure.supxlabel(" ".join(note for note, applies in notes.items() if applies), fontsize=9, color=_MARKS[""])
    return saved(figure, kind, mark)


def _fate(old: Thing | None, new: Thing | None) -> str:
    if old is None or new is None:
        return "removed" if old else "added"
    return "moved" if new.position != old.position else "changed" if old.traits != new.traits else ""


def _tag(axes: Axes, x: float, y: float, text: str, fate: str, **style: Any) -> None:
    frame = {"facecolor": _MARKS[fate], "edgecolor": "none", "pad": 1.2, "alpha": 0.9}
    axes.text(x, y, text, color="white", size=8, bbox=frame, parse_math=False, zorder=3000 + bool(fate), **style)


def _places(world: World, settled: dict[Open, float]) -> dict[int, tuple[float, float]]:
    """An open place is taken to be where there is most room, within its bounds."""
    places: dict[int, tuple[float, float]] = {}

    def known(value: Any) -> Any:
        return settled.get(value) if isinstance(value, Open) else value

    for thing in sorted(world.things, key=lambda own: isinstance(own.position[0], Open)):
        if None in (position := tuple(map(known, thing.position))):
            seen = np.array([projected(x, y, 0.5)[:2] for x, y in _FLOOR])
            taken = np.array([projected(x, y, 0.5)[:2] for x, y in places.values()] or [(0, 0)])
            room = np.linalg.norm(seen[:, None] - taken, axis=2).min(axis=1).clip(max=80) - np.hypot(*_FLOOR.T)
            room -= 500 * (np.abs(seen - (240, 160)) > (205, 125)).any(axis=1)
            for axis, value in enumerate(thing.position):
                for edge, way in value.bounds if isinstance(value, Open) else ():
                    room -= 1000 * (0.9 - (_FLOOR[:, axis] - (known(edge) or 0)) * way).clip(0)
                    # Perspective would belie "left of" at another depth.
                    for anchor in (own for own in places.values() if own[axis] == known(edge)):
                        room -= 30 * np.abs(_FLOOR[:, 1 - axis] - anchor[1 - axis])
            position = tuple(_FLOOR[room.argmax()])
            settled |= {own: at for own, at in zip(thing.position, position, strict=True) if isinstance(own, Open)}
        places[thing.id] = position
    return places


def _blocks(axes: Axes, world: World, fates: dict[int, str], places: dict[int, tuple[float, float]]) -> None:
    radii = {own.id: RADII.get("".join(own.said("size")), 0.5) for own in world.things}
    for order, thing in enumerate(sorted(world.things, key=lambda own: -places[own.id][1])):
        below = sum(2 * radii[edge[2]] for edge in world.placed if edge[:2] == (thing.id, "above"))
        x, y, scale = projected(*places[thing.id], below + radii[thing.id])
        style = {"zorder": 1 + order + 10 * below, "linestyle": "--" if isinstance(thing.position[0], Open) else "-"}
        _solid(axes, thing, x, y, scale * radii[thing.id], style)
        unsaid = [kind for kind in world.kinds if not thing.said(kind)]
        label = " ".join([f"#{thing.id}", fates[thing.id], f"(any {', '.join(unsaid)})" * bool(unsaid)])
        # On top, which nearer things are least likely to hide.
        _tag(axes, x, y - scale * radii[thing.id], " ".join(label.split()), fates[thing.id], ha="center", va="bottom")
        axes.set_ylim(top=min(axes.get_ylim()[1], y - 1.6 * scale * radii[thing.id]))


def _solid(axes: Axes, thing: Thing, x: float, y: float, radius: float, style: dict[str, Any]) -> None:
    """Metal has a white gleam."""
    colour, shape = np.array(to_rgb(_PAINT.get("".join(thing.said("color")), "white"))), "".join(thing.said("shape"))
    front, top, side = (
        {"facecolor": own, "edgecolor": "#222222", **style} for own in (colour, colour**0.6, colour * 0.7)
    )

    def at(*points: tuple[float, float]) -> list[tuple[float, float]]:
        return [(x + radius * across, y + radius * down) for across, down in points]

    if shape == "sphere":
        parts: list[Any] = [Circle((x, y), radius, **front)]
    elif shape == "cylinder":
        rim = [(np.cos(turn), 0.85 + 0.35 * np.sin(turn)) for turn in np.linspace(0, np.pi, 20)]
        parts = [
            Polygon(at((1, -0.85), *rim, (-1, -0.85)), **front),
            Ellipse(at((0, -0.85))[0], 2 * radius, 0.7 * radius, **top),
        ]
    elif shape == "cube":
        parts = [
            Polygon(at((-1.1, -0.6), (0.7, -0.6), (0.7, 1.15), (-1.1, 1.15)), **front),
            Polygon(at((-1.1, -0.6), (-0.65, -1.15), (1.1, -1.15), (0.7, -0.6)), **top),
            Polygon(at((0.7, -0.6), (1.1, -1.15), (1.1, 0.6), (0.7, 1.15)), **side),
        ]
    else:
        parts = [FancyBboxPatch(at((-0.6, -0.6))[0], 1.2 * radius, 1.2 * radius, f"round,pad={0.4 * radius}", **front)]
    if thing.said("material") == ("metal",):
        parts.append(
            Ellipse(at((-0.45, -0.15))[0], 0.25 * radius, 0.55 * radius, color="white", zorder=style["zorder"])
        )
    for part in parts:
        axes.add_patch(part)


def _boxes(axes: Axes, world: World, fates: dict[int, str], size: tuple[float, float], gone: list[Thing]) -> None:
    for thing in (*gone, *world.things):
        fate, box = fates[thing.id], _moved_box(world, thing, size) if thing.moved else thing.box
        if box is None:
            continue
        line: dict[str, Any] = {"edgecolor": _MARKS[fate] if fate else "white", "linewidth": 2.2 if fate else 0.7}
        fill: dict[str, Any] = {"facecolor": "#ffffffdd", "hatch": "xx"} if thing in gone else {"fill": False}
        axes.add_patch(
            Rectangle(box[:2], box[2] - box[0], box[3] - box[1], linestyle="--" * thing.moved or "-", **line, **fill)
        )
        _tag(
            axes,
            *box[:2],
            f"#{thing.id} {thing} {fate}" if fate else f"#{thing.id} {thing.said('name')[0]}",
            fate,
            va="top",
        )


def _moved_box(world: World, thing: Thing, size: tuple[float, float]) -> Corners:
    """By what it was put on or beside."""
    left, top, right, bottom = thing.box or (0, 0, size[0] / 8, size[1] / 8)
    wide, tall, x, y = right - left, bottom - top, size[0] / 2, (top + bottom) / 2 if thing.box else size[1] / 2
    related = {edge[2] for edge in world.placed if edge[0] == thing.id}
    for box in (own.box for own in world.things if own.id in related and own.box and not own.moved):
        x, y = (box[0] + box[2]) / 2, box[1] + (box[3] - box[1]) / 4
    for edge, way in across.bounds if isinstance(across := thing.position[0], Open) else ():
        x = x if isinstance(edge, Open) else edge + way * (wide / 2 + size[0] / 10)
    x = min(max(x + (thing.id % 3 - 1) * wide / 4 * thing.new, wide / 2), size[0] - wide / 2)
    return x - wide / 2, y - tall / 2, x + wide / 2, y + tall / 2
