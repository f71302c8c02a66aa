"""The names of the agents."""

from typing import Any

UNTRAINED = ("random", "oracle", "frontier")
# Each learner's class in `learners`, and the settings that its name stands for.
LEARNERS: dict[str, tuple[str, dict[str, Any]]] = {
    "hrl-grg": ("hrl_grg.HRLGRG", {}),
    "hrl-grg-relation": ("hrl_grg.HRLGRG", {"relation": False}),
    "hrl-grg-termination": ("hrl_grg.HRLGRG", {"termination": False}),
    "hrl-grg-high-level": ("hrl_grg.HRLGRG", {"high_level": False}),
    "hiem": ("hiem.HIEM", {}),
    "hiem-proxy": ("hiem.HIEM", {"proxy": False, "pretraining": 0}),
    "hiem-low": ("hiem.HIEM", {"low": False}),
    "hiem-term": ("hiem.HIEM", {"termination": False}),
    "gaple": ("gaple.GAPLE", {}),
    "perceiver": ("perceiver.Perceiver", {}),
    "dqn": ("dqn.DQN", {}),
    "h-dqn": ("h_dqn.HDQN", {}),
    "a2c": ("a2c.A2C", {}),
    "option-critic": ("option_critic.OptionCritic", {}),
    "scene-priors": ("scene_priors.ScenePriors", {}),
}
TRAINED = ("lens", *LEARNERS)
