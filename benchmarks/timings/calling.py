"""Times one call in a process of its own: `calling.py CALL FOLDER...`. The first folder only warms it up."""

import os
import sys
import time
from functools import partial
from pathlib import Path
from typing import Any

from jobs import SMOL
from PIL import Image

import semlens


class Names(dict[str, Any]):
    def __missing__(self, name: str) -> Any:
        if name not in semlens.__all__:
            raise KeyError(name)
        return getattr(semlens, name)


names = Names(SMOL=SMOL, Path=Path, partial=partial, photo=Image.new("RGB", (64, 64)))
names.update(yes=lambda image, question: 0.9, lines=lambda name: Path(name).read_text().splitlines())
for folder in map(Path, sys.argv[2:]):
    os.chdir(folder)
    names["n"], began = int(folder.name), time.perf_counter()
    eval(sys.argv[1], {}, names)
    print(time.perf_counter() - began)
