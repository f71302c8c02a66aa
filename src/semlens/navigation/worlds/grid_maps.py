"""Grid maps: as rows of text in JSON, or as the MATLAB and JSON files of the HRL-GRG repository."""

from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np

from semlens.formats.text import read_text
from semlens.navigation.worlds.fields import checked, fault
from semlens.navigation.worlds.grid import GridWorld

MAX_SIDE = 256
MAX_GOALS = 64


class _Map(msgspec.Struct):
    rows: Annotated[list[str], msgspec.Meta(min_length=1, max_length=MAX_SIDE)]
    goals: Annotated[list[tuple[int, int]], msgspec.Meta(min_length=1, max_length=MAX_GOALS)]


def read_grid(record: Any, name: str, place: str) -> GridWorld:
    found = checked(record, _Map, place)
    width = len(found.rows[0])
    for index, row in enumerate(found.rows):
        if len(row) != width or width > MAX_SIDE or row.strip("01"):
            cause = f"a row is 0 for floor and 1 for wall, as long as the first, and at most {MAX_SIDE} long"
            raise fault(place, cause, f"rows[{index}]")
    walls = np.array([[cell == "1" for cell in row] for row in found.rows])
    for index, (down, across) in enumerate(found.goals):
        if not (0 <= down < len(walls) and 0 <= across < width) or walls[down, across]:
            raise fault(place, f"row {down}, column {across} is not a cell of floor", f"goals[{index}]")
        if (down, across) in found.goals[:index]:
            raise fault(place, "two goals share a cell", f"goals[{index}]")
    return GridWorld(name, walls, np.array(found.goals))


def read_matlab(path: Path, name: str) -> GridWorld:
    """Beside map_N.mat, goals_N.json lists for each goal the cells at each distance from it."""
    from scipy.io import loadmat

    listed = path.with_name(path.stem.replace("map_", "goals_") + ".json")
    try:
        rows = ["".join(f"{cell:g}" for cell in row) for row in loadmat(path, variable_names=["map"])["map"]]
    except Exception as error:  # SciPy's reader has many ways to fail on damaged data.
        raise fault(path, f"this is no MATLAB file with a matrix `map`: {error}") from error
    text = read_text(listed)
    try:
        cells = msgspec.json.decode(text, type=dict[int, dict[int, list[tuple[int, int]]]])
        goals = [cells[goal][0][0] for goal in range(len(cells))]
    except (msgspec.DecodeError, LookupError) as error:
        raise fault(listed, f"each goal from 0 up needs its cell under the distance 0: {error}") from error
    return read_grid({"rows": rows, "goals": goals}, name, str(path))
