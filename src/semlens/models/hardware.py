"""Choosing the device, and the number type that it computes fastest."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from semlens.core import InputError


def choose_device(name: str) -> torch.device:
    accelerator = torch.accelerator.current_accelerator(check_available=True)
    if name == "auto":
        return accelerator or torch.device("cpu")
    usable = ["cpu"]
    if accelerator is not None:
        kind = accelerator.type
        usable += [kind, *(f"{kind}:{index}" for index in range(torch.accelerator.device_count()))]
    if name not in usable:
        raise InputError(f"--device {name} is not available here. Choose from: auto, {', '.join(usable)}.")
    return torch.device(name)


def choose_dtype(name: str, device: torch.device) -> torch.dtype:
    """bfloat16 only where the hardware has instructions for it: emulated, it is slower than float32."""
    if name != "auto":
        dtype: torch.dtype = getattr(torch, name)
        return dtype
    if device.type == "cuda":
        major, _ = torch.cuda.get_device_capability(device)
        return torch.bfloat16 if major >= 8 else torch.float16 if major == 7 else torch.float32
    if device.type == "mps":
        return torch.float16
    return torch.bfloat16 if device.type == "cpu" and cpu_has("avx512_bf16") else torch.float32


def cpu_has(feature: str) -> bool:
    return bool(torch.cpu.get_capabilities().get(feature))


@contextmanager
def one_thread() -> Iterator[None]:
    """Sums are split among threads, so their rounding, and with it a result, would depend on the worker count."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
