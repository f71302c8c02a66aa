"""The models and files, other than the one under audit, that generators may use."""

import os
from collections.abc import Iterable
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
    def named(cls, detector: Name, depth: Name, inpainter: Name, device: str) -> Tools:
        detector, depth, inpainter = (
            None if name is None else os.fspath(name) for name in (detector, depth, inpainter)
        )
        return cls(detector, depth, inpainter, device)

    def load(self, images: Iterable[str] = ()) -> None:
        """Now, so that a fault stops a job or a server from starting. Each loader keeps what it loaded."""
        if self.depth is not None:
            from semlens.probes.distances import check_depth

            check_depth(self.depth, self.device, images)
        if self.inpainter is not None:
            from semlens.models.inpainter import load_inpainter

            load_inpainter(self.inpainter)
