"""Whatever a file holds, the outcome is a result or a message."""

import json
from contextlib import suppress

import pytest
import toy_houses
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

import semlens
from semlens.core import InputError
from semlens.navigation import load_worlds
from semlens.navigation.checkpoints import Checkpoint, shipped
from semlens.navigation.envs import SearchEnv
from semlens.navigation.episodes import read_episodes

ODD = [None, True, 0, -1, 1e-9, 2.5, 999, 1e7, 10**30, float("nan"), "", "0", "wall", "\0", "\ud800", [], [0, 0], {}]
EPISODE = {"world": "valid/map_0001", "goal": 0, "start": [1, 1]}


def changed(value, data):
    """With one part replaced, at any depth."""
    if not (isinstance(value, dict | list) and value and data.draw(st.integers(0, 9)) < 9):
        return data.draw(st.sampled_from(ODD))
    key, value = data.draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value)))), value.copy()
    value[key] = changed(value[key], data)
    return value


@pytest.mark.parametrize(
    ("name", "worlds"),
    [("houses.jsonl",) * 2, ("asset-database.json", "houses.jsonl"), ("room.json",) * 2, ("maps.json",) * 2,
     ("hall.yaml",) * 2, ("objects.yaml", "hall.yaml")],
)  # fmt: skip
def test_a_changed_world_is_played_or_refused(tmp_path, name, worlds):
    toy_houses.write_houses(tmp_path), toy_houses.write_map(tmp_path), toy_houses.write_grid(tmp_path)
    (tmp_path / "room.json").write_text(json.dumps(toy_houses.room()))
    (tmp_path / "objects.yaml").write_text("- {name: shop, point: [7, 2]}")
    whole, dump = yaml.safe_load((tmp_path / name).read_text()), yaml.dump if "yaml" in name else json.dumps
    assert load_worlds(tmp_path / worlds)[0].goals

    @settings(max_examples=40)
    @given(st.data())
    def check(data):
        (tmp_path / name).write_text(dump(changed(whole, data)))
        with suppress(InputError):
            assert SearchEnv(tmp_path / worlds).reset(seed=0)[1]["shortest"] > 0

    check()


def test_changed_episodes_are_read_or_refused(tmp_path):
    worlds = load_worlds(toy_houses.write_grid(tmp_path))

    @given(st.data())
    def check(data):
        cells = changed(data.draw(st.sampled_from(["valid/map_0001 0 1 1", "kitchen 3 Mug 0 1 0 90 0"])).split(), data)
        for text in (json.dumps(changed(EPISODE, data)), " ".join(map(str, cells if isinstance(cells, list) else []))):
            (tmp_path / "episodes").write_text(text, errors="replace")
            with suppress(InputError):
                assert len(read_episodes(tmp_path / "episodes", worlds)[0]) == 1

    check()


@pytest.mark.parametrize("text", ["a: !!timestamp x", "a: !!bool x", "a: !!int ''", "[" * 2000])
def test_yaml_that_cannot_be_built_is_refused(tmp_path, text):
    (tmp_path / "map.yaml").write_text(text)
    with pytest.raises(InputError, match="not valid YAML"):
        load_worlds(tmp_path / "map.yaml")


def test_deep_children_and_long_paths_are_refused(tmp_path):
    path = toy_houses.write_houses(tmp_path, toy_houses.house() | {"objects": ["deep"]})
    opening = json.dumps(toy_houses.thing("Apple_1", 2, 1, 1)).removesuffix("]}")
    path.write_text(path.read_text().replace('"deep"', opening * 2000 + "]}" * 2000))
    with pytest.raises(InputError, match="line 1"):
        load_worlds(path)
    path.write_text("a/" * 200_000 + " 1 2 3")
    with pytest.raises(InputError, match="not among those given"):
        read_episodes(path, load_worlds("grid:1"))


@pytest.mark.parametrize(("sort", "worlds"), [("grid", "grid:1"), ("indoor", "houses:1")])
def test_a_changed_checkpoint_is_played_or_refused(tmp_path, sort, worlds):
    (origin, graph), path, worlds = shipped("lens", sort), tmp_path / "agent", load_worlds(worlds)
    for name in graph:
        Checkpoint(origin, graph | {name: graph[name][1:]}).save(path)
        with pytest.raises(InputError, match="do not fit lens"):
            semlens.nav_eval(worlds, "lens", checkpoint=path)
    Checkpoint(origin, graph).save(path)
    whole = path.read_bytes()

    @settings(max_examples=30)
    @given(st.integers(0, int.from_bytes(whole[:8], "little")), st.sampled_from([b"0", b"x", b'"', b"[", b""]))
    def check(place, byte):
        path.write_bytes(whole[:place] + byte + whole[place + 1 :])
        with suppress(InputError):
            assert semlens.nav_eval(worlds, "lens", checkpoint=path, count=1, max_steps=20)["episodes"] == 1

    check()
