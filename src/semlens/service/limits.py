"""How much one request may ask of the server."""

import math
from dataclasses import dataclass, fields

from semlens.core import InputError

MAX_EDGE = 16_384
MAX_TEXT = 1_000
MAX_NAME = 80
MAX_TEXTS = 100
MAX_OBJECTS = 200
MAX_COORDINATES = 4_000
MAX_BUDGET = 400
# Small JSON values take some 30 times their bytes once parsed.
MAX_VALUES = 200_000
BODY_SECONDS = 60.0
_BESIDE_THE_IMAGE = 2_000_000


@dataclass(frozen=True, slots=True)
class Limits:
    """`queue` is the most requests that are being read, waiting or running at once."""

    max_megabytes: float = 20
    max_megapixels: float = 25
    queue: int = 16

    def __post_init__(self) -> None:
        for field in fields(self):
            if not 0 < (value := getattr(self, field.name)) < math.inf:
                raise InputError(f"--{field.name.replace('_', '-')} is {value:g}. Give a number above 0.")

    @property
    def image_bytes(self) -> int:
        return round(self.max_megabytes * 10**6)

    @property
    def pixels(self) -> int:
        return round(self.max_megapixels * 10**6)

    @property
    def body_bytes(self) -> int:
        """Room for the image in base64, and for its labels."""
        return self.image_bytes * 4 // 3 + _BESIDE_THE_IMAGE
