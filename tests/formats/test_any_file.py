"""Whatever a file holds, a reader gives a result or a `SemlensError`."""

import gzip
import io
import json
import re
import time
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import toy_videos
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from semlens.core import InputError, SemlensError
from semlens.formats import read_input, read_vocabulary
from semlens.formats.atomic import read_atomic
from semlens.formats.atoms import read_atoms
from semlens.formats.batches import read_batch, read_image_lists, read_told
from semlens.formats.candidates import read_candidates, read_references
from semlens.formats.caption_ratings import read_judgements
from semlens.formats.captions import sidecar_captions
from semlens.formats.depth_maps import read_depth_map
from semlens.formats.locating import UNPLACED
from semlens.formats.scenes import read_scenes
from semlens.formats.stacks import read_stack
from semlens.formats.triples import read_triples
from semlens.formats.v2c import read_v2c
from semlens.formats.video import read_clip

quick = settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])


def inputs(path):
    return read_input(path, UNPLACED).samples


def triples(path):
    return list(read_triples(path))


def saved(save):
    save(file := io.BytesIO())
    return file.getvalue()


def parquet(columns, schema_note="{}"):
    table = pa.table(columns).replace_schema_metadata({"huggingface": schema_note})
    return saved(lambda file: pq.write_table(table, file, compression="none"))


ASKED = {"id": 1, "image": "a.jpg", "question": "Which?", "options": ["x", "y"], "answer": "x", "caption": "A dog."}
IMAGES = [{"id": 1, "file_name": "a.jpg", "width": 8, "height": 4}]
THING = {"image_id": 1, "category_id": 1, "bbox": [1, 1, 2, 2], "segmentation": [[0, 0, 1, 1, 2, 0]]}
BLOCK = {"shape": "cube", "size": "large", "color": "Red", "material": "metal", "pixel_coords": [9, 9, 9]}
GRAPH = {"width": 8, "height": 4, "objects": {"7": dict.fromkeys("xywh", 1) | {"name": "dog", "attributes": ["Red "]}}}
IDS = {"question_id": 1, "image_id": 1}
TEXTS = {
    "questions.csv": (inputs, "index,image,question,A,B,answer\n1,a.jpg,Which?,x,y,B\n"),
    "captions.tsv": (inputs, "image\tcaption\na.jpg\tA dog.\n"),
    "questions.json": (inputs, [ASKED]),
    "llava.json": (inputs, [{"image": "a.jpg", "conversations": [{"from": "human", "value": "Red?"}]}]),
    "coco.json": (inputs, {"images": IMAGES, "annotations": [THING], "categories": [{"id": 1, "name": "dog"}]}),
    "coco_captions.json": (inputs, {"images": IMAGES, "annotations": [{"image_id": 1, "caption": "A dog."}]}),
    "gqa.json": (inputs, {"1": GRAPH}),
    "gqa_questions.json": (inputs, {"1": {"imageId": "1", "question": "Red?", "answer": "no"}}),
    "clevr.json": (inputs, [{"image_filename": "a.png", "objects": [BLOCK]}]),
    "vqa.json": (inputs, {"questions": [IDS | {"question": "Red?"}], "annotations": [IDS | {"answers": ["no"]}]}),
    "scene.json": (lambda path: read_scenes(path.read_text(), path), {"objects": [BLOCK]}),
    "names.csv": (read_vocabulary, "id,name\n1,valve\n2,pipe\n"),
    "a.txt": (sidecar_captions, "A dog.\nA cat.\n"),
    "batch.json": (read_batch, ASKED),
    "told.json": (lambda path: read_told(path, True), {"image": "a.jpg", "caption": "A dog."}),
    "lists.json": (lambda path: read_image_lists(path, "images"), {"images": ["a.jpg"]}),
    "scored.json": (read_candidates, {"id": 1, "candidate": "A dog.", "references": ["Dogs."]}),
    "references.csv": (lambda path: read_references([path]), "id,caption\n1,A dog.\n"),
    "rated.csv": (lambda path: read_judgements(path, []), "candidate,references,rating\nA dog.,Dogs.,3.5\n"),
    "atoms.tsv": (lambda path: read_atoms(path, "Knows", 2), "a\tb\t0.5\nb\tc\t1\n"),
    "triples.csv": (triples, "head,relation,tail,weight\ndog,IsA,pet,2\n"),
    "triples.json": (triples, {"head": "dog", "relation": "IsA", "tail": "pet", "weight": 2}),
    "dump.tsv": (triples, '/a/[x]\t/r/IsA\t/c/en/dog\t/c/en/pet\t{"weight": 2.0}\n'),
    "atomic.csv": (read_atomic, 'event,xIntent\nPersonX naps,"[""to rest""]"\n'),
    "v2c.json": (read_v2c, {"video": "v", "caption": "a man eats", "intention": ["to eat"]}),
}
TRIPLE = {"head": ["dog"], "relation": ["IsA"], "tail": ["pet"]}
BINARY = {
    "q.parquet": (inputs, parquet({name: [value] for name, value in ASKED.items()})),
    "t.parquet": (triples, parquet(TRIPLE)),
    "s.npy": (lambda path: read_stack(path, (1, 2, 2)), saved(lambda file: np.save(file, np.ones((2, 2, 2), "u1")))),
    "s.idx": (lambda path: read_stack(path, (1, 2, 2)), b"\0\0\x08\x03" + b"\0\0\0\x02" * 3 + bytes(8)),
    "d.npy": (read_depth_map, saved(lambda file: np.save(file, np.ones((2, 2))))),
    "q.csv": (inputs, gzip.compress(b"image,question\na.jpg,Red?\n", mtime=0)),
}
DEEP = "[" * 3000 + "]" * 3000
ODD = [
    DEEP, f'"{DEEP}"', '{"text":' * 3000 + "1" + "}" * 3000, "1e999", "9" * 5000, "NaN", "null", "true", "-1", "[]",
    "{}", '""', "[null]", '"\\ud800"', '"a\\u0000"', '"http://host.invalid/a.jpg"', '{"bytes": 1}', '"', "\n", "\0", "",
]  # fmt: skip
VALUE = re.compile(r'"[^"]*"|[\w.?]+')


def sample(name):
    read, content = TEXTS[name]
    return read, content if isinstance(content, str) else json.dumps(content)


@pytest.mark.parametrize("name", TEXTS)
@quick
@given(st.data())
def test_any_value_in_any_place(write, name, data):
    read, text = sample(name)
    assert read(write(name, text))
    start, end = data.draw(st.sampled_from([found.span() for found in VALUE.finditer(text)]))
    with suppress(SemlensError):
        read(write(name, text[:start] + data.draw(st.sampled_from(ODD)) + text[end:]))


@pytest.mark.parametrize("name", BINARY)
@quick
@given(st.integers(0, 10**6), st.binary(max_size=2))
def test_any_bytes_in_any_place(write, name, place, other):
    read, data = BINARY[name]
    assert len(read(write(name, data)))
    with suppress(SemlensError):
        read(write(name, data[: place % len(data)] + other + data[place % len(data) + 1 :]))


@pytest.mark.parametrize("name", ["v.mp4", "v.avi"])
def test_a_damaged_video(tmp_path, name):
    data, rng = toy_videos.write(tmp_path / name, [toy_videos.shade(9)] * 3).read_bytes(), np.random.default_rng(0)
    for place in rng.integers(len(data), size=30):
        (tmp_path / name).write_bytes(data[:place] + rng.bytes(2) + data[place + 2 :])
        with suppress(SemlensError):
            assert read_clip(tmp_path / name, 2).frames


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("questions.json", '"a.jpg"', DEEP, "record 1: lists are nested too deeply"),
        ("captions.tsv", "A dog.", DEEP, "line 2: lists are nested too deeply"),
        ("lists.json", "a.jpg", "http://host.invalid/a.jpg", "line 1: the image .* is a URL"),
        ("triples.json", '"dog"', '"\\ud800"', "line 1: the text holds half a character"),
        ("triples.json", '"dog"', '["dog"]', "line 1: .* is not text"),
        ("coco.json", '"bbox"', '\n\n"area": NaN, "bbox"', 'invalid character in line 3, near \'"area": NaN'),
        ("atoms.tsv", "0.5", "1" * 50_000 + "x", "line 1: the value is '111"),
    ],
    ids=range(7),
)
def test_a_fault_is_soon_named_with_its_place(write, name, old, new, message):
    (read, text), started = sample(name), time.process_time()
    with pytest.raises(InputError, match=message):
        read(write(name, text.replace(old, new)))
    assert time.process_time() - started < 5


@pytest.mark.parametrize(
    ("read", "name", "data"),
    [
        (triples, "t.parquet", parquet(TRIPLE | {"head": pa.array([2**30], pa.date32())})),
        (BINARY["s.npy"][0], "s.npy", BINARY["s.npy"][1].replace(b"}", b"(")),
    ],
    ids=["date", "header"],
)
def test_a_library_s_own_errors_are_explained(write, read, name, data):
    with pytest.raises(InputError, match=name):
        read(write(name, data))


@pytest.mark.parametrize("feature", [[], {"_type": "ClassLabel", "names": 5}])
def test_a_parquet_note_that_makes_no_sense_is_passed_over(write, feature):
    note = json.dumps({"info": {"features": {"answer": feature}}})
    [found] = inputs(write("q.parquet", parquet({"image": ["a.jpg"], "question": ["How many?"], "answer": [2]}, note)))
    assert found.questions[0].answers == ("2",)


@pytest.mark.parametrize("name", ["gqa.json", "clevr.json"])
def test_attributes_have_one_spelling(write, name):
    assert "red" in inputs(write(name, sample(name)[1]))[0].scene.entities[0].attributes


def test_triples_and_atomic_as_people_save_them(write):
    assert triples(write("t.parquet.gz", parquet(TRIPLE))) == triples(write("t.txt", "```\ndog,IsA,pet\n```\n"))
    assert read_atomic(write("a.csv", "X Intent;Event\nto rest;Ann naps\n"))["intention"] == {"Ann naps": ["to rest"]}
