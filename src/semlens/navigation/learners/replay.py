"""The replay buffer: a ring of steps, each with a row for every episode."""

from typing import Any

import numpy as np
import torch

from semlens.navigation.compiling import Array


class Steps:
    """Some steps, whose fields become tensors as they are first asked for."""

    def __init__(self, fields: dict[str, Array], places: Array, device: torch.device) -> None:
        self._fields, self._places, self._device = fields, places, device

    def array(self, name: str) -> Array:
        return self._fields[name].take(self._places, 0)

    def __getattr__(self, name: str) -> torch.Tensor:
        setattr(self, name, values := torch.from_numpy(self.array(name)).to(self._device))
        return values


class Replay:
    """A step's next state is the row after it. So steps that are `cut`, after which another episode begins though
    the goal was not found, are not drawn."""

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.arrays: dict[str, Array] = {"added": np.zeros(1, np.int64)}

    def add(self, **fields: Array) -> None:
        rows = max(self.capacity // len(fields["cut"]), 2)
        for name, values in fields.items():
            if name not in self.arrays:
                self.arrays[name] = np.zeros((rows, *values.shape), values.dtype)
            self.arrays[name][self.arrays["added"][0] % rows] = values
        self.arrays["added"] += 1

    def __len__(self) -> int:
        return int(self.arrays["added"][0])

    def sample(self, count: int, lookahead: int, rng: np.random.Generator, device: torch.device) -> tuple[Any, ...]:
        """About `count` steps with their fields as tensors, the steps that followed, and those `lookahead` on.

        The last also have the steps that were `waited`, fewer if the episode ended, and whether it was `won` there.
        """
        rows, width = self.arrays["cut"].shape
        flat = {name: own.reshape(rows * width, *own.shape[2:]) for name, own in self.arrays.items() if name != "added"}
        drawn = rng.integers(max(len(self) - rows, 0) * width, (len(self) - lookahead) * width, count)
        ahead = (drawn[:, None] + width * np.arange(lookahead + 1)) % (rows * width)
        ahead = ahead[~flat["cut"][ahead[:, 0]]]
        stops = flat["cut"][ahead] | flat["found"][ahead]
        stops[:, -1] = True
        steps = stops.argmax(1)
        last = ahead[np.arange(len(ahead)), steps]
        won = flat["found"][last] & (steps < lookahead)
        now, then, final = (Steps(flat, places, device) for places in (*ahead.T[:2], last))
        vars(final).update(
            waited=torch.from_numpy(steps.astype(np.float32)).to(device), won=torch.from_numpy(won).to(device)
        )
        return now, then, final
