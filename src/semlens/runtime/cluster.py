"""Starting or joining a Ray cluster."""

import logging
import os
import socket
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch
from urllib.parse import urlsplit

from semlens.core import InputError
from semlens.runtime.processes import cores_each


@contextmanager
def connected(address: str, workers: int) -> Iterator[int]:
    """Yields the cores that each worker may take. A connection that the caller made is left open."""
    import ray

    with ExitStack() as stack:
        for logger in map(logging.getLogger, ("ray", "ray.data")):
            stack.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.CRITICAL)
        cores = 1
        if not ray.is_initialized():
            level = os.environ.get("RAY_BACKEND_LOG_LEVEL", "fatal")
            stack.enter_context(patch.dict(os.environ, RAY_BACKEND_LOG_LEVEL=level))
            stack.callback(ray.shutdown)
            if address == "local":
                cores = cores_each(workers)
                stack.enter_context(_kept_to_this_machine())
                _init("local", num_cpus=cores * workers, include_dashboard=False)
            else:
                _join(address)
        yield cores


@contextmanager
def _kept_to_this_machine() -> Iterator[None]:
    """Ray has no public option for either of these.

    It listens on loopback only where it believes that clusters are not supported. And its API server, which Ray Data
    does not need, asks the clouds' metadata addresses where it is, even with the dashboard and statistics off.
    """
    with (
        patch.dict(os.environ, RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0", RAY_USAGE_STATS_ENABLED="0"),
        patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),
        patch("ray._private.services.start_api_server", return_value=(None, None)),
    ):
        yield


def _init(address: str, **options: Any) -> None:
    """Ray's native code announces on standard error that it was told to be quiet. Failures are raised."""
    import ray

    own = os.dup(2)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        ray.init(address, log_to_driver=False, logging_level=logging.CRITICAL, **options)
    finally:
        os.dup2(own, 2)
        os.close(own)


def _join(address: str) -> None:
    import ray

    try:
        if address != "auto":  # Left to itself, Ray tries a wrong address for many minutes.
            place = urlsplit(address if "://" in address else f"//{address}")
            if not place.hostname or not place.port:
                raise ValueError("it is not HOST:PORT")
            socket.create_connection((place.hostname, place.port), timeout=10).close()
        _init(address)
    except (OSError, ValueError, RuntimeError, ray.exceptions.RayError) as error:
        raise InputError(
            f"Cannot join the Ray cluster {address!r}: {str(error).split('. ')[0].rstrip('.')}. "
            "Give the address that `ray start --head` printed, or --ray local to start one here."
        ) from error


def check_gpus(address: str, gpus: float) -> None:
    import ray

    if (found := ray.cluster_resources().get("GPU", 0)) < gpus:
        lack = f"Each worker needs {gpus:g} GPU, and Ray has {found:g}."
        if address == "local":
            raise InputError(f"{lack} Give --device cpu.")
        print(f"{lack} Waiting for the cluster to grow.", file=sys.stderr)
