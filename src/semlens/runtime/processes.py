"""Workers that are processes on this machine."""

import math
import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import Any

from loky import cpu_count  # type: ignore[import-untyped]
from loky.backend.process import LokyProcess  # type: ignore[import-untyped]

from semlens.runtime.shifts import ATTEMPTS, WINDOW, Shift, kept_dying

_GRACE_SECONDS = 2
_THREAD_SETTINGS = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM")


def on_processes(start: bytes, batches: Iterable[bytes], workers: int, gpus: float) -> Generator[bytes]:
    """The reply to each batch, in order. A thread waits on each worker, so one that dies disturbs no other."""
    crew = [_Worker(start, thread_settings(cores_each(workers)) | own) for own in _gpu_settings(workers, gpus)]
    idle = SimpleQueue[_Worker]()
    for worker in crew:
        idle.put(worker)

    def run(batch: bytes) -> bytes:
        worker = idle.get()
        try:
            return worker.run(batch)
        finally:
            idle.put(worker)

    threads, waiting = ThreadPoolExecutor(workers, "semlens-worker"), deque[Future[bytes]]()
    try:
        for batch in batches:
            waiting.append(threads.submit(run, batch))
            if len(waiting) >= WINDOW * workers:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        for worker in crew:
            worker.dismiss()
        for worker in crew:
            worker.stop()
        threads.shutdown(cancel_futures=True)
        for worker in crew:
            worker.reap()


def cores_each(workers: int) -> int:
    return max(1, int(cpu_count()) // workers)


def thread_settings(cores: int) -> dict[str, str]:
    """The user's own settings win."""
    default = os.environ.get("OMP_NUM_THREADS", str(cores))
    return {name: os.environ.get(name, default) for name in _THREAD_SETTINGS}


def _gpu_settings(workers: int, gpus: float) -> list[dict[str, str]]:
    """The GPUs are dealt out in turn."""
    cards = _cards() if gpus else []
    each = min(math.ceil(gpus), len(cards))
    hands = [[cards[(worker * each + n) % len(cards)] for n in range(each)] for worker in range(workers)]
    return [{"CUDA_VISIBLE_DEVICES": ",".join(hand)} if hand else {} for hand in hands]


def _cards() -> list[str]:
    if (visible := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        return visible.replace(",", " ").split()
    import torch

    return [str(index) for index in range(torch.cuda.device_count())]


class _Worker:
    """A process that is started when first needed, and again if it dies."""

    def __init__(self, start: bytes, environment: dict[str, str]) -> None:
        self._start, self._environment = start, environment
        self._lock, self._dismissed = threading.Lock(), False
        self._process: Any = None

    def run(self, batch: bytes) -> bytes:
        for _ in range(ATTEMPTS):
            try:
                if self._process is None:
                    self._spawn()
                self._pipe.send_bytes(batch)
                return self._pipe.recv_bytes()
            except (EOFError, OSError) as error:
                how = self.reap() or str(error)
        raise kept_dying(how)

    def dismiss(self) -> None:
        """Ask it to end, so that it can free what it holds."""
        with self._lock:
            self._dismissed = True
            if self._process is not None:
                self._process.terminate()

    def stop(self) -> None:
        with self._lock:
            if self._process is not None:
                self._end()

    def reap(self) -> str | None:
        """How the process ended, if there was one."""
        with self._lock:
            if self._process is None:
                return None
            self._end()
            self._pipe.close()
            code, self._process = self._process.exitcode, None
        return f"exit status {code}" if code >= 0 else f"signal {-code}"

    def _end(self) -> None:
        self._process.join(_GRACE_SECONDS)
        if self._process.is_alive():
            os.kill(self._process.pid, getattr(signal, "SIGKILL", signal.SIGTERM))
            self._process.join()

    def _spawn(self) -> None:
        with self._lock:
            if self._dismissed:
                raise EOFError
            self._pipe, theirs = multiprocessing.Pipe()
            # Unlike multiprocessing's own, this process does not run the user's script again.
            process = LokyProcess(target=_serve, args=(theirs,), env=self._environment, daemon=True)
            with theirs:
                process.start()
            self._process = process
        self._pipe.send_bytes(self._start)


def _serve(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to act on.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    multiprocessing.current_process().daemon = False  # A model may start processes of its own.
    inbox = SimpleQueue[bytes]()

    def listen() -> None:
        """The pipe closes however the parent ends, and this notices even in the middle of a task."""
        try:
            while True:
                inbox.put(pipe.recv_bytes())
        finally:
            os._exit(1)

    threading.Thread(target=listen, daemon=True).start()
    shift = Shift(inbox.get())
    while True:
        pipe.send_bytes(shift(inbox.get()))
