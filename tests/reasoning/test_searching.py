import itertools
import json
import os
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
import toy_eyes
from toy_world import picture, seen

import semlens
from semlens.core import InputError, RunError
from semlens.reasoning.searching import indexing

PHOTOS = {
    "dog.png": ["dog"], "both.png": ["dog", "cat"], "sub/cat.png": ["cat"], "rain.png": ["dog", "umbrella"],
    "food.png": ["pizza", "broccoli"],
}  # fmt: skip


@pytest.fixture
def folder(tmp_path):
    for name, things in PHOTOS.items():
        (path := tmp_path / "photos" / name).parent.mkdir(parents=True, exist_ok=True)
        picture(things).save(path)
    return tmp_path / "photos"


def captioner(image, prompt):
    return "A brown dog under an umbrella." * ("umbrella" in seen(image))


def images(index, query):
    return [result["image"] for result in semlens.find(index, query)["results"]]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("a dog and no cat", {"dog.png", "rain.png"}),
        ("a dog without a cat or an umbrella", {"dog.png"}),
        ("a cat or a pizza", {"both.png", "sub/cat.png", "food.png"}),
        ("a dog and no other animals", {"dog.png", "rain.png"}),
        ("no animals", {"food.png"}),
        ("a pizza and no vegetables", set()),
        ("an elephant and no dog", set()),
    ],
)
def test_logic_is_honoured(eyes, folder, tmp_path, query, expected):
    semlens.index(folder, tmp_path / "index", captioner)
    assert set(images(tmp_path / "index", query)) == expected


def test_a_result_says_what_matched(eyes, folder, tmp_path):
    semlens.index(folder, tmp_path / "index", captioner)
    [best] = semlens.find(tmp_path / "index", "a brown animal under an umbrella near a fence, no cat", top=1)["results"]
    assert best["image"] == "rain.png" and "fence" in best["missing"]
    assert {"animal (dog)", "brown animal (brown dog)", "animal under umbrella (dog under umbrella)", "no cat"} <= {
        *best["matched"]
    }


def test_only_what_is_new_is_looked_at(eyes, folder, tmp_path):
    out = tmp_path / "index"
    assert semlens.index(folder, out, "none")["added"] == eyes.calls == 5
    assert semlens.index(folder, out, "none")["added"] == 0
    (folder / "dog.png").rename(folder / "moved.png")
    (folder / "food.png").unlink()
    picture(["clock"]).save(folder / "sub/cat.png")
    os.utime(folder / "sub/cat.png", (1, 1))
    (folder / "bad.jpg").write_text("no picture")
    summary = semlens.index(folder, out, "none")
    assert [summary[key] for key in ("images", "added", "removed", "skipped")] == [4, 2, 2, 1] and eyes.calls == 6
    assert images(out, "a clock or a pizza") == ["sub/cat.png"]
    assert images(out, "a dog")[0] == "moved.png"


def test_an_interrupted_index_can_be_searched_and_continues(eyes, folder, tmp_path):
    calls = itertools.count()

    def tiring(image, prompt):
        if next(calls) == 2:
            raise KeyboardInterrupt
        return ""

    with pytest.raises(KeyboardInterrupt):
        semlens.index(folder, tmp_path / "index", tiring)
    assert len(images(tmp_path / "index", "a dog")) == 2
    assert semlens.index(folder, tmp_path / "index", tiring)["added"] == 3


def tables(index):
    with closing(sqlite3.connect(index / "index.sqlite")) as db:
        return [sorted(db.execute(f"SELECT * FROM {name}")) for name in ("settings", "files", "scenes")]


def test_workers_make_the_same_index(eyes, command, monkeypatch, folder, tmp_path):
    def describer(*arguments, **settings):
        toy_eyes.install(pytest.MonkeyPatch(), os.environ["XDG_CACHE_HOME"])
        return semlens.Describer(*arguments, **settings)

    for name in ("a-bad.jpg", "b-bad.jpg"):
        (folder / name).write_text("no picture")
    (folder / "c-lost.png").symlink_to("nowhere")
    (folder / "copy.png").write_bytes((folder / "both.png").read_bytes())
    alone = semlens.index(folder, tmp_path / "alone", "none")
    monkeypatch.setattr(indexing, "Describer", describer)
    _, printed, _ = command("index", folder, "--out", tmp_path / "two", "--model", "none", "--workers", 2, "--json")
    assert json.loads(printed) | {"seconds": 0} == alone | {"seconds": 0} and alone["skipped"] == 3
    assert tables(tmp_path / "two") == tables(tmp_path / "alone") and eyes.calls == 5


KILLED = """
import os, signal, sys, pytest, semlens, toy_eyes

eyes = toy_eyes.install(pytest.MonkeyPatch(), os.environ["XDG_CACHE_HOME"])
toy_eyes.Detector.found = property(lambda _: eyes.calls == 3 and signal.raise_signal(signal.SIGKILL))
semlens.index(*sys.argv[1:], "none")
"""


def test_a_killed_index_keeps_its_work(eyes, folder, tmp_path):
    out, tests = tmp_path / "index", Path(toy_eyes.__file__).parent
    assert subprocess.run([sys.executable, "-c", KILLED, folder, out], cwd=tests).returncode == -signal.SIGKILL
    assert semlens.index(folder, out, "none")["added"] == eyes.calls == 3
    semlens.index(folder, tmp_path / "whole", "none")
    assert tables(out) == tables(tmp_path / "whole")


def test_a_second_writer_is_refused(eyes, command, folder, tmp_path):
    def intruding(image, prompt):
        errors.append(command("index", folder, "--out", tmp_path / "index", "--model", "none")[2])
        return ""

    errors = []
    assert semlens.index(folder, tmp_path / "index", intruding)["added"] == 5
    assert "Another process is indexing" in errors[0]


def test_another_folder_or_model_is_refused_and_a_moved_folder_is_not(eyes, folder, tmp_path):
    semlens.index(folder, out := tmp_path / "index", "none")
    with pytest.raises(RunError, match="is the index of"):
        semlens.index(folder / "sub", out, "none")
    folder = folder.rename(tmp_path / "moved")
    assert semlens.index(folder, out, "none")["added"] == 0
    with pytest.raises(RunError, match="made with --model none"):
        semlens.index(folder, out, captioner)
    assert semlens.find(out, "a dog")["results"][0]["path"] == str(folder / "dog.png")
    with pytest.raises(RunError, match="is the index of"):
        semlens.index(folder.rename(tmp_path / "away") / "sub", out, "none")


def test_format_1_opens_and_a_later_one_is_refused(eyes, tmp_path):
    db = sqlite3.connect(tmp_path / "index.sqlite", autocommit=True)
    db.executescript("""
        CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
        CREATE TABLE files (name TEXT PRIMARY KEY, size INTEGER, modified INTEGER, digest TEXT);
        CREATE TABLE scenes (digest TEXT PRIMARY KEY, vector BLOB, terms TEXT, description TEXT);
        INSERT INTO files VALUES ('a.png', 1, 1, 'd');
        INSERT INTO settings VALUES ('encoder', '"toy"'), ('encoder_revision', 'null'), ('encoder_identity', '"toy"'),
            ('folder', '"photos"'), ('searched', '["dog"]');
        PRAGMA user_version = 1;
    """)
    vector, terms = np.asarray(toy_eyes.Encoder().embed(["dog"]), "<f2"), {"dog": 1, "dog\tred": 1}
    db.execute(
        "INSERT INTO scenes VALUES ('d', ?, ?, '{\"caption\": \"A dog.\"}')", (vector.tobytes(), json.dumps(terms))
    )
    [result] = semlens.find(tmp_path, "a red dog")["results"]
    assert (result["matched"], result["caption"]) == (["dog", "red dog"], "A dog.")
    db.execute("PRAGMA user_version = 2")
    db.close()
    with pytest.raises(RunError, match="newer semlens"):
        semlens.find(tmp_path, "a dog")


def test_the_commands(eyes, command, folder, tmp_path):
    assert "holds no index" in command("find", tmp_path, "a dog")[2]
    (tmp_path / "index.sqlite").touch()  # As a kill may leave it.
    assert "holds no index" in command("find", tmp_path, "a dog")[2]
    out = tmp_path / "index"
    assert "holds 5 images" in command("index", folder, "--out", out, "--model", "none")[1]
    assert "dog.png  matched: dog, no cat" in command("find", out, "a dog and no cat")[1]
    (batch := tmp_path / "queries.jsonl").write_text('{"query": "a cat"}\n\n{"Query": "pizza\'); DROP TABLE files"}\n')
    lines = map(json.loads, command("find", out, "--batch", batch, "--json", "--top", 1)[1].splitlines())
    assert [line["results"][0]["image"] for line in lines] == ["sub/cat.png", "food.png"]
    batch.write_text('{"query": "a cat"}\n{"query": "?"}\n')
    with pytest.raises(InputError, match="line 2: The query"):
        semlens.find_batch(out, batch)
