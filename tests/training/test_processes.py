import json
import os
import signal
import socket
import subprocess
import sys

import pytest
import safetensors.torch
import torch

import semlens
from semlens.core import ModelError, RunError
from semlens.runtime import checkpoints

OPTIONS = {
    "dtype": "float32", "device": "cpu", "read": "logits", "questions_per_image": 12, "steps": 8, "batch_size": 2,
    "limit": 8, "vocabulary": "dog,cat,umbrella", "learning_rate": 0.001,
}  # fmt: skip
# It dies while it writes its fifth checkpoint, having logged that step.
DYING = """
import os, safetensors.torch
from semlens.cli import main
real, calls = safetensors.torch.save_file, []

def save_file(tensors, path, *rest):
    real(tensors, path, *rest)
    calls.append(path)
    if len(calls) == 5:
        os.truncate(path, 100)
        os.kill(os.getpid(), 9)

safetensors.torch.save_file = save_file
main()
"""


def arguments(world, model, out):
    options = (word for name, value in OPTIONS.items() for word in (f"--{name.replace('_', '-')}", str(value)))
    return ["train", str(world.parent / "images"), "--model", str(model), "--out", str(out), *options]


def result(folder):
    lines = (folder / "training" / "log.jsonl").read_text().splitlines()
    losses = torch.tensor([json.loads(line)["loss"] for line in lines])
    return safetensors.torch.load_file(folder / "adapter_model.safetensors"), losses


@pytest.fixture(scope="module")
def undisturbed(world, seeing, tmp_path_factory):
    semlens.train(world.parent / "images", seeing, out := tmp_path_factory.mktemp("whole"), progress=False, **OPTIONS)
    return result(out)


def test_a_killed_run_resumes_to_the_same_weights(world, seeing, undisturbed, tmp_path):
    command = [sys.executable, "-c", DYING, *arguments(world, seeing, tmp_path), "--checkpoint-seconds", "0"]
    assert subprocess.run(command).returncode == -signal.SIGKILL
    assert checkpoints.load(tmp_path / "training" / "work" / "checkpoint.safetensors").values["step"] == 4
    with pytest.raises(ModelError, match="has not finished"):
        semlens.load_model(tmp_path)
    with pytest.raises(RunError, match="its steps is 8, not 9"):
        semlens.train(world.parent / "images", seeing, tmp_path, **OPTIONS | {"steps": 9})
    semlens.train(world.parent / "images", seeing, tmp_path, progress=False, **OPTIONS)
    torch.testing.assert_close(result(tmp_path), undisturbed, atol=1e-5, rtol=0)


def test_two_processes_train_what_one_does(world, seeing, undisturbed, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    launcher = ["-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1", f"--master-port={port}"]
    done = subprocess.run(
        [sys.executable, *launcher, "-m", "semlens", *arguments(world, seeing, tmp_path)],
        capture_output=True, text=True, timeout=300, env=os.environ | {"OMP_NUM_THREADS": "1"},
    )  # fmt: skip
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("Use it with: --model") == 1
    assert json.loads((tmp_path / "training" / "summary.json").read_text())["processes"] == 2
    torch.testing.assert_close(result(tmp_path), undisturbed, atol=2e-4, rtol=0)


def test_a_checkpoint_of_format_1_opens_and_others_are_refused(tmp_path):
    path, tensors = (
        tmp_path / "checkpoint.safetensors",
        {"weights/a.b": torch.ones(2), "adam.step/a.b": torch.tensor(3.0)},
    )
    safetensors.torch.save_file(tensors, path, {"semlens": "1", "values": '{"step": 3}'})
    state = checkpoints.load(path)
    assert (state.values, state.tensors["weights"]["a.b"].tolist()) == ({"step": 3}, [1, 1])
    assert state.tensors["adam.step"]["a.b"] == 3
    safetensors.torch.save_file(tensors, path, {"semlens": "2"})
    with pytest.raises(RunError, match="upgrade"):
        checkpoints.load(path)
    path.write_bytes(path.read_bytes()[:40])
    with pytest.raises(RunError, match="damaged"):
        checkpoints.load(path)
