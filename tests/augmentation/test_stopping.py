import errno
import itertools
import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import toy_world

import semlens
from semlens.augmentation.augmenter import Augmenter
from semlens.augmentation.exports import Writer
from semlens.core import RunError


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def made(monkeypatch):
    """The index of each image that is worked on."""
    indices, call = [], Augmenter.__call__
    monkeypatch.setattr(Augmenter, "__call__", lambda self, index: indices.append(index) or call(self, index))
    return indices


@pytest.fixture
def stop(monkeypatch):
    """Makes the writing of the tenth image fail, once."""

    def stop(error):
        calls, add = itertools.count(1), Writer.add

        def failing(*arguments):
            if next(calls) == 10:
                raise error
            add(*arguments)

        monkeypatch.setattr(Writer, "add", failing)

    return stop


@pytest.mark.parametrize("format", ["imagefolder", "parquet", "vqa"])
def test_a_full_disk_loses_no_image(coco, tmp_path, made, stop, format):
    stop(OSError(errno.ENOSPC, "No space left on device"))
    with pytest.raises(RunError, match=r"No space left on device\. Free some"):
        semlens.augment(coco, tmp_path / "out", format=format)
    assert [path.name for path in (tmp_path / "out").iterdir()] == [".unfinished"]
    assert semlens.augment(coco, tmp_path / "out", format=format)["edited_images"]
    assert made == list(range(12))
    semlens.augment(coco, tmp_path / "whole", format=format)
    assert contents(tmp_path / "out") == contents(tmp_path / "whole")


def test_a_killed_export_continues(coco, tmp_path, made):
    script = f"""
import os, semlens
from semlens.augmentation.manifest import Manifest
Manifest.add = lambda self, made: made.image == "009.png" and os.kill(os.getpid(), {signal.SIGKILL})
semlens.augment({str(coco)!r}, "out")
"""
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == -signal.SIGKILL
    assert all(path.name.startswith(".") for path in (tmp_path / "out").iterdir())
    semlens.augment(coco, tmp_path / "out")
    assert made == [10, 11]
    semlens.augment(coco, tmp_path / "whole")
    assert contents(tmp_path / "out") == contents(tmp_path / "whole")


def test_detections_are_kept_for_other_options(photos, tmp_path, eyes, stop, command):
    stop(KeyboardInterrupt())
    status, _, errors = command("augment", photos, "--out", tmp_path, "--probes", "logic")
    assert (status, eyes.calls) == (130, 12)
    assert "the same command continues" in errors
    assert command("augment", photos, "--out", tmp_path, "--probes", "logic", "--seed", 1)[0] == 0
    assert eyes.calls == 12


@pytest.mark.parametrize(
    ("change", "again"),
    [("none", [10, 11]), ("image", [3, 10, 11]), ("label", range(12)), ("seed", range(12)), ("owner", range(12))],
)
def test_only_work_that_still_holds_is_used(tmp_path, made, stop, change, again):
    source, keys = toy_world.write_coco(tmp_path, 12), tmp_path / "keys.sqlite"
    semlens.watermark_keygen(keys, ["one", "other"])
    stop(KeyboardInterrupt())
    with pytest.raises(KeyboardInterrupt):
        semlens.augment(source, tmp_path / "out", probes="logic,rewrites", mark=semlens.Marker(keys, "one"))
    if change == "image":
        toy_world.picture(["dog"]).save(tmp_path / "images/003.png")
    if change == "label":
        data = json.loads(source.read_text())
        source.write_text(json.dumps(data | {"annotations": data["annotations"][:-1]}))
    made.clear()
    mark = semlens.Marker(keys, "other" if change == "owner" else "one")
    semlens.augment(source, tmp_path / "out", probes="logic,rewrites", seed=int(change == "seed"), mark=mark)
    assert made == list(again)


def test_the_manifest_comes_last(coco, tmp_path, monkeypatch):
    moved, rename = [], Path.rename
    monkeypatch.setattr(Path, "rename", lambda path, to: moved.append(path.name) or rename(path, to))
    semlens.augment(coco, tmp_path, probes="logic")
    assert moved[2:] == ["augment.json"]
