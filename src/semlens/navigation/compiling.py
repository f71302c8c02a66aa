"""How the package's loops are compiled."""

from collections.abc import Callable
from typing import Any, cast

import numba
from numpy.typing import NDArray

type Array = NDArray[Any]


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Cached on disk. There is no fast maths, so that every CPU draws the same pixels."""
    return cast("F", numba.njit(cache=True, nogil=True, error_model="numpy")(function))
