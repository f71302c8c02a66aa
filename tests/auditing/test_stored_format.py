"""A store in format 1, spelled out. Every later release must continue it without asking the model again."""

import hashlib
import json
import sqlite3
from contextlib import closing

import semlens

IMAGE = b"P5 1 1 255 \x80"
MODEL = (
    '{"name":"never_asked","revision":"1","prompt_template":"{question}","system_prompt":null,"preprocessing":null,'
    '"image_size":null,"dtype":null,"read":"reply","max_new_tokens":null,"pinned":true}'
)
WORK = b'{"answers":{"Is there a dog?":[0.75,null,null],"Is it true that there is no dog?":[0.625,0.5,"x"]}}'


def never_asked(image, question):
    raise AssertionError(question)


def test_a_format_1_store_is_continued(tmp_path):
    (photo := tmp_path / "a.pgm").write_bytes(IMAGE)
    key = hashlib.sha256(f'["{hashlib.sha256(IMAGE).hexdigest()}",{MODEL}]'.encode()).hexdigest()
    settings = {f"model_{name}": value for name, value in json.loads(MODEL).items()} | {
        "input": str(photo.resolve()), "image_folder": str(tmp_path.resolve()), "probes": ["logic"],
        "questions_per_image": 2, "wording": "clear", "seed": 0, "limit": None, "vocabulary": ["dog"],
    }  # fmt: skip
    with closing(sqlite3.connect(tmp_path / "run.sqlite")) as db, db:
        db.executescript(
            "CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);"
            "CREATE TABLE work (key TEXT PRIMARY KEY, value BLOB NOT NULL, seconds REAL NOT NULL);"
            "PRAGMA user_version = 1;"
        )
        db.executemany("INSERT INTO settings VALUES (?, ?)", [(k, json.dumps(v)) for k, v in settings.items()])
        db.execute("INSERT INTO work VALUES (?, ?, 60)", (key, WORK))
    summary = semlens.audit(photo, never_asked, tmp_path, revision="1", vocabulary="dog", questions_per_image=2)
    assert (summary["questions"], summary["contradiction_rate"]) == (2, 1)
    assert summary["seconds"] >= 60
