"""Episodes, and their files: the two text formats of the HRL-GRG repository, and JSON Lines."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from semlens.core import InputError
from semlens.formats.json_records import open_json
from semlens.formats.text import read_text
from semlens.navigation.worlds.fields import Number, checked
from semlens.navigation.worlds.grid import GridWorld
from semlens.navigation.worlds.kinds import kind_name
from semlens.navigation.worlds.loading import World

MAX_EPISODES = 1_000_000
_FLOOR_PLANS = {"kitchen": 0, "living_room": 200, "bedroom": 300, "bathroom": 400}
_EXAMPLE = '{"world": ..., "goal": ..., "start": [...]}'
_COLUMNS = (("map", "goal", "row", "column"), ("room_type", "number", "goal", "x", "y", "z", "yaw", "horizon"))
_LINES = ", or ".join(f"`{' '.join(names)}`" for names in _COLUMNS)


class Episode(NamedTuple):
    """`start` is a row and a column on a grid map, and x, z and yaw indoors."""

    world: str
    goal: str
    start: tuple[float, ...]

    @classmethod
    def of(cls, world: str, goal: str | int, start: Sequence[float]) -> Episode:
        """With the goal however it is spelled."""
        return cls(world, kind_name(str(goal)), tuple(start))


class _Written(msgspec.Struct):
    world: str
    goal: str | int
    start: tuple[Number, ...]
    seed: int | None = None
    written_by: str = msgspec.field(default="", name="writtenby")


def read_episodes(path: Path, worlds: Sequence[World]) -> tuple[list[Episode], Counter[str]]:
    """Those that can be played in these worlds, and a count of the others by reason."""
    by_name, playable, skipped = {world.name.lower(): world for world in worlds}, list[Episode](), Counter[str]()
    text, deepest = read_text(path), max(name.count("/") for name in by_name) + 1
    listed = _from_json if re.match(r"(?:\s|(?://|#).*)*+[\[{]", text) else _from_lines
    for number, (place, (name, goal, start)) in enumerate(listed(path, text)):
        if number == MAX_EPISODES:
            raise InputError(f"{place}: over the limit of {MAX_EPISODES:,} episodes. Split the file into parts.")
        # The paper's files name a map by its path, of which a world's name is the end.
        steps = name.lower().replace("\\", "/").split("/")[-deepest:]
        endings = ("/".join(steps[first:]) for first in range(len(steps)))
        if (world := next((by_name[ending] for ending in endings if ending in by_name), None)) is None:
            skipped["its world is not among those given"] += 1
            continue
        try:
            episode = Episode.of(world.name, goal, start)
            reason = obstacle(world, episode)
        except InputError as error:
            raise InputError(f"{place}: {error}") from error
        skipped.update([reason] if reason else [])
        playable += [] if reason else [episode]
    if not playable:
        why = "; ".join(f"{reason} ({count:,})" for reason, count in skipped.items()) or f"write lines of {_LINES}"
        raise InputError(f"{path} has no episode to play in worlds such as {worlds[0].name}: {why}.")
    return playable, skipped


def obstacle(world: World, episode: Episode) -> str:
    """Why an episode cannot be played, or nothing."""
    on_grid = isinstance(world, GridWorld)
    if len(episode.start) != (2 if on_grid else 3) or (on_grid and any(own % 1 for own in episode.start)):
        raise InputError(
            f"a start is {'a row and a column' if on_grid else 'x, z and yaw'}, not {episode.start!r:.80}."
        )
    pose, left = world.pose(episode.start), world.steps_left(episode.goal)
    if left.max() < 0:
        return "its goal is not there, or cannot be seen within reach"
    inside = all(0 <= at < size for at, size in zip(pose, left.shape, strict=True))
    if not (inside and world.free[pose[1:]]):
        return "the agent cannot stand at its start"
    if not on_grid and abs((episode.start[2] + 45) % 90 - 45) > 1:
        return "its yaw is no multiple of 90"
    return "" if left[pose] > 0 else "it starts at its goal" if left[pose] == 0 else "no way leads to its goal"


def _from_json(path: Path, text: str) -> Iterator[tuple[str, Episode]]:
    first_seeds = dict[Episode, int | None]()
    for record in open_json(path, text, _EXAMPLE)[1]:
        written = checked(record.plain, _Written, record.place)
        episode = Episode(written.world, str(written.goal), written.start)
        # `nav eval --out` lists an episode once for each seed that it was played with.
        if not written.written_by or first_seeds.setdefault(episode, written.seed) == written.seed:
            yield record.place, episode


def _from_lines(path: Path, text: str) -> Iterator[tuple[str, Episode]]:
    begun, header = False, list[str]()
    for number, line in enumerate(text.splitlines(), 1):
        cells = [cell.strip("\"'") for cell in re.findall(r"[^\s,;]+", re.split(r"(?:^|\s)#", line)[0])]
        if not cells:
            continue
        try:
            episode = _parsed(_in_order(cells, header))
        except (ValueError, LookupError) as error:
            # The paper's files begin with a line of scores, and others may have a title or a header.
            numbers = [cell.lstrip("-").replace(".", "").isdecimal() for cell in cells]
            if begun or (sum(numbers) > 1 and (numbers[1] or 2 * sum(numbers) >= len(cells))):
                raise InputError(f"{path}, line {number} is not an episode. Write {_LINES}.") from error
            header = [cell.lower() for cell in cells]
            continue
        begun = True
        yield f"{path}, line {number}", episode


def _in_order(cells: list[str], header: list[str]) -> list[str]:
    """A header that has all the usual names gives their places."""
    for names in _COLUMNS:
        if set(names) <= set(header):
            places = list(map(header.index, names))
            if len(cells) == len(header):
                return [cells[place] for place in places]
            if places != sorted(places):
                raise ValueError("The cells do not line up with the header.")
    return cells


def _parsed(cells: list[str]) -> Episode:
    if len(cells) == 4:
        return Episode(cells[0], str(_whole(cells[1])), (_whole(cells[2]), _whole(cells[3])))
    room, number, goal, x, _, z, yaw, _ = cells
    start = msgspec.convert([float(x), float(z), float(yaw)], tuple[Number, ...])
    return Episode(f"FloorPlan{_FLOOR_PLANS[room.lower()] + _whole(number)}", goal, start)


def _whole(cell: str) -> int:
    return int(re.sub(r"\.0+$", "", cell))
