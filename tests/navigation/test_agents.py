import gc

import numpy as np
import pytest
import toy_houses

import semlens
from semlens.navigation import load_worlds
from semlens.navigation.agents.choosing import Entrant
from semlens.navigation.agents.relations import row_of
from semlens.navigation.checkpoints import read_checkpoint, shipped
from semlens.navigation.envs import SearchEnv
from semlens.navigation.worlds.grid import GridWorld
from semlens.navigation.worlds.houses import generate_house
from semlens.navigation.worlds.kinds import KNOWN

HOUSES = load_worlds("houses:8")


def test_lens_beats_frontier_on_generated_grids():
    frontier, lens = (semlens.nav_eval("grid", agent, count=150) for agent in ("frontier", "lens"))
    assert frontier["sr"] == lens["sr"] == 1
    assert lens["spl"] > 0.85 > 0.78 > frontier["spl"] > 0.65


def test_lens_takes_fewer_steps_than_frontier_in_houses():
    frontier, lens = (semlens.nav_eval(HOUSES, agent, count=80) for agent in ("frontier", "lens"))
    assert min(frontier["sr"], lens["sr"]) > 0.97
    assert lens["spl"] > frontier["spl"] > 0.55
    assert lens["as"] < 0.9 * frontier["as"]


def test_lens_copes_with_noise():
    result = semlens.nav_eval(HOUSES, "lens", count=24, segmentation_noise=0.1, odometry_noise=0.05)
    assert result["sr"] > 0.9 and result["spl"] > 0.5


def test_lens_searches_grids_unlike_those_it_knows():
    rng = np.random.default_rng(0)
    odd = [
        GridWorld(str(n), rng.random(shape) < 0.1, np.array([[0, 0], [2, 4]]))
        for n, shape in enumerate([(3, 5), (24, 21)])
    ]
    for world in odd:
        world.walls[*world.spots.T] = False
    assert semlens.nav_eval(odd, "lens", count=10, max_steps=600)["sr"] == 1


@pytest.mark.parametrize("name", ["random", "frontier", "lens"])
@pytest.mark.parametrize("worlds", ["grid:3", HOUSES])
def test_an_agent_acts_on_observations_alone(name, worlds):
    """One that never met the simulator repeats the actions from a record, without the instance mask."""
    env = SearchEnv(worlds, max_steps=60)
    first, second = (Entrant(name, worlds, None, None, {}).player(own.simulator, 0) for own in (env, SearchEnv(worlds)))
    record, (seen, _), over = [], env.reset(seed=3), False
    first.reset(), second.reset()
    while not over:
        record.append(({key: own.copy() for key, own in seen.items() if key != "instance"}, first.act(seen)))
        seen, _, *endings, _ = env.step(record[-1][1])
        over = any(endings)
    assert [second.act(seen) for seen, _ in record] == [action for _, action in record]

    held, frontier = {}, [first]
    for _ in range(5):
        frontier = [own for own in gc.get_referents(*frontier) if id(own) not in held and not isinstance(own, type)]
        held |= {id(own): own for own in frontier}
    assert not held.keys() & {id(env), id(env.simulator), id(env.simulator.left), *map(id, env.simulator.worlds)}


def test_the_grid_graph_that_is_learned_is_the_two_chains(tmp_path):
    semlens.nav_train("grid:100", "lens", tmp_path)
    origin, graph = read_checkpoint(tmp_path)
    assert np.argwhere(np.triu(graph["ratios"].any(2))).tolist() == [[a, a + 1] for a in range(15) if a != 7]
    assert set(origin.names) - set(origin.goals) == {"2", "5", "10", "13"}


def test_the_indoor_graph_learns_what_goes_together(tmp_path):
    semlens.nav_train([generate_house(seed, 4) for seed in range(14)], "lens", tmp_path, hold_out=["Toaster"])
    known = read_checkpoint(tmp_path)
    assert "toaster" not in known.origin.goals
    fridge, toilet = (row_of(goal, KNOWN, known).edges[2] for goal in ("fridge", "toilet"))
    assert fridge[KNOWN.index("countertop")] > max(fridge[KNOWN.index("bed")], toilet[KNOWN.index("countertop")])


def test_a_goal_never_met_takes_its_relations_from_the_knowledge_store(tmp_path):
    (tmp_path / "facts.tsv").write_text("zither\tLocatedNear\ttoilet\t5\n")
    known, toilet, sofa = shipped("lens", "indoor"), KNOWN.index("toilet"), KNOWN.index("sofa")
    bare, told = (row_of("zither", KNOWN, known, facts).edges for facts in (None, [tmp_path / "facts.tsv"]))
    assert told[1, toilet] > bare[1, toilet] + 0.5
    assert told[2, KNOWN.index("sink")] > bare[2, KNOWN.index("sink")]
    assert told[2, sofa] < bare[2, sofa]


def test_agents_find_a_place_on_a_ros_map(tmp_path):
    assert semlens.nav_eval(toy_houses.write_map(tmp_path), "lens", count=10)["sr"] == 1
