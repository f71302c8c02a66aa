import gzip
import json
import re

import numpy as np
import pytest
import toy_houses
from scipy.io import savemat

from semlens.core import InputError
from semlens.navigation import load_worlds
from semlens.navigation.camera import Camera


def stands(world, x, z):
    _, row, column = world.pose((x, z, 0))
    return 0 <= row < len(world.free) and 0 <= column < world.free.shape[1] and world.free[row, column]


def test_a_house_has_its_door_furniture_and_only_goals_that_can_be_seen(tmp_path):
    (world,) = load_worlds(toy_houses.write_houses(tmp_path))
    assert world.goals == ("apple", "bed", "dining table", "fridge")
    assert [z for z in np.arange(0, 4, 0.25) if stands(world, 5, z)] == [2.75, 3, 3.25]
    assert not stands(world, 2, 1)
    assert world.things[1].on == 0


def test_what_is_behind_a_shut_door_is_no_goal(tmp_path):
    (world,) = load_worlds(toy_houses.write_houses(tmp_path, toy_houses.house(openness=0)))
    assert "bed" not in world.goals
    assert not stands(world, 7, 3)


def test_houses_read_alike_however_they_are_saved(tmp_path):
    path = toy_houses.write_houses(tmp_path, toy_houses.house(), toy_houses.house(0))
    expected, houses = [world.digest for world in load_worlds(path)], [toy_houses.house(), toy_houses.house(0)]
    (tmp_path / "a.JSON").write_text("\ufeff" + json.dumps(houses, indent=2).replace("\n", "\r\n"))
    (tmp_path / "b.jsonl.gz").write_bytes(gzip.compress(path.read_bytes().replace(b"\n", b"\n\n")))
    for name in ("a.JSON", "b.jsonl.gz"):
        assert [world.digest for world in load_worlds(tmp_path / name)] == expected
    assert [world.name for world in load_worlds(f"{path}:1-5")] == ["houses/1"]
    assert len(load_worlds(tmp_path)) == 6


@pytest.mark.parametrize(
    ("keys", "value", "named"),
    [
        (("objects", 0, "children", 0, "assetId"), "Pear_1", "objects[0].children[0].assetId"),
        (("objects", 1, "position", "x"), "left", "objects[1].position.x"),
        (("objects", 1, "position", "x"), float("nan"), "objects[1].position.x"),
        (("doors", 0, "wall0"), "none", "doors[0].wall0"),
        (("doors", 0, "wall1"), "none", "doors[0].wall1"),
        (("walls", 2, "polygon"), [], "walls[2].polygon"),
        (("rooms",), [], "rooms"),
        (("rooms", 0, "floorPolygon", 0, "x"), -9000, "rooms"),
    ],
)
def test_a_malformed_house_names_the_field(tmp_path, keys, value, named):
    inner = house = toy_houses.house()
    for key in keys[:-1]:
        inner = inner[key]
    inner[keys[-1]] = value
    with pytest.raises(InputError, match=rf"line 2.*`\$\.{re.escape(named)}`"):
        load_worlds(toy_houses.write_houses(tmp_path, toy_houses.house(), house))


def test_houses_need_their_assets(tmp_path):
    path = toy_houses.write_houses(tmp_path)
    (tmp_path / "asset-database.json").rename(tmp_path / "sizes.json")
    with pytest.raises(InputError, match="--assets"):
        load_worlds(path)
    assert len(load_worlds(path, tmp_path / "sizes.json")) == 1


def test_a_room_is_walkable_where_it_says_and_its_sink_shows(tmp_path):
    (tmp_path / "room.json").write_text(json.dumps(toy_houses.room()))
    (world,) = load_worlds(tmp_path / "room.json")
    assert (world.name, world.free.sum(), world.goals) == ("FloorPlan3", 17 * 17, ("countertop", "mug", "sink"))
    below = Camera([world]).view(0, (0, 1.5, 90), 64)["depth"][-1, 32]
    assert below == pytest.approx(1.25, abs=0.03)  # Floor, where the counter's box would be.


@pytest.mark.parametrize("negate", [0, 1])
def test_a_map_is_placed_by_its_origin_with_its_top_row_last(tmp_path, negate):
    path = toy_houses.write_map(tmp_path, negate=negate)
    (tmp_path / "objects.yaml").write_text("- name: Coffee_Shop\n  point: [7.0, 2.0, 0]\n")
    (world,) = load_worlds(path)
    assert [stands(world, 4, z) for z in (-0.25, 0.5, 2.5)] == [False, True, False]
    assert Camera([world]).view(0, (1, 2.5, 90), 64)["depth"][32, 32] == pytest.approx(3)
    assert world.goals == ("coffee shop",)


def test_a_map_may_have_a_windows_path_and_numbered_rooms(tmp_path):
    (tmp_path / "objects.yaml").write_text("- name: 101\n  point: [7.0, 2.0]\n")
    assert load_worlds(toy_houses.write_map(tmp_path, image="C:\\maps\\hall.pgm"))[0].goals == ("101",)


def test_a_turned_map_with_a_stale_path_and_no_objects_is_furnished(tmp_path):
    (world,) = load_worlds(toy_houses.write_map(tmp_path, origin=[0, 0, np.pi / 2], image="/gone/hall.pgm"))
    assert stands(world, -1.25, 5) and not stands(world, 5, 1.25)
    assert len(world.goals) >= 3
    assert load_worlds(tmp_path)[0].digest == world.digest


@pytest.mark.parametrize(
    "change", [{"resolution": 0}, {"resolution": None}, {"origin": [0, 0]}, {"image": "no.pgm"}, {"free_thresh": 0}]
)
def test_a_malformed_map_names_the_field(tmp_path, change):
    with pytest.raises(InputError, match=f"hall.yaml.*{next(iter(change))}`"):
        load_worlds(toy_houses.write_map(tmp_path, **change))


def test_grid_maps_read_alike_from_json_and_matlab(tmp_path):
    (tmp_path / "valid").mkdir()
    savemat(tmp_path / "valid/map_0001.mat", {"map": np.array([list(row) for row in toy_houses.ROWS], float)})
    (tmp_path / "valid/goals_0001.json").write_text('{"1": {"0": [[3, 5]]}, "0": {"1": [[3, 2]], "0": [[3, 3]]}}')
    (first,), (second,) = load_worlds(tmp_path), load_worlds(toy_houses.write_grid(tmp_path))
    assert (first.name, first.digest) == (second.name, second.digest)
    assert first.steps_left("1")[first.pose((3, 3))] == 10


@pytest.mark.parametrize(
    ("change", "named"),
    [({"rows": ["111", "10"]}, "rows[1]"), ({"rows": ["1x1"]}, "rows[0]"), ({"goals": [[1, 1], [0, 0]]}, "goals[1]")],
)
def test_a_malformed_grid_names_the_field(tmp_path, change, named):
    with pytest.raises(InputError, match=f"map_0001.*{re.escape(named)}"):
        load_worlds(toy_houses.write_grid(tmp_path, **change))


def test_generated_grids_have_the_papers_traits():
    worlds = load_worlds("grid:40")
    assert 0.27 < np.mean([world.walls[1:-1, 1:-1].mean() for world in worlds]) < 0.31
    for world in worlds:
        assert set(np.delete(abs(np.diff(world.spots, axis=0)).max(1), 7)) <= {2, 3}
        assert all(world.steps_left("0")[world.pose(spot)] >= 0 for spot in world.spots)


def test_generated_houses_are_seeded_joined_and_have_things_on_furniture():
    worlds = load_worlds("houses:12")
    assert [world.digest for world in load_worlds("houses:3-4")] == [world.digest for world in worlds[3:5]]
    assert len({world.digest for world in worlds}) == 12
    for world in worlds:
        assert {"toilet", "fridge", "bed", "sofa"} & {thing.kind for thing in world.things} <= set(world.goals)
        held = [(thing.box, world.things[thing.on].box) for thing in world.things if thing.on is not None]
        assert held and all(under.bottom < box.bottom <= under.top + 1e-6 for box, under in held)


@pytest.mark.parametrize(
    ("given", "message"),
    [("nowhere", "does not exist"), ("grid:5-2", "no worlds"), ("grid:99999", "over 20,000"),
     (["grid:1", "houses:1"], "together"), (["grid:1", "grid:2"], "Two worlds")],
)  # fmt: skip
def test_unusable_worlds_are_refused(given, message):
    with pytest.raises(InputError, match=message):
        load_worlds(given)


def test_unknown_space_stays_shut_under_the_threshold_of_ros_2(tmp_path):
    old, new = (load_worlds(toy_houses.write_map(tmp_path, free_thresh=own))[0] for own in (0.196, 0.25))
    assert np.array_equal(old.free, new.free)
