"""The simulator's speed beside its peers on one core, and its pictures against Embree's.

Needs `pip install embreex mujoco minigrid miniworld`. MiniWorld needs a display, such as `xvfb-run` gives.

    taskset -c 0 xvfb-run python benchmarks/simulator.py DATA/search
"""

import argparse
import time
from collections.abc import Callable
from itertools import cycle
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np

from semlens.navigation import load_worlds
from semlens.navigation.camera import Camera
from semlens.navigation.rendering import CEILING, EYE_HEIGHT, FLOOR
from semlens.navigation.worlds.indoor import IndoorWorld

SIZE, SECONDS = 64, 3.0
CORNERS = np.indices((2, 2, 2)).reshape(3, -1).T * 2 - 1
QUADS = np.array([[0, 1, 3, 2], [4, 5, 7, 6], [0, 1, 5, 4], [2, 3, 7, 6], [0, 2, 6, 4], [1, 3, 7, 5]])


def solids(world: IndoorWorld) -> tuple[np.ndarray, np.ndarray]:
    """The world's boxes and labels, with slabs for its floor and ceiling."""
    slabs = [[0, 0, 500, 500, 1, 0, -1, 0], [0, 0, 500, 500, 1, 0, world.height, world.height + 1]]
    return np.vstack([world.geometry.boxes, slabs]), np.append(world.geometry.labels, [FLOOR << 16, CEILING << 16])


def rays(yaw: float) -> np.ndarray:
    up, right = np.meshgrid(*[(np.arange(SIZE) + 0.5) / SIZE * 2 - 1] * 2, indexing="ij")
    cos, sin = np.cos(np.radians(yaw)), np.sin(np.radians(yaw))
    return np.stack([sin + right * cos, -up, cos - right * sin], -1).reshape(-1, 3).astype(np.float32)


def starts(world: IndoorWorld, count: int, turn: int) -> list[tuple[float, float, int]]:
    rng = np.random.default_rng(0)
    cells = rng.choice(np.argwhere(world.free), count)
    return [(*world.start((0, *cell))[:2], turn * int(rng.integers(360 // turn))) for cell in cells]


def embree(world: IndoorWorld) -> Callable[[list[Any]], Callable[[], tuple[np.ndarray, np.ndarray]]]:
    """The rays are made before the clock starts."""
    from embreex import mesh_construction, rtcore_scene

    boxes, labels = solids(world)
    x, z, wide, deep, cos, sin, bottom, top = boxes.T[..., None]
    u, v = CORNERS[:, 0] * wide, CORNERS[:, 2] * deep
    points = np.stack([x + u * cos + v * sin, np.where(CORNERS[:, 1] > 0, top, bottom), z - u * sin + v * cos], -1)
    scene = rtcore_scene.EmbreeScene()
    triangles = points[:, np.vstack([QUADS[:, :3], QUADS[:, [0, 2, 3]]])].reshape(-1, 3, 3)
    mesh_construction.TriangleMesh(scene, np.ascontiguousarray(triangles, np.float32))

    def prepared(poses: list[Any]) -> Callable[[], tuple[np.ndarray, np.ndarray]]:
        origins = np.repeat(np.float32([(x, EYE_HEIGHT, z) for x, z, _ in poses]), SIZE * SIZE, 0)
        directions = np.vstack([rays(yaw) for *_, yaw in poses])

        def cast() -> tuple[np.ndarray, np.ndarray]:
            hits = scene.run(origins, directions, output=1)
            return hits["tfar"], labels[hits["primID"] // 12]

        return cast

    return prepared


def mujoco_rays(world: IndoorWorld) -> Callable[[], None]:
    import mujoco

    spec = mujoco.MjSpec()
    for x, z, wide, deep, cos, sin, bottom, top in solids(world)[0]:
        half, size = np.arctan2(sin, cos) / 2, np.maximum([wide, (top - bottom) / 2, deep], 1e-4)
        turn = [np.cos(half), 0, np.sin(half), 0]
        spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_BOX, pos=[x, (top + bottom) / 2, z], size=size, quat=turn)
    mujoco.mj_forward(model := spec.compile(), data := mujoco.MjData(model))
    poses = cycle(
        [(np.array([x, EYE_HEIGHT, z]), rays(yaw).ravel().astype(float)) for x, z, yaw in starts(world, 64, 90)]
    )
    hit, depth = np.empty(SIZE * SIZE, np.int32), np.empty(SIZE * SIZE)
    return lambda: mujoco.mj_multiRay(model, data, *next(poses), None, 1, -1, hit, depth, None, SIZE * SIZE, 100)


def rate(call: Callable[[], object], frames: int = 1) -> float:
    call()
    began, calls = time.perf_counter(), 0
    while (spent := time.perf_counter() - began) < SECONDS:
        call()
        calls += 1
    return calls * frames / spent


def stepping(name: str, count: int, **settings: Any) -> float:
    """Random actions through the Gymnasium API, resets included."""
    env = gymnasium.make_vec(name, count, **settings)
    env.reset(seed=0)
    actions = cycle(np.random.default_rng(0).integers(env.single_action_space.n, size=(4096, count)))
    return rate(lambda: env.step(next(actions)), count)


def agreement(worlds: list[IndoorWorld]) -> tuple[float, float]:
    """The shares of pixels with the same instance, kind and depth to 1 mm: in all, and in the worst world."""
    shares = []
    for world in worlds:
        poses, camera = starts(world, 20, 1), Camera([world])
        depth, labels = embree(world)(poses)()
        views = [camera.view(0, pose, SIZE) for pose in poses]
        own = {name: np.ravel([view[name] for view in views]) for name in ("depth", "semantic", "instance")}
        same = (own["semantic"] == labels >> 16) & (own["instance"] == labels & 0xFFFF)
        shares.append((same & (abs(own["depth"] - depth) < 1e-3)).mean())
    return float(np.mean(shares)), float(min(shares))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    houses = load_worlds(f"{data}/procthor/houses_large.jsonl.gz:50-99")
    others = {"iTHOR": data / "ithor", "generated": "houses", "ROS": sorted((data / "rosmaps").iterdir())}
    for name, worlds in {"ProcTHOR": houses, **others}.items():
        print(
            "{}: {:.3%} of pixels agree with Embree, {:.3%} in the worst world".format(
                name, *agreement(load_worlds(worlds))
            )
        )

    began = time.perf_counter()
    print(f"{sum(len(house.goals) for house in houses)} goals found in {time.perf_counter() - began:.1f} s, once")
    house = sorted(houses, key=lambda own: len(own.geometry.boxes))[len(houses) // 2]
    peers = {f"embreex, {n} a call": rate(embree(house)(starts(house, n, 90)), n) for n in (4, 16, 256)}
    peers["MuJoCo's mj_multiRay"] = rate(mujoco_rays(house))
    peers["MiniWorld, RGB"] = stepping("miniworld:MiniWorld-OneRoom-v0", 1, obs_width=SIZE, obs_height=SIZE)
    report(peers, {n: stepping("semlens/ObjectSearch-v0", n, worlds=houses) for n in (1, 16, 64, 256)})
    print(f"with RGB, 64: {stepping('semlens/ObjectSearch-v0', 64, worlds=houses, sensors=['rgb', 'depth']):,.0f}")

    single = gymnasium.make("minigrid:MiniGrid-Empty-16x16-v0").unwrapped
    single.reset(seed=0)
    moves = cycle(np.random.default_rng(0).integers(3, size=4096))
    peers = {"MiniGrid, bare": rate(lambda: any(single.step(next(moves))[2:4]) and single.reset())}
    peers["MiniGrid, 16"] = stepping("minigrid:MiniGrid-Empty-16x16-v0", 16)
    maps = load_worlds(data / "gridworld")
    report(peers, {n: stepping("semlens/GridSearch-v0", n, worlds=maps) for n in (1, 16, 64, 256)})


def report(peers: dict[str, float], own: dict[int, float]) -> None:
    for name, speed in peers.items():
        print(f"{name}: {speed:,.0f} a second")
    for count, speed in own.items():
        print(f"semlens, {count}: {speed:,.0f} a second, {speed / max(peers.values()):.1f}x the fastest")


if __name__ == "__main__":
    main()
