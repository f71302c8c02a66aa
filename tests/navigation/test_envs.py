import pickle

import gymnasium
import numpy as np
import pytest
import toy_houses
from gymnasium.utils.env_checker import check_env, data_equivalence

from semlens.core import InputError
from semlens.navigation import Episode, load_worlds

HOUSES = load_worlds("houses:3")
NOISY = {"segmentation_noise": 0.2, "odometry_noise": 0.05, "sensors": ["rgb", "semantic"], "size": 40}
CASES = [
    ("semlens/GridSearch-v0", {"worlds": "grid:5"}),
    ("semlens/ObjectSearch-v0", {"worlds": HOUSES}),
    ("semlens/ObjectSearch-v0", {"worlds": HOUSES, **NOISY}),
]


@pytest.mark.parametrize(("name", "settings"), CASES)
@pytest.mark.filterwarnings("error")
def test_the_checker_passes(name, settings):
    env = gymnasium.make(name, render_mode="rgb_array", **settings).unwrapped
    check_env(env)
    assert data_equivalence(pickle.loads(pickle.dumps(env)).reset(seed=1), env.reset(seed=1), exact=True)


@pytest.mark.parametrize(("name", "settings"), CASES)
def test_a_vector_plays_as_separate_environments_do_and_old_frames_stay(name, settings):
    native, separate = (
        gymnasium.make_vec(name, 3, mode, max_steps=12, **settings) for mode in ("vector_entry_point", "sync")
    )
    played = [(native.reset(seed=7), separate.reset(seed=7))]
    for actions in np.random.default_rng(0).integers(4, size=(60, 3)):
        played.append((native.step(actions), separate.step(actions)))
    for ours, theirs in played:
        assert data_equivalence(ours, theirs, exact=True)
        assert ours[0] in native.observation_space
    assert sum((step[2] | step[3]).sum() for step, _ in played[1:]) >= 12


def test_the_grid_window_walls_and_reward(tmp_path):
    env = gymnasium.make("semlens/GridSearch-v0", worlds=toy_houses.write_grid(tmp_path))
    seen, info = env.reset(options={"episode": Episode("valid/map_0001", "0", (3, 1))})
    assert info["shortest"] == 2
    assert seen["view"][0, 3].tolist() == [1, 1, 1, 0, 0, 0, 1]
    assert np.argwhere(seen["view"][1:]).tolist() == [[0, 3, 5]]
    steps = [env.step(action) for action in (1, 3, 3)]
    assert [step[0]["odometry"].tolist() for step in steps] == [[0, 0], [0, 1], [0, 2]]
    assert [step[1:4] for step in steps] == [(0, False, False), (0, False, False), (1, True, False)]


def test_indoor_moves_are_relative_to_the_heading_and_walls_stop_them(tmp_path):
    env = gymnasium.make("semlens/ObjectSearch-v0", worlds=toy_houses.write_houses(tmp_path))
    env.reset(options={"episode": Episode("houses/0", "bed", (4.5, 1, 90))})
    odometry = [env.step(action)[0]["odometry"] for action in (0, 0, 2, 5, 0, 3)]
    quarter = np.pi / 2
    expected = [
        [0.25, 0, 0],
        [0.25, 0, 0],
        [0.25, -0.25, 0],
        [0.25, -0.25, quarter],
        [0.25, 0, quarter],
        [0, 0, quarter],
    ]
    assert np.allclose(odometry, expected)


def test_starts_hide_the_goal_and_success_is_seeing_it_within_reach():
    env = gymnasium.make("semlens/ObjectSearch-v0", worlds=HOUSES).unwrapped
    slopes = (np.arange(64) + 0.5) / 32 - 1
    for seed in range(40):
        (seen, info), found = env.reset(seed=seed), False
        assert not (seen["semantic"] == seen["goal"]).any()
        while not found:
            seen, _, found, _, last = env.step(env.simulator.best_action(0))
            assert found == ((seen["semantic"] == seen["goal"]) & (seen["depth"] * np.hypot(1, slopes) < 1.5)).any()
        assert last["steps"] == info["shortest"]


def test_noise_has_the_stated_size():
    clean, noisy = (
        gymnasium.make_vec("semlens/ObjectSearch-v0", 200, worlds=HOUSES, **own)
        for own in ({}, {"segmentation_noise": 0.2, "odometry_noise": 0.1})
    )
    clean.reset(seed=0), noisy.reset(seed=0)
    first, second = (env.step(np.zeros(200, int))[0] for env in (clean, noisy))
    _, places = np.unique(first["instance"] + 1000 * np.arange(200)[:, None, None], return_index=True)
    places = places[first["instance"].flat[places] > 0]
    assert (first["semantic"] != second["semantic"]).flat[places].mean() == pytest.approx(0.2, abs=0.04)
    assert (second["odometry"] - first["odometry"])[:, 0].std() == pytest.approx(0.025, rel=0.25)


@pytest.mark.parametrize("action", [-1, 4, 1.5, [0, 1]])
def test_a_bad_action_is_refused(action):
    env = gymnasium.make("semlens/GridSearch-v0", worlds="grid:1").unwrapped
    env.reset(seed=0)
    with pytest.raises(InputError, match="action"):
        env.step(action)


@pytest.mark.parametrize(
    ("name", "settings"), [*CASES[:2], ("semlens/ObjectSearch-v0", {"worlds": HOUSES, "sensors": ["rgb"]})]
)
def test_stable_baselines_trains_unchanged(name, settings):
    from stable_baselines3 import PPO
    from stable_baselines3.common.env_util import make_vec_env

    model = PPO("MultiInputPolicy", make_vec_env(name, 2, env_kwargs=settings), n_steps=32, batch_size=32, n_epochs=1)
    before = model.policy.parameters_to_vector()
    assert not np.array_equal(model.learn(64).policy.parameters_to_vector(), before)


def test_nothing_is_observed_before_a_reset():
    single, vector = gymnasium.make("semlens/GridSearch-v0").unwrapped, gymnasium.make_vec("semlens/GridSearch-v0", 2)
    for call in (
        lambda: single.step(0),
        lambda: vector.step([0, 0]),
        lambda: vector.reset(options={"reset_mask": [True, False]}),
    ):
        with pytest.raises(gymnasium.error.ResetNeeded):
            call()


@pytest.mark.parametrize("goals", [0, "0", np.arange(1)])
def test_a_goal_may_be_given_by_its_number(goals):
    env = gymnasium.make("semlens/GridSearch-v0", worlds="grid:1", goals=goals)
    assert {env.reset(seed=seed)[0]["goal"] for seed in range(5)} == {0}
