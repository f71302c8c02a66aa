import pickle

import numpy as np
import pyarrow
import pyarrow.parquet
import pytest

from semlens.core import InputError
from semlens.formats import read_input

IMAGES = [
    {"id": 1, "file_name": "a.jpg", "width": 8, "height": 8},
    {"id": 2, "file_name": "sub/b.jpg", "width": 8, "height": 8},
]
CAPTIONS = [
    {"image_id": 1, "caption": " A  cat.\n"},
    {"image_id": "1", "caption": "Tea."},
    {"image_id": 2, "caption": "A dog."},
]
CAT = {"image_id": 1, "category_id": 1, "segmentation": [[1, 1, 6, 1, 6, 6]], "caption": "its own words"}
CATEGORIES = [{"id": 1, "name": "cat"}]
EXPECTED = {"a.jpg": ("A cat.", "Tea."), "sub/b.jpg": ("A dog.",)}


def said(dataset):
    return {sample.name: sample.captions for sample in dataset.samples}


@pytest.mark.parametrize(
    ("kind", "rest"),
    [
        ("COCO captions", {"annotations": CAPTIONS}),
        ("COCO captions", {"annotations": CAPTIONS, "categories": CATEGORIES}),
        ("COCO", {"annotations": [*CAPTIONS, CAT], "categories": CATEGORIES}),
        ("COCO", {"annotations": [CAT], "captions": CAPTIONS, "categories": CATEGORIES}),
    ],
)
def test_coco_captions_alone_or_with_objects(write, kind, rest):
    dataset = read_input(write("x.json", {"images": IMAGES, **rest}))
    assert (dataset.kind, said(dataset)) == (kind, EXPECTED)
    assert (dataset.samples[0].scene is not None) == (kind == "COCO")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("x.csv", "image,caption\na.jpg,A cat.\nsub/b.jpg,A dog.\na.jpg,Tea.\na.jpg,Tea."),
        ("x.tsv", "file_name\tcaption_0\tcaption_1\na.jpg\tA cat.\tTea.\nsub\\b.jpg\tA dog.\t"),
        ("x.csv", "image;Sentences\na.jpg;['A cat.', 'Tea.']\nsub/b.jpg;A dog."),
        ("metadata.jsonl", [{"file_name": name, "text": list(texts)} for name, texts in EXPECTED.items()]),
        ("x.json.gz", {"data": [{"image": name, "captions": texts} for name, texts in EXPECTED.items()]}),
        ("karpathy.json", {"dataset": "coco", "images": [
            {"filepath": "", "filename": "a.jpg", "sentences": [{"tokens": ["a"], "raw": "A cat."}, {"raw": "Tea."}]},
            {"filepath": "sub", "filename": "b.jpg", "sentences": [{"raw": "A dog."}]},
        ]}),
    ],
)  # fmt: skip
def test_tables_of_captions(write, name, content):
    dataset = read_input(write(name, content))
    assert (dataset.kind, said(dataset)) == ("captions", EXPECTED)
    assert not any(sample.questions for sample in dataset.samples)


@pytest.mark.parametrize(
    "cells",
    [
        {"text": "Any cats?"},
        {"text": "Describe the image."},
        {"text": "A cat.", "label": "yes"},
        {"text": "A cat.", "question_id": 1},
        {"prompt": "A cat."},
    ],
)
def test_text_that_asks_stays_a_question(write, cells):
    (sample,) = read_input(write("x.jsonl", [{"image": "a.jpg", **cells}])).samples
    assert (len(sample.questions), sample.captions) == (1, ())


def test_questions_keep_a_caption_column_and_outlast_a_bad_one(write):
    rows = [{"image": "a.jpg", "question": "Why?", "caption": caption} for caption in ("A cat.", {"x": 1})]
    dataset = read_input(write("x.jsonl", rows))
    assert (dataset.kind, said(dataset), len(dataset.samples[0].questions)) == ("JSON Lines", {"a.jpg": ("A cat.",)}, 2)
    assert dataset.left_out == {"captions that cannot be read": 1}


def test_a_folder_only_gains_captions(write, tmp_path):
    for name in ("0.png", "yolo.jpg", "twin.jpg", "twin.png", "bad.jpg"):
        write(name)
    before = read_input(tmp_path)
    write("sub/metadata.csv", "file_name,text\nb.jpg,A dog.\ngone.jpg,A ghost.")
    write("metadata.jsonl", [{"file_name": "0.png", "label": 3}])
    write("a.txt", "\ufeffA cat.\r\n\r\nTea.\r\n")
    write("yolo.txt", "0 0.5 0.5 0.1 0.1\nCar 0.00 0 -1.57 599.41 156.40")
    write("twin.txt", "One of the two.")
    write("bad.txt", b"caf\xe9")
    after = read_input(tmp_path)
    assert (after.kind, list(said(after))) == (before.kind, list(said(before)))
    assert {name: captions for name, captions in said(after).items() if captions} == EXPECTED
    assert after.left_out == {"caption files that cannot be read": 1}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("x.csv", "image,caption\na.jpg," + "x " * 2001, "line 2: .* over the limit"),
        ("x.csv", "image,caption\na.jpg,", "no caption about one image"),
        (
            "x.json",
            {"images": IMAGES, "annotations": [{"image_id": 1, "caption": "x" * 4001}]},
            r"annotations\[0\].*limit",
        ),
        ("x.json", {"images": IMAGES, "annotations": [{"image_id": 1, "caption": 3}]}, r"annotations\[0\].caption"),
        ("x.json", {"images": IMAGES, "annotations": [{"image_id": 9, "caption": "x"}]}, "no caption's image_id"),
        ("x.json", {"images": IMAGES * 2, "annotations": CAPTIONS}, "same id"),
    ],
)
def test_bad_captions_are_named_with_their_place(write, name, content, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read_input(write(name, content))


def test_embedded_images_and_masks_travel_to_workers(write, tmp_path):
    table = pyarrow.table({"image": [{"bytes": b"one", "path": None}], "caption": [["A cat.", "Tea."]]})
    (tmp_path / "shards").mkdir()
    pyarrow.parquet.write_table(table, tmp_path / "shards/x.parquet")
    dataset = read_input(tmp_path / "shards")
    (sample,) = pickle.loads(pickle.dumps(dataset.samples))
    assert (dataset.kind, sample.read(), sample.captions) == ("captions", b"one", ("A cat.", "Tea."))

    sample = read_input(write("x.json", {"images": IMAGES, "annotations": [CAT], "categories": CATEGORIES})).samples[0]
    copy = pickle.loads(pickle.dumps(sample))
    mask = np.asarray(copy.scene.entities[0].mask)
    assert copy == sample and mask.any() and (mask == np.asarray(sample.scene.entities[0].mask)).all()


def test_an_object_from_file_names_to_captions(tmp_path):
    for name in ("a.jpg", "b.jpg", "c.jpg"):
        (tmp_path / name).touch()
    (tmp_path / "said.json").write_text('{"a.jpg": ["A cat.", "Tea."], "b.jpg": "A dog.", "c.jpg": []}')
    assert said(read_input(tmp_path / "said.json")) == {"a.jpg": ("A cat.", "Tea."), "b.jpg": ("A dog.",)}
