import io
import json
import random
import tempfile
import tracemalloc

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from semlens.core import InputError
from semlens.formats import Question, read_input


def parquet(features=None, **columns):
    metadata = features and {"huggingface": json.dumps({"info": {"features": features}})}
    pq.write_table(pa.table(columns, metadata=metadata), buffer := io.BytesIO(), write_batch_size=16)
    return buffer.getvalue()


@pytest.mark.parametrize("name", ["q.parquet", "q.parquet.gz", "no_suffix"])
def test_an_image_on_many_rows_is_one_sample(write, name):
    images = [(b"1", "p.jpg"), (b"2", "p.jpg"), (b"1", None), (b"3", None), (None, "a.jpg"), (None, None)]
    content = parquet(image=[{"bytes": data, "path": path} for data, path in images], question=list("uvwxyz"))
    dataset = read_input(write(name, content))
    assert [(s.name, s.read(), "".join(q.text for q in s.questions)) for s in dataset.samples] == [
        ("p.jpg", b"1", "uw"),
        ("p.jpg (2)", b"2", "v"),
        ("row-4", b"3", "x"),
        ("a.jpg", b"picture", "y"),
    ]
    assert dataset.left_out == {"no image": 1}


@pytest.mark.parametrize(
    ("column", "answers"),
    [
        (["a"], ("a",)),
        ([["a", "b"]], ("a", "b")),
        ([[{"answer": "a", "answer_id": 1}]], ("a",)),
        ([False], ("no",)),
        ([3], ("3",)),
        (pa.array([0.1], pa.float32()), ("0.1",)),
        (pa.array(["a"]).dictionary_encode(), ("a",)),
    ],
)
def test_answers(write, asked, column, answers):
    content = parquet(image=[b"1"], question=["Q?"], answer=column)
    assert asked(read_input(write("q.parquet", content))) == [("row-1", "Q?", *answers)]


def test_class_labels_and_options(write):
    features = {"label": {"_type": "ClassLabel", "names": ["B", "A"]}, "image": {"_type": "Image"}}
    columns = {"A": ["x", "x"], "B": ["y", "y"], "C": ["nan", "z"], "hint": ["nan", None], "label": [0, -1]}
    (sample,) = read_input(
        write("q.parquet", parquet(features, image=[b"1"] * 2, question=["Q?"] * 2, **columns))
    ).samples
    assert sample.questions == (Question("Q?", ("y",), ("x", "y")), Question("Q?", (), ("x", "y", "z")))


@pytest.mark.parametrize("first", ["image", "image_1"])
def test_numbered_image_columns_are_several_images(write, asked, first):
    content = parquet(**{first: [b"1", b"1"]}, image_2=[b"2", None], question=["P", "Q"])
    dataset = read_input(write("q.parquet", content))
    assert (asked(dataset), dataset.left_out) == ([("row-2", "Q")], {"several images": 1})


def test_a_folder_of_shards(write, asked, tmp_path):
    for shard in (1, 0):
        write(f"data/test-0000{shard}-of-00002.parquet", parquet(image=[b"1"], question=[f"Q{shard}"]))
    write("notes.parquet", parquet(x=[1]))
    for folder in (tmp_path, tmp_path / "data"):
        assert asked(read_input(folder)) == [("row-1", "Q0"), ("row-1", "Q1")]


@pytest.mark.parametrize(
    ("content", "message"),
    [(parquet(image=[b"1"], label=[1]), "no question column"), (parquet(x=[1])[:-9], "cannot be read as Parquet")],
    ids=["columns", "damage"],
)
def test_a_bad_file_is_named(write, content, message):
    with pytest.raises(InputError, match=f"q.parquet.*{message}"):
        read_input(write("q.parquet", content))


def test_images_are_kept_neither_in_memory_nor_under_a_name(write, tmp_path, monkeypatch):
    images = [random.Random(seed).randbytes(40_000) for seed in range(1000)]
    path = write("q.parquet.gz", parquet(image=images, question=["Q?"] * len(images)))
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    tracemalloc.start()
    try:
        samples = read_input(path).samples
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 10**7
    assert [sample.read() for sample in samples] == images
    assert list(scratch.iterdir()) == []


def test_no_room_for_the_images_is_explained(write, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    with pytest.raises(InputError, match="Set TMPDIR"):
        read_input(write("q.parquet", parquet(image=[b"1"], question=["Q?"])))
