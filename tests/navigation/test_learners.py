import copy
import json

import numpy as np
import pytest
import torch
import toy_houses

import semlens
from semlens.core import InputError, RunError
from semlens.navigation import run_folder
from semlens.navigation.checkpoints import read_checkpoint
from semlens.navigation.envs import simulator
from semlens.navigation.learners import course
from semlens.navigation.learners.areas import AreaRewards, boxes
from semlens.navigation.learners.catalogue import make_learner
from semlens.navigation.learners.goal_graph import SOON, Plans, edge_weights
from semlens.navigation.learners.replay import Replay
from semlens.navigation.learners.senses import Shape, sense
from semlens.navigation.worlds.grid import GridWorld
from semlens.navigation.worlds.kinds import KNOWN

# Every goal shows from everywhere, and a random walk seldom finds one in time.
YARD = GridWorld("yard", np.zeros((4, 4), bool), np.array([[0, 0], [3, 3], [0, 3]]))
SMALL = {"environments": 16, "width": 32}


@pytest.mark.parametrize("agent", ["dqn", "h-dqn", "hiem", "hiem-proxy", "hrl-grg", "a2c", "option-critic"])
def test_a_learner_learns_a_tiny_grid(tmp_path, agent):
    replays = agent not in ("a2c", "option-critic")
    settings = SMALL | {"discount": 0.8, "rate": 0.01} | ({"batch": 64, "lookahead": 2} if replays else {})
    semlens.nav_train(YARD, agent, tmp_path, steps=9000 if replays else 25_000, settings=settings, hold_out=[])
    learned, random = (semlens.nav_eval(YARD, own, checkpoint=tmp_path, max_steps=12) for own in (agent, "random"))
    assert learned["spl"] > 0.55 > 0.3 > random["spl"]


@pytest.mark.parametrize(
    ("agent", "views"), [("gaple", {"views": 0.15}), ("perceiver", {"views": 0.1}), ("scene-priors", {})]
)
def test_a_learner_learns_a_tiny_room(tmp_path, agent, views):
    house, task = toy_houses.write_houses(tmp_path, toy_houses.house(0)), {"goals": ["fridge"]}
    settings = SMALL | views | {"rollout": 4, "discount": 0.85, "cut": 20, "rate": 0.003}
    semlens.nav_train(house, agent, tmp_path / "run", steps=16_000, settings=settings, **task)
    task |= {"checkpoint": tmp_path / "run", "max_steps": 25, "starts": "showing"}
    learned, random = (semlens.nav_eval(house, own, **task) for own in (agent, "random"))
    assert learned["spl"] > random["spl"] + 0.3


@pytest.mark.parametrize("agent", ["hrl-grg", "hiem", "a2c"])
def test_a_killed_run_continues_to_the_same_weights(tmp_path, monkeypatch, agent):
    monkeypatch.setattr(course, "_SHORTEST_LEG", 30)
    leg = course.Course.leg

    def train(name, seed=0):
        semlens.nav_train("grid:3", agent, tmp_path / name, steps=16 * 90, settings=SMALL, seed=seed, device="cpu")
        return (tmp_path / name / "log.jsonl").read_text().count("\n"), read_checkpoint(tmp_path / name).tensors

    with monkeypatch.context() as dying:
        dying.setattr(
            course.Course, "leg", lambda own, number, advance: leg(own, number, advance) if number < 2 else 1 / 0
        )
        with pytest.raises(ZeroDivisionError):
            train("killed")
    (rows, continued), (_, whole), (_, other) = train("killed"), train("whole"), train("other", 1)
    assert rows == 3
    assert all(np.array_equal(continued[name], whole[name]) for name in whole)
    assert not all(np.array_equal(other[name], whole[name]) for name in whole)
    assert (tmp_path / "whole/graph.png").exists() == (agent == "hrl-grg")
    assert sorted(own.suffix for own in (tmp_path / "killed").glob("[a-f]*")) == [".png", ".safetensors"]
    with pytest.raises(InputError, match="differs in: seed"):
        train("whole", 1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["--set", "speed=1"], "Its settings are"), (["--set", "rate=fast"], "rate"), (["--steps", "0"], "--steps"),
     (["--agent", "gaple"], "needs a camera"), (["--goals", "3", "--hold-out", "3"], "No goal is left"),
     (["--hold-out", "3,99"], "no goal '99'"), (["--out", "."], "holds other files")],
)  # fmt: skip
def test_bad_training_options_get_one_message(tmp_path, monkeypatch, command, arguments, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.txt").touch()
    status, _, errors = command("nav", "train", "grid:2", "--agent", "dqn", "--out", "run", *arguments)
    assert status == 2 and message in errors
    assert [own.name for own in tmp_path.iterdir()] == ["mine.txt"]


@pytest.mark.parametrize("name", ["curves.png", "log.jsonl", "graph.png"])
def test_a_run_that_could_not_write_a_file_writes_it_when_continued(tmp_path, monkeypatch, name):
    write = run_folder.write_file
    with monkeypatch.context() as dying, pytest.raises(ZeroDivisionError):
        dying.setattr(run_folder, "write_file", lambda path, data: 1 / 0 if path.name == name else write(path, data))
        semlens.nav_train("grid:1", "hrl-grg", tmp_path, steps=160, settings=SMALL)
    (tmp_path / f".{'a' * 32}.partial").touch()
    semlens.nav_train("grid:1", "hrl-grg", tmp_path, steps=160)
    kept = {own.name for own in tmp_path.iterdir()} - {".lock"}
    assert kept == {"agent.safetensors", "curves.png", "graph.png", "log.jsonl"}


def test_a_run_that_diverges_stops_and_leaves_no_agent(tmp_path):
    with pytest.raises(RunError, match="diverged"):
        semlens.nav_train("grid:1", "dqn", tmp_path, steps=400, settings={"environments": 2, "rate": 1, "discount": 1})
    assert not (tmp_path / "agent.safetensors").exists()


def test_shipped_learners_work_at_once(tmp_path, command):
    assert json.loads(command("nav", "eval", "grid", "--agent", "hrl-grg", "--json")[1])["spl"] > 0.25
    for agent in ("hrl-grg", "hiem", "gaple"):
        assert semlens.nav_eval("houses:2", agent, count=10, max_steps=100)["sr"] > 0
    assert semlens.nav_watch("grid:1", "hrl-grg", tmp_path / "a.gif", max_steps=3)["steps"] <= 3


def test_the_replay_looks_ahead_only_within_an_episode():
    replay = Replay(8)
    for time in range(12):
        replay.add(time=np.array([time]), found=np.array([time == 5]), cut=np.array([time == 8]))
    now, then, last = replay.sample(200, 3, np.random.default_rng(0), "cpu")
    assert (then.time == now.time + 1).all()
    drawn = set(zip(now.time.tolist(), last.time.tolist(), last.waited.tolist(), last.won.tolist(), strict=True))
    assert drawn == {(4, 5, 1, True), (5, 5, 0, True), (6, 8, 2, False), (7, 8, 1, False)}


def test_the_graph_plans_by_the_largest_product():
    counts = np.zeros((4, 4, SOON + 1))
    counts[1, 2, 0], counts[2, 3, 1], counts[1, 3, 0], counts[1, 3, SOON] = 9, 9, 1, 8
    assert edge_weights(counts)[[1, 2, 1], [2, 3, 3]] == pytest.approx([0.9, 0.9 * 0.99, 0.1])
    plans = Plans(counts)
    assert plans.scores[3] == pytest.approx([0, 0.81 * 0.99, 0.9 * 0.99, 1], abs=1e-4)
    assert plans.later(np.array([3, 3, 3]), np.array([1, 3, 0])).tolist() == [[0, 0, 1, 1], [0] * 4, [0] * 4]


def test_small_things_and_the_goal_survive_pooling():
    sofa, mug, pen = map(KNOWN.index, ("sofa", "mug", "pen"))
    semantic, depth = np.full((2, 64, 64), sofa, np.uint8), np.full((2, 64, 64), 3, np.float32)
    semantic[:, 32, 32:35], depth[:, 32, 32] = (mug, mug, pen), 1
    observation = {"semantic": semantic, "depth": depth, "goal": np.array([KNOWN.index("bed"), mug])}
    seen = sense(Shape.of("indoor", (), 2), observation, None, np.ones(2, bool))
    assert seen.kinds[:, [36, 64 + 36, 0]].tolist() == [[pen, pen, sofa], [mug, mug, sofa]]
    assert (np.flatnonzero(seen.near[0]).tolist(), np.flatnonzero(seen.valid[0]).tolist()) == ([mug], [0, pen, sofa])


def test_only_a_record_area_is_paid(tmp_path):
    own = simulator(toy_houses.write_houses(tmp_path), 1, goals=["bed"])
    own.begin(0)
    goal, no, paid = own.numbers["bed"], np.zeros(1, bool), {}
    for kind in ("record", "area"):
        rewards, frames = AreaRewards(kind, True, 1), np.zeros((4, 1, 64, 64), np.uint8)
        for frame, side in zip(frames, (4, 4, 2, 8), strict=True):
            frame[0, 0, 0] = frame[0, side - 1, side - 1] = goal
        paid[kind] = np.hstack(
            [rewards(no, no, {"semantic": frame, "goal": np.array([goal])}, own) for frame in frames]
        )
    assert (paid["record"] / paid["record"][0]).tolist() == [1, 0, 0, 4]
    assert (paid["area"] / paid["area"][0]).tolist() == [1, 1, 0.25, 4]
    assert boxes(frames[:, 0] == 255).tolist() == [[0] * 4] * 4


@pytest.mark.parametrize("worlds", ["grid:2", "houses:1"])
def test_the_compiled_dqn_makes_torchs_update(worlds):
    many = simulator(worlds, 16)
    learner = make_learner("dqn", many.sort, many.names, SMALL | {"copy_every": 1000}, 0)
    (run := course.Course(learner, many, 16 * 60, 0)).leg(0, lambda: None)
    batch = learner.replay.sample(100, 3, np.random.default_rng(0), "cpu")
    assert batch[2].won.any()
    before = copy.deepcopy(run.state())
    learner.improve(*batch)
    compiled, learner.compiled = copy.deepcopy(run.state()), None
    run.restore(before)
    learner.improve(*batch)
    torch.testing.assert_close(*learner.notes["value"])
    torch.testing.assert_close(compiled, run.state(), atol=1e-6, rtol=1e-4)
    assert not np.allclose(*(own["model/values.online.cells.weight"] for own in (before, compiled)), atol=1e-5)


def test_hrl_grg_learns_a_tiny_room_with_its_explorer(tmp_path):
    house, task = toy_houses.write_houses(tmp_path, toy_houses.house(0)), {"goals": ["fridge"]}
    settings = SMALL | {"rollout": 4, "discount": 0.85, "cut": 20, "batch": 32, "frames": 1}
    semlens.nav_train(house, "hrl-grg", tmp_path / "run", steps=14_000, settings=settings, **task)
    task |= {"checkpoint": tmp_path / "run", "max_steps": 25}
    learned, random = (semlens.nav_eval(house, own, **task) for own in ("hrl-grg", "random"))
    assert learned["spl"] > random["spl"] + 0.3


def test_a_format_1_run_plays_and_continues_without_an_explorer(tmp_path, monkeypatch):
    monkeypatch.setattr(course, "_SHORTEST_LEG", 30)
    leg, path = course.Course.leg, tmp_path / "unfinished.safetensors"
    with monkeypatch.context() as dying, pytest.raises(ZeroDivisionError):
        dying.setattr(course.Course, "leg", lambda own, number, advance: 1 / 0 if number else leg(own, 0, advance))
        semlens.nav_train("houses:1", "hrl-grg", tmp_path, steps=960, settings=SMALL | {"explorer": False, "frames": 1})
    (old := read_checkpoint(path)).origin.format = 1
    for name in ("explorer", "rollout", "entropy"):
        del old.origin.settings["learner"][name]
    old.save(path)
    assert len(semlens.nav_train("houses:1", "hrl-grg", tmp_path, steps=960)["log"]) == 2
    assert not any("explorer" in name for name in read_checkpoint(tmp_path).tensors)
    assert semlens.nav_eval("houses:1", "hrl-grg", checkpoint=tmp_path, count=3, max_steps=5)["episodes"] == 3
