"""Our DQN's steps a second beside Stable-Baselines3's, in the grid world on one core.

Both get the goal's mask and the walls, a network of the same layers, 64 environments, and one update on 256 steps for
each step of those. Ours also makes a second forward pass, for double DQN.

    taskset -c 0 python benchmarks/dqn_speed.py
"""

import tempfile
import time
from typing import Any

import gymnasium
import numpy as np
import torch
from stable_baselines3 import DQN
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import nn

import semlens
from semlens.navigation import load_worlds

STEPS, WIDTH = 64_000, 128


class TwoLayers(BaseFeaturesExtractor):
    def __init__(self, space: gymnasium.Space[Any]) -> None:
        super().__init__(space, 2 * WIDTH)
        self.mask, self.walls = nn.Linear(49, WIDTH), nn.Linear(49, WIDTH)

    def forward(self, seen: torch.Tensor) -> torch.Tensor:
        return torch.cat([self.mask(seen[:, :49]), self.walls(seen[:, 49:])], 1).relu()


def narrowed(env: gymnasium.Env[Any, Any]) -> gymnasium.Env[Any, Any]:
    space = gymnasium.spaces.Box(0, 1, (98,), np.int8)
    return gymnasium.wrappers.TransformObservation(env, lambda seen: seen["view"][[seen["goal"] + 1, 0]].ravel(), space)


def main() -> None:
    torch.set_num_threads(1)
    worlds = load_worlds("grid:100")
    envs = make_vec_env(lambda: narrowed(gymnasium.make("semlens/GridSearch-v0", worlds=worlds)), 64)
    network = {"features_extractor_class": TwoLayers, "net_arch": [WIDTH]}
    peer = DQN("MlpPolicy", envs, buffer_size=50_000, batch_size=256, train_freq=1, policy_kwargs=network).learn(2000)
    began = time.perf_counter()
    peer.learn(STEPS, reset_num_timesteps=False)
    theirs = STEPS / (time.perf_counter() - began)
    for steps in (2000, STEPS):  # The first run warms up, as the peer's does.
        with tempfile.TemporaryDirectory() as out:
            log = semlens.nav_train(worlds, "dqn", out, steps=steps, device="cpu")["log"]
    ours = STEPS / sum(row["seconds"] for row in log)
    print(f"Stable-Baselines3 {theirs:,.0f}, semlens {ours:,.0f} steps a second: {ours / theirs:.2f}x")


if __name__ == "__main__":
    main()
