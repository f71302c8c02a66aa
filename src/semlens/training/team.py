"""The processes that train together, their devices and their precision, by way of Accelerate."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import timedelta

import torch
from accelerate import Accelerator, InitProcessGroupKwargs
from accelerate.state import AcceleratorState, is_initialized

from semlens.core import InputError
from semlens.models import ModelOptions
from semlens.models.hardware import choose_device, choose_dtype
from semlens.runtime import progress_bar

_PRECISIONS = {torch.float32: "no", torch.bfloat16: "bf16", torch.float16: "fp16"}
# One process may wait while another detects objects in all the images.
_PATIENCE = timedelta(hours=12)


class Team:
    """One process, or as many as torchrun or `accelerate launch` started. `options` name this one's device."""

    def __init__(self, options: ModelOptions, progress: bool) -> None:
        device = choose_device(options.device)
        dtype = choose_dtype(options.dtype, device)
        if dtype == torch.float16 and device.type == "cpu":
            raise InputError("A CPU cannot train in float16. Use --dtype bfloat16 or float32.")
        launched = int(os.environ.get("WORLD_SIZE", 1))
        if device.index is not None and launched > 1:
            raise InputError(f"Each process takes a device of its own. Give --device {device.type}, with no number.")
        patience = InitProcessGroupKwargs(backend=None, timeout=_PATIENCE)
        self.accelerator = Accelerator(
            cpu=device.type == "cpu", mixed_precision=_PRECISIONS[dtype], gradient_accumulation_steps=1,
            device_placement=False, kwargs_handlers=[patience],
        )  # fmt: skip
        if (kind := self.accelerator.distributed_type.value) != "NO" and not kind.startswith("MULTI_"):
            raise InputError(
                f"Accelerate is set up for {kind}, and each process needs the whole model. Launch without."
            )
        self.rank: int = self.accelerator.process_index
        self.size: int = self.accelerator.num_processes
        if self.size < launched:
            raise InputError(f"Processes cannot train together on {device.type}. Start just one, or add --device cpu.")
        self.leads, self.progress = self.rank == 0, progress and self.rank == 0
        has_own = self.size > 1 and device.type != "cpu"
        self.options = replace(options, device=str(self.accelerator.device)) if has_own else options

    def share[T](self, action: str, work: Callable[[T], None], items: Sequence[T]) -> None:
        """Do this process's part of the work, and wait for the others to do theirs."""
        with progress_bar(action, len(own := items[self.rank :: self.size]), self.progress) as advance:
            for item in own:
                work(item)
                advance()
        self.accelerator.wait_for_everyone()

    def in_turn[T](self, work: Callable[[], T]) -> T:
        """Do the work when the processes before this one have, the leader first."""
        for rank in range(self.size):
            if rank == self.rank:
                result = work()
            self.accelerator.wait_for_everyone()
        return result

    def total(self, values: torch.Tensor) -> torch.Tensor:
        """Summed over the processes."""
        summed: torch.Tensor = values if self.size == 1 else self.accelerator.reduce(values, "sum")
        return summed


@contextmanager
def joined_team(options: ModelOptions, progress: bool) -> Iterator[Team]:
    """Accelerate keeps its settings for the life of a process. Unless they are the caller's, they are cleared."""
    is_ours = not is_initialized()
    try:
        team = Team(options, progress)
        yield team
        if is_ours:
            team.accelerator.end_training()
    finally:
        if is_ours:
            AcceleratorState._reset_state(reset_partial_state=True)
