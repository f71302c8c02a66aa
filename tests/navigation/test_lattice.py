import numpy as np
import pytest
from scipy.sparse import csgraph, dok_array

from semlens.navigation.lattice import GRID_MOVES, INDOOR_MOVES, UNREACHED, spread, steps_to


def distances(shape, links, sources):
    graph = dok_array((np.prod(shape),) * 2)
    for a, b, cost in links:
        graph[np.ravel_multi_index(a, shape), np.ravel_multi_index(b, shape)] = cost
    return csgraph.dijkstra(graph.tocsr(), indices=sources, min_only=True).reshape(shape)


@pytest.mark.parametrize("seed", range(10))
def test_spreading_finds_the_cheapest_ways(seed):
    rng = np.random.default_rng(seed)
    cost = np.pad(rng.choice([0, 1, 7, 200, 255], (9, 12)).astype(np.uint8), 1)
    sources = rng.choice(np.flatnonzero(cost), 2, replace=False)
    links = [(a, b, cost[*b]) for a in np.argwhere(cost) for b in a + GRID_MOVES[0, :, 1:] if cost[*b]]
    total, order = spread(cost, sources, UNREACHED)
    assert np.array_equal(total, np.minimum(distances(cost.shape, links, sources), UNREACHED))
    assert (np.diff(total.flat[order]) >= 0).all()
    assert len(order) == (total < UNREACHED).sum()


@pytest.mark.parametrize("seed", range(10))
def test_steps_to_a_goal_equal_a_search_over_all_poses(seed):
    rng = np.random.default_rng(seed)
    free = np.pad(rng.random((7, 8)) > 0.3, 1)
    ends = (rng.random((4, *free.shape)) < 0.03) & free
    links = [
        ((turned, row + down, column + across), (heading, row, column), 1)
        for row, column in np.argwhere(free)
        for heading in range(4)
        for turned, down, across in INDOOR_MOVES[heading]
        if free[row + down, column + across]
    ]
    expected = distances(ends.shape, links, np.flatnonzero(ends))
    assert np.array_equal(steps_to(free, ends), np.where(np.isinf(expected), -1, expected))
