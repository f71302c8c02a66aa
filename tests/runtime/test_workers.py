import os
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import closing
from itertools import count, islice

import psutil
import pytest

from semlens.core import InputError, ModelError, RunError
from semlens.runtime import mapped


@pytest.fixture(params=["processes", "ray"])
def backend(request):
    return {"workers": 2, "ray": request.getfixturevalue("cluster") if request.param == "ray" else None}


def all_end(pids, seconds=20):
    def running(pid):
        try:
            return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    deadline = time.monotonic() + seconds
    while any(map(running, pids)) and time.monotonic() < deadline:
        time.sleep(0.05)
    return not any(map(running, pids))


def test_one_worker_is_this_process():
    assert list(mapped(lambda: lambda task: (task, os.getpid()), "ab")) == [("a", os.getpid()), ("b", os.getpid())]


def test_results_are_whole_and_in_order_though_a_worker_is_killed(backend, tmp_path):
    def start():
        with (tmp_path / "started").open("a") as file:
            print(os.getpid(), file=file)

        def work(task):
            if task == 20 and not (tmp_path / "killed").exists():
                (tmp_path / "killed").touch()
                os.kill(os.getpid(), signal.SIGKILL)
            time.sleep(0.02 * (task % 7 == 0))
            return bytes([task]) * (task * 5_000)

        return work

    assert list(mapped(start, range(61), batch=3, **backend)) == [bytes([n]) * (n * 5_000) for n in range(61)]
    pids = (tmp_path / "started").read_text().split()
    assert (tmp_path / "killed").exists()
    assert 2 <= len(pids) == len(set(pids)) <= 3


def test_a_task_that_kills_every_worker_ends_the_job_after_the_results_before_it(backend):
    results = mapped(lambda: lambda task: os._exit(7) if task == 2 else task, range(4), **backend)
    assert list(islice(results, 2)) == [0, 1]
    with pytest.raises(RunError, match="3 workers in a row died"):
        next(results)


def test_endless_tasks_are_read_a_bounded_way_ahead_and_an_error_stops_the_workers(backend):
    def work(task):
        if task == 31:
            raise InputError("No such label.")
        return os.getpid()

    tasks = count()
    results = mapped(lambda: work, tasks, batch=2, **backend)
    pids = set(islice(results, 31))
    with pytest.raises(InputError, match=r"^No such label\.$"):
        next(results)
    assert next(tasks) <= 32 + 2 * 4 * 2
    assert all_end(pids)


def test_a_local_cluster_listens_on_loopback_only_and_runs_no_api_server(cluster):
    processes = psutil.Process().children(recursive=True)
    hosts = set()
    for process in processes:
        try:
            assert not any(part.endswith("dashboard.py") for part in process.cmdline())
            hosts |= {link.laddr.ip for link in process.net_connections() if link.status == psutil.CONN_LISTEN}
        except psutil.NoSuchProcess:
            continue
    assert hosts and hosts <= {"127.0.0.1", "::ffff:127.0.0.1", "::1"}


def test_an_address_where_nothing_listens_is_refused_at_once(monkeypatch):
    ray = pytest.importorskip("ray")
    monkeypatch.setattr(ray, "is_initialized", lambda: False)
    monkeypatch.setattr(ray, "shutdown", lambda: None)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        for address in (f"127.0.0.1:{unused.getsockname()[1]}", "no-port"):
            with pytest.raises(InputError, match="Cannot join the Ray cluster"):
                list(mapped(lambda: str, [1], ray=address))


def test_an_error_at_the_start_arrives_as_itself():
    def start():
        raise ModelError("Cannot load it.")

    with pytest.raises(ModelError, match=r"^Cannot load it\.$"):
        list(mapped(start, range(9), workers=2))


def test_a_bug_comes_with_the_workers_traceback():
    with pytest.raises(ZeroDivisionError, match="In a worker"):
        list(mapped(lambda: lambda task: 1 / task, [0], workers=2))


def test_a_job_that_cannot_travel_and_a_wrong_count_are_explained():
    lock = threading.Lock()
    with pytest.raises(InputError, match="cannot be sent to workers"):
        list(mapped(lambda: lock, [1], workers=2))
    with pytest.raises(InputError, match="--workers cannot be 0"):
        list(mapped(lambda: str, [1], workers=0))


def test_each_worker_has_its_own_gpu_and_its_share_of_the_cores(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "4,6")
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "2")
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)

    def work(_):
        return os.environ["CUDA_VISIBLE_DEVICES"], os.environ["OMP_NUM_THREADS"]

    assert set(mapped(lambda: work, range(8), workers=2, gpus=1)) == {("4", "1"), ("6", "1")}


def test_closing_stops_workers_in_the_middle_of_a_task():
    with closing(mapped(lambda: lambda task: time.sleep(task) or os.getpid(), [0, 0, 600, 600], workers=2)) as results:
        pids = set(islice(results, 2))
    assert all_end(pids, seconds=0)


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_script_with_no_main_guard_leaves_no_worker_behind(tmp_path, stop):
    (tmp_path / "script.py").write_text(
        "import os, signal, time\n"
        "from semlens.runtime import mapped\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "for pid in mapped(lambda: lambda task: time.sleep(task) or os.getpid(), [0, 0, 600, 600], workers=2):\n"
        "    print(pid, flush=True)\n"
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, tmp_path / "script.py"], **pipes) as script:
        pids = {int(script.stdout.readline()) for _ in range(2)}
        script.send_signal(stop)
        script.communicate(timeout=20)
    assert all_end(pids)
