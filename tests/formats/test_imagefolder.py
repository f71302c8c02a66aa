import subprocess
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from semlens.core import InputError
from semlens.formats import read_input

RECORD = {"file_name": "b.jpg", "question": "Hot?", "answer": "no"}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("metadata.jsonl", [RECORD]),
        ("metadata.jsonl.gz", [{"front_file_name": "b.jpg", "text": "Hot?", "label": "no"}]),
        ("metadata.csv", "file_name,question,answer\nb.jpg,Hot?,no"),
        ("metadata.parquet", None),
    ],
)
def test_metadata_in_a_split_or_given_itself(write, asked, tmp_path, name, content):
    path = write(f"sub/{name}", content or b"")
    if content is None:
        pq.write_table(pa.Table.from_pylist([RECORD]), path)
    for source, image in ((path, "b.jpg"), (path.parent, "b.jpg"), (tmp_path, "sub/b.jpg")):
        dataset = read_input(source)
        assert (dataset.kind, asked(dataset)) == ("imagefolder", [(image, "Hot?", "no")])
    assert dataset.left_out == {"image not in the metadata": 1}


def test_splits_keep_their_images_apart(write, tmp_path):
    for split in ("train", "test"):
        write(f"set/{split}/b.jpg", split)
        write(f"set/{split}/metadata.jsonl", [RECORD])
    samples = read_input(tmp_path / "set").samples
    assert [(s.name, s.read()) for s in samples] == [("test/b.jpg", b"test"), ("train/b.jpg", b"train")]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("metadata.jsonl", [{"file_name": "a.jpg", "text": "A cup of tea.", "label": 3}]),
        ("metadata.csv", "file_name,label\na.jpg,question\n"),
        ("metadata.csv", "file_name,text\na.jpg,Café".encode("cp1252")),
        ("metadata.jsonl", "{broken"),
        ("metadata.parquet", "broken"),
    ],
)
def test_metadata_without_questions_leaves_a_bare_folder(write, tmp_path, name, content):
    write(name, content)
    dataset = read_input(tmp_path)
    assert (dataset.kind, [sample.name for sample in dataset.samples]) == ("folder", ["a.jpg", "sub/b.jpg"])


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"metadata.jsonl": '{"file_name": "a.jpg", "question": Hot}'}, "line 1 is not valid JSON"),
        ({"metadata.csv": "file_name,question\na.jpg,Hot?".encode("utf-16")}, "not UTF-8"),
        ({"metadata.jsonl": [RECORD], "metadata.csv": "image,question\na.jpg,Hot?"}, "both hold questions"),
    ],
)
def test_questions_are_never_passed_over_in_silence(write, tmp_path, files, message):
    for name, content in files.items():
        write(name, content)
    with pytest.raises(InputError, match=message):
        read_input(tmp_path)


def test_pyarrow_is_loaded_only_for_parquet(write, tmp_path):
    write("sub/metadata.jsonl", [RECORD])
    code = "import sys, pathlib, semlens.formats as f; f.read_input(pathlib.Path()); print('pyarrow' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True).strip() == "False"
