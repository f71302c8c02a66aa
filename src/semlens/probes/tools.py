"""The models and files, other than the one under audit, that generators may use."""

import os
from dataclasses import dataclass

Name = str | os.PathLike[str] | None


@dataclass(frozen=True, slots=True)
class Tools:
    """Each is a model's name or folder. `depth` may also be a folder of depth maps."""

    detector: str | None = None
    depth: str | None = None
    inpainter: str | None = None
    device: str = "auto"

    @classmethod
    def named(cls, detector: Name, depth: Name, inpainter: Name, device: str) -> "Tools":
        detector, depth, inpainter = (
            None if name is None else os.fspath(name) for name in (detector, depth, inpainter)
        )
        return cls(detector, depth, inpainter, device)
