"""The figures of each step: as JSON Lines, for TensorBoard, and as a plot."""

import json
import shutil
import time
from array import array
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter
from tensorboardX.event_file_writer import EventsWriter
from tensorboardX.proto.event_pb2 import Event

from semlens.runtime import replacing

LOG, PLOT, BOARD = "log.jsonl", "loss.png", "tensorboard"
Entry = dict[str, float]

_PANELS = {
    "Loss": {"loss": "total", "answers": "answers", "constraints": "constraints", "retention": "retention"},
    "Answers to the lessons": {"accuracy": "right", "yes_rate": "said yes", "validation_accuracy": "right, validation"},
}
_POINTS = 60


class Logbook:
    """It starts with the first `steps` entries of an earlier log: a killed run logged more than it saved."""

    def __init__(self, folder: Path, steps: int) -> None:
        self._folder, self._series = folder, defaultdict[str, "array[float]"](lambda: array("d"))
        shutil.rmtree(folder / BOARD, ignore_errors=True)
        (folder / BOARD).mkdir()
        # SummaryWriter writes in a thread. When a full disk ends that thread, its callers wait for ever.
        self._board = EventsWriter(str((folder / BOARD / "events").resolve()))
        with replacing(folder / LOG) as file:
            for entry in islice(self._entries(), steps):
                file.write(f"{json.dumps(entry)}\n".encode())
                self._show(entry)
        self._file = (folder / LOG).open("a", buffering=1)

    def add(self, entry: Entry) -> None:
        self._file.write(f"{json.dumps(entry)}\n")
        self._show(entry)

    def plot(self) -> None:
        self._board.flush()
        figure = Figure(figsize=(10, 3.8), layout="constrained")
        for axes, (title, labels) in zip(figure.subplots(1, 2), _PANELS.items(), strict=True):
            for name, label in labels.items():
                if (points := np.array(self._series[name]).reshape(-1, 2))[:, 1].any():
                    spans = np.array_split(points, min(_POINTS, len(points)))
                    marker = "o" if len(spans) < _POINTS / 4 else ""
                    axes.plot(*np.array([span.mean(0) for span in spans]).T, label=label, marker=marker)
            axes.set(title=title, xlabel="Step", ylim=(0, None if title == "Loss" else 1.02))
            axes.xaxis.set_major_locator(MaxNLocator(integer=True))
            axes.grid(alpha=0.3)
            if axes.lines:
                axes.legend(frameon=False)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        with replacing(self._folder / PLOT) as file:
            figure.savefig(file, format="png", dpi=110)

    def close(self) -> None:
        with closing(self._board):
            self._file.close()

    def _entries(self) -> Iterator[Entry]:
        with suppress(FileNotFoundError, ValueError), (self._folder / LOG).open() as file:
            yield from map(json.loads, file)

    def _show(self, entry: Entry) -> None:
        event = Event(wall_time=time.time(), step=int(entry["step"]))
        for name in entry.keys() - {"step"}:
            event.summary.value.add(tag=name, simple_value=entry[name])
            self._series[name].extend((entry["step"], entry[name]))
        self._board.write_event(event)
