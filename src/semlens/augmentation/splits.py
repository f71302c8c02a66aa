"""The option `--splits`."""

import math
from collections.abc import Mapping

from semlens.core import InputError

_SPLITS = ("train", "validation", "test")
_SHORT = dict.fromkeys(("val", "valid", "dev"), "validation")


def shares_of(splits: str | Mapping[str, float] | None) -> dict[str, float]:
    if splits is None:
        return {"train": 1.0}
    try:
        pairs = splits.items() if isinstance(splits, Mapping) else [part.split("=") for part in splits.split(",")]
        shares = {_SHORT.get(word := str(name).strip().lower(), word): float(share) for name, share in pairs}
    except ValueError:
        shares = {}
    if not set(shares) <= set(_SPLITS) or not math.isclose(sum(shares.values()), 1) or min(shares.values()) <= 0:
        raise InputError(
            f"--splits cannot be {splits!r}. Give shares of {', '.join(_SPLITS)} that add up to 1: train=0.9,test=0.1"
        )
    return {name: shares[name] for name in _SPLITS if name in shares}
