"""Learning the indoor relation graph. An agent explores each training world, and the graph is fitted to say, from its
map at some moments, where the things were that it had not yet seen but went on to see."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch

from semlens.core import InputError
from semlens.navigation.agents.frontier import Frontier
from semlens.navigation.agents.mapping import BASE, EXPOSURE, ITEM
from semlens.navigation.agents.relations import CARRIED, GLANCE, GROUNDS, HELD, carried, grounds, sources
from semlens.navigation.compiling import Array
from semlens.navigation.indoor_simulation import IndoorSimulator
from semlens.navigation.lattice import AHEAD, UNREACHED, Pose, spread
from semlens.navigation.rendering import FLOOR, WALL
from semlens.navigation.worlds.indoor import STEP, IndoorWorld

# Each world is walked twice, and few worlds more often. A walk has a step for so many free cells, and its map is kept
# at about these shares of its length.
_WALKS, _FEWEST_WALKS, _CELLS_A_STEP, _LONGEST_WALK = 2, 40, 5, 600
_MOMENTS = (0.01, 0.04, 0.1, 0.22, 0.45)
_CELLS = 96
_BATCH, _PASSES, _FEWEST_BATCHES, _RATE = 32, 10, 200, 0.05
# A goal is met if it was found in this many worlds, or in half as many as the commonest.
_LEAST_MET = 8


class _Moment(NamedTuple):
    """The last rows are cells that held `goals`. The first are a sample, with the log of what each `stands_for`."""

    ground: Array
    base: Array
    exposure: Array
    kinds: Array
    fields: Array
    stands_for: Array
    goals: Array


def learn_relations(
    worlds: Sequence[IndoorWorld], goals: Sequence[str], seed: int, advance: Callable[[], None]
) -> tuple[dict[str, Array], list[str]]:
    """The graph, and the goals that were met, for each of which it has a row. `advance` follows each world."""
    simulator, rng = IndoorSimulator(worlds, 1, max_steps=2**30), np.random.default_rng(seed)
    moments, met, wanted = list[_Moment](), np.zeros(len(simulator.names), int), np.isin(simulator.names, goals)
    for index in range(len(worlds)):
        walks = range(max(_WALKS, _FEWEST_WALKS // len(worlds)))
        moments += (own := [moment for _ in walks for moment in _walk(simulator, index, wanted, rng)])
        met[[goal for moment in own for goal in moment.goals]] += 1
        advance()
    if not moments:
        raise InputError("These worlds have no goal that is out of sight from somewhere. Give furnished ones.")
    kept = np.flatnonzero(met >= min(_LEAST_MET, (met.max() + 1) // 2))
    fitted = _fitted(moments, len(met), rng)[kept]
    graph = {
        "plainness": np.maximum(fitted[:, 0], 0.3),
        "ground": fitted[:, 1 : 1 + GROUNDS].copy(),
        "edges": fitted[:, 1 + GROUNDS :].reshape(len(kept), 3, len(met)).astype(np.float16),
    }
    return graph, [simulator.names[goal] for goal in kept]


def _walk(simulator: IndoorSimulator, index: int, wanted: Array, rng: np.random.Generator) -> Iterator[_Moment]:
    world, agent = simulator.worlds[index], Frontier()
    if (task := simulator.draw(index, rng)) is None:
        return
    simulator.begin(0, task)
    simulator.left[0, simulator.left[0] == 0] = 1  # Nothing is sought, so the walk goes on.
    length = min(world.free.sum() // _CELLS_A_STEP + 20, _LONGEST_WALK)
    times = np.rint(np.multiply(_MOMENTS, length * rng.uniform(0.5, 1.5, len(_MOMENTS))))
    first_seen, maps = np.full(len(world.things) + 1, length), list[tuple[int, Array, Array]]()
    agent.reset()
    for step in range(length):
        observation = {name: rows[0] for name, rows in simulator.observe().items()}
        showing = np.flatnonzero(np.bincount(observation["instance"].ravel()))
        first_seen[showing] = np.minimum(first_seen[showing], step)
        simulator.step(np.array([agent.act(observation | {"goal": -1})]))
        if not agent.map.layers.any():  # It has seen all, and starts again.
            break
        if step in times:
            maps.append((step, agent.map.layers.copy(), agent.map.origin))

    kinds = np.array([simulator.numbers[thing.kind] for thing in world.things])
    for step, layers, origin in maps:
        later = wanted[kinds] & (first_seen[1:] < length) & ~np.isin(kinds, kinds[first_seen[1:] <= step])
        if later.any():
            ground = grounds(layers)
            cells = _cells(world, np.flatnonzero(later), task[2], origin, ground)
            yield _moment(layers, ground.ravel(), cells, kinds[later], rng)


def _cells(world: IndoorWorld, things: Array, start: Pose, origin: Array, ground: Array) -> Array:
    """Each thing's cell on the map. One beyond the belief's edge counts at the cell that is nearest to it on foot."""
    (cos, sin), floor, cost = AHEAD[start[0]], np.argwhere(world.free), world.free.astype(np.uint8)

    def mapped(places: Array) -> Array:
        turned = np.rint((places - start[1:]) @ [[cos, -sin], [sin, cos]]).astype(int) + origin
        return np.asarray(np.ravel_multi_index(tuple(turned.T), ground.shape, "clip"))

    places = ((np.array([world.things[thing].box[:2] for thing in things]) - world.corner) / STEP)[:, ::-1]
    cells = mapped(places)
    for index in np.flatnonzero(ground.flat[cells] < 0):
        row, column = floor[abs(floor - places[index]).sum(1).argmin()]
        order = spread(cost, np.array([row * cost.shape[1] + column]), UNREACHED)[1]
        way = mapped(np.stack(np.divmod(order, cost.shape[1]), 1))
        cells[index] = way[(ground.flat[way] >= 0).argmax()]
    return cells


def _moment(layers: Array, ground: Array, found: Array, goals: Array, rng: np.random.Generator) -> _Moment:
    # Cells that hold something are few and matter most, so they are drawn more often.
    listed = np.flatnonzero(ground >= 0)
    chances = np.where(ground[listed] == HELD, 4.0, 1.0)
    drawn = rng.choice(len(listed), _CELLS, p=(chances := chances / chances.sum()))
    cells = np.concatenate([listed[drawn], found])
    kinds = np.array([FLOOR, WALL, *np.setdiff1d(layers[[BASE, ITEM]], 0)], int)
    shared = sources(layers, np.eye(kinds.max() + 1, dtype=np.float32)[kinds])
    return _Moment(
        ground[cells],
        layers[BASE].ravel()[cells].astype(int),
        np.log1p(layers[EXPOSURE].ravel()[cells] / GLANCE),
        kinds,
        np.array([[carried(own, layers, share).ravel()[cells] for own in shared] for share in CARRIED], np.float16),
        -np.log(chances[drawn] * _CELLS),
        goals,
    )


def _features(moment: _Moment, kinds: int) -> Array:
    rows = np.arange(len(moment.ground))
    ground, edges = np.zeros((len(rows), GROUNDS), np.float32), np.zeros((len(rows), 3, kinds), np.float32)
    ground[rows, moment.ground], edges[rows, 0, moment.base] = 1, moment.ground == HELD
    edges[:, 1:, moment.kinds] = moment.fields.transpose(2, 0, 1)
    return np.hstack([-moment.exposure[:, None], ground, edges.reshape(len(rows), -1)])


def _fitted(moments: list[_Moment], kinds: int, rng: np.random.Generator) -> Array:
    """For each goal, a softmax over a map's cells. Its weights have a standard normal prior around those of all."""
    shared, own = (torch.zeros(rows, 1 + GROUNDS + 3 * kinds, requires_grad=True) for rows in (1, kinds))
    batches = max(_PASSES * len(moments) // _BATCH, _FEWEST_BATCHES)
    optimiser = torch.optim.Adam([shared, own], _RATE)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0.01, batches)
    for _ in range(batches):
        batch = [moments[index] for index in rng.integers(len(moments), size=_BATCH)]
        features, weights = [_features(moment, kinds) for moment in batch], shared + own
        sample = torch.from_numpy(np.stack([rows[:_CELLS] for rows in features])) @ weights.T
        sample = sample + torch.from_numpy(np.stack([moment.stands_for for moment in batch])).float()[..., None]
        goals = torch.from_numpy(np.concatenate([moment.goals for moment in batch]))
        found = (torch.from_numpy(np.vstack([rows[_CELLS:] for rows in features])) * weights[goals]).sum(1)
        owners = torch.from_numpy(np.repeat(np.arange(_BATCH), [len(moment.goals) for moment in batch]))
        loss = (torch.logaddexp(sample.logsumexp(1)[owners, goals], found) - found).sum() / _BATCH
        optimiser.zero_grad()
        torch.autograd.backward(loss + (own.square().sum() + shared.square().sum()) / 2 / len(moments))
        optimiser.step()
        schedule.step()
    return (shared + own).detach().numpy()
