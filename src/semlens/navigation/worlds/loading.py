"""What WORLDS may be: a file, a folder, or the name of a generator, each with an optional range."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from itertools import islice
from pathlib import Path

from semlens.core import InputError
from semlens.formats.images import SUFFIXES
from semlens.formats.json_records import open_json
from semlens.formats.text import read_text
from semlens.navigation.worlds.grid import GridWorld, generate_grid
from semlens.navigation.worlds.grid_maps import read_grid, read_matlab
from semlens.navigation.worlds.houses import generate_house
from semlens.navigation.worlds.indoor import IndoorWorld
from semlens.navigation.worlds.ithor import read_room
from semlens.navigation.worlds.procthor import read_assets, read_house
from semlens.navigation.worlds.ros import read_map, read_yaml

type World = GridWorld | IndoorWorld
type File = str | os.PathLike[str]
type Worlds = File | World | Sequence[File | World]

MAX_WORLDS = 20_000
_GENERATORS: dict[str, Callable[[int], World]] = {"grid": generate_grid, "houses": generate_house}
_GENERATED = 20
_RANGE = re.compile(r"(.+):(?:([0-9]{1,18})-)?([0-9]{1,18})", re.DOTALL)
_KINDS = "ProcTHOR houses, iTHOR rooms, a ROS map's YAML file or grid maps, or one of: grid, houses"


def load_worlds(worlds: Worlds, assets: File | None = None) -> list[World]:
    """`NAME:N` takes the first N, and `NAME:A-B` those from A to B, counted from 0. A generator's are its seeds."""
    found = list[World]()
    for given in [worlds] if isinstance(worlds, str | os.PathLike | GridWorld | IndoorWorld) else worlds:
        found += [given] if isinstance(given, GridWorld | IndoorWorld) else _named(os.fspath(given), assets)
    if not found:
        raise InputError(f"There are no worlds. Give {_KINDS}.")
    if len(set(map(type, found))) > 1:
        raise InputError("These worlds are grid maps and indoor worlds together. Give one sort.")
    if (twice := Counter(world.name for world in found).most_common(1)[0])[1] > 1:
        raise InputError(f"Two worlds are named {twice[0]!r:.80}, so episodes could not tell them apart. Drop one.")
    return found


def _named(text: str, assets: File | None) -> list[World]:
    if not text:
        raise InputError(f"WORLDS is empty. Give {_KINDS}.")
    start, stop = 0, None
    if not os.path.exists(text) and (ranged := _RANGE.fullmatch(text)):  # noqa: PTH110
        text, start, stop = ranged[1], int(ranged[2] or 0), int(ranged[3]) + bool(ranged[2])
    # With a range it is the generator even beside a folder of that name, which ./grid:5 then names.
    if text in _GENERATORS and (stop is not None or not Path(text).exists()):
        makers = (partial(_GENERATORS[text], seed) for seed in range(start, _GENERATED if stop is None else stop))
        chosen: list[Callable[[], World]] = list(islice(makers, MAX_WORLDS + 1))
    else:
        listed = _listed(Path(text), Path(assets) if assets else None)
        chosen = list(islice(islice(listed, start, stop), MAX_WORLDS + 1))
    if len(chosen) > MAX_WORLDS:
        raise InputError(f"{text} has over {MAX_WORLDS:,} worlds. Take a range of them, such as {text}:1000.")
    if not chosen:
        raise InputError(f"{text} holds no worlds{' in that range' * (stop is not None)}. Give {_KINDS}.")
    return [make() for make in chosen]


def _listed(path: Path, assets: Path | None) -> Iterator[Callable[[], World]]:
    if not os.path.exists(path):  # noqa: PTH110
        raise InputError(f"{path} does not exist. Give {_KINDS}.")
    if not path.is_dir():
        yield from _in_file(path, assets)
        return
    if matrices := sorted([*path.glob("map_*.mat"), *path.glob("*/map_*.mat")]):
        for file in matrices:
            yield from _in_file(file, assets)
        return
    for file in sorted(filter(Path.is_file, path.iterdir())):
        ending = file.name.lower().removesuffix(".gz").rpartition(".")[2]
        if ending in ("yaml", "yml"):
            if isinstance(described := read_yaml(file), dict) and "image" in described:
                yield partial(read_map, file)
        elif ending in ("json", "jsonl"):
            yield from _in_file(file, assets, others=True)


def _in_file(path: Path, assets: Path | None, others: bool = False) -> Iterator[Callable[[], World]]:
    """With `others`, a file of something else is passed over."""
    if path.suffix.lower() in (".yaml", ".yml"):
        yield partial(read_map, path)
        return
    if path.suffix.lower() == ".mat":
        yield partial(read_matlab, path, f"{path.resolve().parent.name}/{path.stem}")
        return
    if Path(path.name.lower().removesuffix(".gz")).suffix in SUFFIXES:
        raise InputError(f"{path} is an image. For a ROS map, give the YAML file that names it.")
    stem, database = re.sub(r"(?i)(\.jsonl?)?(\.gz)?$", "", path.name), cache(partial(read_assets, assets, path))
    for number, record in enumerate(open_json(path, read_text(path), "a house, a room or a map")[1]):
        cells, place, name = record.cells, record.place, f"{stem}/{number}"
        if cells.keys() & {"rooms", "walls"}:
            yield partial(read_house, cells, database(), name, place)
        elif cells.keys() & {"sceneBounds", "reachable"}:
            yield partial(read_room, cells, name, place)
        elif cells.keys() & {"rows", "goals"}:
            yield partial(read_grid, cells, name, place)
        elif any(isinstance(own, dict) and own.keys() & {"rows", "goals"} for own in cells.values()):
            yield from (partial(read_grid, own, key, f"{path}, map {key!r:.80}") for key, own in cells.items())
        elif others and not number:
            return
        else:
            raise InputError(f"{place} has none of the fields `rooms`, `reachable` and `rows`. Give {_KINDS}.")
