"""Pictures of an episode: what the agent sees, the world from above with its path, and its belief."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from semlens.navigation.agents.base import Belief
from semlens.navigation.compiling import Array
from semlens.navigation.indoor_simulation import IndoorSimulator
from semlens.navigation.lattice import AHEAD, Pose
from semlens.navigation.simulation import FIRST_COLUMN, FIRST_HEADING, GOAL, WORLD, Simulator
from semlens.navigation.worlds.grid import SIGHT, WINDOW, GridWorld
from semlens.navigation.worlds.indoor import BODY_HEIGHT, STEP, IndoorWorld
from semlens.navigation.worlds.kinds import colour

PANEL = 360
_INK, _PAPER, _FLOOR, _GOAL, _PATH, _HEAT = "#26262b", "#ffffff", "#f1ede4", "#e01b5d", "#1668dc", (255, 110, 0)
_HEADER = 48


def first_person(simulator: Simulator[Any], index: int) -> Image.Image:
    world, goal = simulator.state[index, [WORLD, GOAL]]
    place, pose = simulator.worlds[world], simulator.pose(index)
    if isinstance(simulator, IndoorSimulator):
        return Image.fromarray(simulator.camera.view(world, place.start(pose), PANEL)["rgb"])
    plan = Plan(place, simulator.names[goal], (pose[1] - SIGHT - 0.5, pose[2] - SIGHT - 0.5, WINDOW))
    return plan.with_path([pose])


class Plan:
    """A world from above. `window` is the first row, the first column and the side of what is shown, in cells."""

    def __init__(self, world: GridWorld | IndoorWorld, goal: str, window: Sequence[float] | None = None) -> None:
        self._indoors = isinstance(world, IndoorWorld)
        if isinstance(world, GridWorld):
            low, high = np.full(2, SIGHT - 0.5), np.array(world.walls.shape) + SIGHT - 0.5
        else:
            middles = (np.vstack([world.geometry.boxes[:, :2], world.floor]) - world.corner)[:, ::-1] / STEP
            low, high = middles.min(0) - 2, middles.max(0) + 2
        side = max(high - low)
        self._top, self._left, side = map(float, window or (*((low + high - side) / 2), side))
        self._scale = PANEL / side
        self.picture = Image.new("RGB", (PANEL, PANEL), _PAPER if self._indoors else _INK)
        pen, font = ImageDraw.Draw(self.picture), ImageFont.load_default(max(self._scale * 0.55, 1))
        for row, column in np.argwhere(world.free):
            pen.rectangle(self._around(row, column, self._scale / 2), _FLOOR)
        if isinstance(world, GridWorld):
            for name, spot in zip(world.goals, world.spots + SIGHT, strict=True):
                pen.ellipse(self._around(spot[0], spot[1], 0.45 * self._scale), _GOAL if name == goal else "#c9c4b8")
                pen.text(self._at(*spot), name, _PAPER if name == goal else _INK, font, "mm")
            return
        boxes, labels = world.geometry.boxes, world.geometry.labels
        for index in np.argsort(boxes[:, 7], kind="stable"):
            (wide, deep, cos, sin, bottom, _), kind = boxes[index, 2:], world.names[labels[index] >> 16]
            if kind != "wall" or bottom < BODY_HEIGHT:
                corners = np.array([[1, 1], [1, -1], [-1, -1], [-1, 1]]) * (wide, deep) @ [[cos, -sin], [sin, cos]]
                outline = [self._at(*cell[::-1]) for cell in (corners + boxes[index, :2] - world.corner) / STEP]
                pen.polygon(
                    outline, own := _INK if kind == "wall" else colour(kind), own if kind == "wall" else "#77736b"
                )
        for thing in (thing for thing in world.things if thing.kind == goal):
            column, row = (thing.box[:2] - world.corner) / STEP
            pen.ellipse(self._around(row, column, 11), outline=_GOAL, width=3)

    def with_path(self, path: Sequence[Pose], heat: Array | None = None) -> Image.Image:
        picture = self.picture.copy()
        if heat is not None:
            picture = Image.blend(picture.convert("L").convert("RGB"), Image.new("RGB", picture.size, _PAPER), 0.45)
            picture.paste(_HEAT, mask=Image.fromarray(np.uint8(230 * np.sqrt(heat / (heat.max() or 1)))))
        pen, (heading, row, column) = ImageDraw.Draw(picture), path[-1]
        pen.line([self._at(*pose[1:]) for pose in path], _PATH, 2)
        if self._indoors:
            middle = 90 * heading - 90
            pen.pieslice(self._around(row, column, 18), middle - 45, middle + 45, outline=_PATH, width=2)
        pen.ellipse(self._around(row, column, 4 if self._indoors else self._scale / 4), _PATH)
        return picture

    def heat(self, belief: Belief, first: Pose) -> Array:
        """A belief's weight at each pixel, for an agent that began at that pose."""
        rows, columns = (np.indices((PANEL, PANEL)) + 0.5) / self._scale
        rows = (PANEL / self._scale - rows if self._indoors else rows) + self._top - first[1]
        columns, (cos, sin) = columns + self._left - first[2], AHEAD[first[0]]
        weights, turned = (
            np.pad(belief.weights.astype(float), 1),
            (rows * cos + columns * sin, columns * cos - rows * sin),
        )
        places = (np.rint(own).astype(int) + at + 1 for own, at in zip(turned, belief.origin, strict=True))
        return np.asarray(weights.flat[np.ravel_multi_index(tuple(places), weights.shape, "clip")])

    def _at(self, row: float, column: float) -> tuple[float, float]:
        """Indoors, z runs up the page."""
        down = float((row - self._top) * self._scale)
        return float((column - self._left) * self._scale), PANEL - down if self._indoors else down

    def _around(self, row: float, column: float, radius: float) -> tuple[float, float, float, float]:
        x, y = self._at(row, column)
        return x - radius, y - radius, x + radius, y + radius


def frame(
    simulator: Simulator[Any], plan: Plan, path: Sequence[Pose], belief: Belief | None, title: str
) -> Image.Image:
    panels = {"view": first_person(simulator, 0), "map and path": plan.with_path(path)}
    if belief is not None:
        first = simulator.state[0, FIRST_HEADING : FIRST_COLUMN + 1]
        panels["belief"] = plan.with_path(path[-1:], plan.heat(belief, tuple(first)))
    picture = Image.new("RGB", (len(panels) * (PANEL + 8) + 8, _HEADER + PANEL + 8), _PAPER)
    pen = ImageDraw.Draw(picture)
    pen.text((8, 6), title, _INK, ImageFont.load_default(16))
    for index, (name, panel) in enumerate(panels.items()):
        pen.text((left := 8 + index * (PANEL + 8), _HEADER - 17), name, "#6b6b72", ImageFont.load_default(13))
        picture.paste(panel, (left, _HEADER))
    return picture
