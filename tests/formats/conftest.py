import gzip
import json

import pytest


@pytest.fixture
def write(tmp_path):
    """Writes text, bytes or JSON, gzipped if the name says so. `a.jpg` and `sub/b.jpg` are there already."""

    def write(name, content=b"picture"):
        if not isinstance(content, str | bytes):
            content = "".join(f"{json.dumps(r)}\n" for r in content) if ".jsonl" in name else json.dumps(content)
        data = content.encode() if isinstance(content, str) else content
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
        return path

    write("a.jpg")
    write("sub/b.jpg")
    return write


@pytest.fixture
def asked():
    """The questions of a dataset as (image, text, *answers)."""
    return lambda dataset: [(s.name, q.text, *q.answers) for s in dataset.samples for q in s.questions]
