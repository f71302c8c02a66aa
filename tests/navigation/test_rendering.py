import numpy as np
import pytest

from semlens.navigation.camera import Camera
from semlens.navigation.rendering import CEILING, EYE_HEIGHT, FAR, FLOOR
from semlens.navigation.worlds.houses import generate_house
from semlens.navigation.worlds.indoor import Box, IndoorWorld, Thing, lattice_points


def brute_force(world, start, size):
    """Every ray against every box."""
    x, z, yaw = start
    down, right = np.meshgrid(*[(np.arange(size) + 0.5) / size * 2 - 1] * 2, indexing="ij")
    cos, sin = np.cos(np.radians(yaw)), np.sin(np.radians(yaw))
    rays = np.stack([sin + right * cos, -down, cos - right * sin], -1) + 1e-12
    depth = np.where(down > 0, -EYE_HEIGHT, world.height - EYE_HEIGHT) / rays[..., 1]
    labels = np.where(down > 0, FLOOR, CEILING) << 16
    for (bx, bz, wide, deep, c, s, bottom, top), label in zip(world.geometry.boxes, world.geometry.labels, strict=True):
        axes = np.array([[c, 0, s], [0, 1, 0], [-s, 0, c]])
        eye = np.array([x - bx, EYE_HEIGHT, z - bz]) @ axes
        planes = (np.array([[-wide, bottom, -deep], [wide, top, deep]])[:, None, None] - eye) / (rays @ axes)
        near, far = planes.min(0).max(-1), planes.max(0).min(-1)
        hit = (near > 0) & (near <= far) & (near < depth)
        depth, labels = np.where(hit, near, depth), np.where(hit, label, labels)
    return depth, labels


def cluttered(seed):
    rng, house = np.random.default_rng(seed), generate_house(seed, 3)
    loose = [
        Thing(
            "vase",
            Box(*rng.uniform(0, 8, 2), *rng.uniform(0.05, 2, 2), *sorted(rng.uniform(0, 2.5, 2)), rng.uniform(0, 360)),
        )
        for _ in range(15)
    ]
    return IndoorWorld("cluttered", [*house.things, *loose], house.walls, house.height, house.floor)


@pytest.mark.parametrize(("seed", "size"), [(0, 64), (1, 33), (2, 20), (3, 48)])
def test_pixels_equal_those_of_a_brute_force_ray_caster(seed, size):
    world, rng = cluttered(seed), np.random.default_rng(seed)
    for yaw in (0, 90, *rng.uniform(0, 360, 4)):
        start = (*rng.uniform(0.5, 6, 2), yaw)
        view, (depth, labels) = Camera([world]).view(0, start, size), brute_force(world, start, size)
        same = (view["semantic"] == labels >> 16) & (view["instance"] == labels & 0xFFFF)
        assert (same & (abs(view["depth"] - depth) < 1e-3)).mean() > 0.998


def test_a_thing_to_the_right_shows_on_the_right_and_hides_what_is_behind():
    things = [Thing("vase", Box(1, 2, 1, 0.2, 0, 2)), Thing("mug", Box(2, 4, 0.2, 0.2, 1, 1.2))]
    world = IndoorWorld("open", things, [], 3, lattice_points((-1, -1), (1, 1)))
    view = Camera([world]).view(0, (0, 0, 0), 65)
    assert set(np.unique(view["instance"])) == {0, 1}
    assert np.nonzero(view["instance"])[1].min() > 32
    assert view["depth"][32, 48] == pytest.approx(1.9)
    assert (view["semantic"][32, 32], view["depth"][32, 32]) == (0, FAR)


def test_worlds_keep_their_own_things_and_colours_in_one_camera():
    worlds = [generate_house(0), cluttered(1)]
    worlds.append(IndoorWorld("odd", [Thing("zither", Box(2, 3, 1, 1, 0, 1))], [], 3, worlds[0].floor))
    together = Camera(worlds)
    for index, world in enumerate(worlds):
        alone, view = Camera([world]).view(0, (2, 1, 10), 32), together.view(index, (2, 1, 10), 32)
        assert all(np.array_equal(alone[name], view[name]) for name in view)
    assert "zither" in np.array(together.names)[view["semantic"]]
    assert len(np.unique(view["rgb"].reshape(-1, 3), axis=0)) > 10
