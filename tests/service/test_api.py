import base64
import io
import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageOps
from toy_world import logical, picture, understand, word_spotter

import semlens
from semlens.core import Entity, Scene
from semlens.probes import KINDS

DOG = {"name": "dog", "box": [0, 0, 10, 40]}


def opened(uri):
    return Image.open(io.BytesIO(base64.b64decode(uri.partition(",")[2])))


def park():
    """A brown dog on the left and a red car on the right, with their labels."""
    image = Image.new("RGB", (320, 240), (90, 140, 80))
    image.paste((120, 80, 40), (30, 130, 100, 200))
    image.paste((200, 30, 30), (200, 40, 300, 100))
    return image, {
        "objects": [
            {"name": "dog", "polygons": [[30, 130, 100, 130, 100, 200, 30, 200]], "attributes": ["brown"]},
            {"name": "car", "polygons": [[200, 40, 300, 40, 300, 100, 200, 100]], "attributes": ["red"]},
        ],
        "relations": [{"subject": 0, "predicate": "to the left of", "object": 1}],
        "absent": ["elephant", "pizza", "zebra"],
        "captions": ["A brown dog is sitting near a red car.", "A brown dog sits on the grass next to a red car."],
        "questions": [
            {"question": "Is the dog brown?", "answer": "yes"},
            {"question": "Is the car blue?", "answer": "no"},
            {"question": "What color is the car?", "answer": "red", "options": ["red", "green", "blue"]},
        ],
    }


def test_ask_gives_what_the_function_gives(spotter, dog):
    questions = ["Is there a dog and no cat?", "Is there no dog?", "What is this?"]
    expected = semlens.ask(picture(["dog"]), questions, word_spotter)
    assert spotter.post("/ask", json={"image": dog, "question": questions}).json() == expected
    assert spotter.post("/ask", json={"image": dog, "question": questions[1]}).json() == expected[1]
    assert [result["answer"] for result in expected] == ["yes", "no", None]


def test_rewrite_gives_what_the_function_gives(spotter):
    for options in ({}, {"truth": False, "seed": 3}):
        result = spotter.post("/rewrite", json={"sentence": "There are exactly two dogs.", **options}).json()
        assert result["rewrites"] == semlens.rewrite("There are exactly two dogs.", **options) != []


def test_a_form_says_the_same_as_json(spotter, dog):
    files = {"image": ("../../dog.png", base64.b64decode(dog.partition(",")[2]))}
    body = {"objects": [DOG], "absent": ["cat", "pizza"], "probes": ["logic"], "seed": 4}
    form = {"objects": json.dumps([DOG]), "absent": ["cat", "pizza"], "probes": "logic", "seed": "4"}
    uploaded = spotter.post("/augment", data=form, files=files).json()
    assert uploaded["rows"]
    assert uploaded == spotter.post("/augment", json={"image": dog, **body}).json()
    assert uploaded != spotter.post("/augment", json={"image": dog, **body, "seed": 5}).json()
    assert spotter.post("/ask", data={"question": "Is there no dog?"}, files=files).json()["answer"] == "no"


def test_only_what_the_request_rules_out_is_labelled_absent(spotter, dog):
    def rows(**labels):
        return spotter.post("/augment", json={"image": dog, "objects": [DOG], "probes": ["logic"], **labels}).json()[
            "rows"
        ]

    assert all(row["answer"] == "yes" for row in rows())
    made = rows(absent=["elephant", "pizza"], questions_per_image=12)
    assert 4 < len(made) <= 12
    assert all(understand(row["question"], {"dog"}) == (row["answer"] == "yes") for row in made)
    assert {"dog", "elephant", "pizza"} == set(re.findall(r"\b(?:an?|no) (\w+)", " ".join(r["question"] for r in made)))
    assert {row["answer"] for row in rows(complete=True)} == {"yes", "no"}


def test_every_kind_is_made_and_each_row_has_its_image(spotter, uri):
    image, labels = park()
    result = spotter.post("/augment", json={"image": uri(image), **labels}).json()
    assert {row["probe"] for row in result["rows"]} == set(KINDS)
    assert {row["file_name"] for row in result["rows"]} == set(result["images"])
    edits = {row["edit"]: opened(result["images"][row["file_name"]]).tobytes() for row in result["rows"]}
    assert edits[None] == image.tobytes()
    assert edits["mirrored"] == ImageOps.mirror(image).tobytes()
    assert len(set(edits.values())) == len(edits) > 2


def test_boxes_are_those_of_the_upright_photo(spotter, uri):
    exif = Image.Exif()
    exif[274] = 6
    body = {"image": uri(Image.new("RGB", (200, 100)), "jpeg", exif=exif), "probes": ["mirror"]}
    result = spotter.post("/augment", json=body | {"objects": [{"name": "dog", "box": [0, 100, 30, 200]}]}).json()
    assert {opened(image).size for image in result["images"].values()} == {(100, 200)}
    assert {row["answer"] for row in result["rows"] if "left" in row["question"] and not row["edit"]} == {"yes"}


def test_an_image_without_objects_goes_to_the_servers_detector(start, dog, monkeypatch):
    scene = Scene((Entity("dog", xyxy=(0, 0, 10, 40)),), (), 80, 40, frozenset(["dog", "pizza"]), upright=True)
    monkeypatch.setattr("semlens.models.detector.load_detector", lambda *_: None)
    monkeypatch.setattr("semlens.service.augmenting.detected_scene", lambda photo, tools: scene)
    client = start(detector="some/detector")
    result = client.post("/augment", json={"image": dog, "probes": ["logic"]}).json()
    assert result["detected"]
    assert {("Is there a dog?", "yes"), ("Is there a pizza?", "no")} <= {
        (r["question"], r["answer"]) for r in result["rows"]
    }
    assert not client.post("/augment", json={"image": dog, "objects": [DOG]}).json()["detected"]


def test_examine_builds_probes_round_the_question(spotter, uri):
    body = {"image": uri(picture(["dog", "clock"])), "question": "Is there a dog and no cat?"}
    result = spotter.post("/examine", json=body).json()
    checks = result["checks"]
    assert [check["contradicts"] is True for check in checks] == sorted(
        (c["contradicts"] is True for c in checks), reverse=True
    )
    assert checks[0]["contradicts"] and checks[0]["yours"]
    logic = [check for check in checks if check["probe"] == "logic"]
    assert {body["question"], semlens.negate(body["question"])} <= {check["question"] for check in logic}
    for check in logic:
        truth = "yes" if understand(check["question"], {"dog", "clock"}) else "no"
        assert (check["implied"], check["repaired"], check["contradicts"]) == (truth, truth, check["answer"] != truth)
    assert any(check["edit"] == "mirrored" and check["parts"][0]["edit"] is None for check in checks)


def test_examine_needs_no_question_and_clears_a_logical_model(start, dog):
    checks = start(logical).post("/examine", json={"image": dog, "probes": ["logic"]}).json()["checks"]
    assert len(checks) > 20
    assert {(check["contradicts"], check["yours"]) for check in checks} == {(False, False)}


def test_without_a_model_the_rest_says_what_is_missing(start, dog):
    client = start()
    assert client.post("/rewrite", json={"sentence": "The gates are open."}).json()["rewrites"]
    assert client.post("/augment", json={"image": dog, "objects": [DOG], "absent": ["pizza"]}).json()["rows"]
    assert client.get("/v1/models").json()["data"] == []
    question, chat = {"image": dog, "question": "Is it?"}, {"model": "m", "messages": [{"role": "user"}]}
    for path, body in (("/ask", question), ("/examine", question), ("/v1/chat/completions", chat)):
        response = client.post(path, json=body)
        assert response.status_code == 409
        assert "--model" in response.json()["error"]["message"]


def test_the_schema_is_whole_and_its_examples_work(spotter):
    text = spotter.get("/openapi.json").text
    api = json.loads(text)
    schemas = api["components"]["schemas"]
    assert set(re.findall(r'"#/components/schemas/([^"]+)"', text)) == set(schemas)
    posts = {path: methods["post"] for path, methods in api["paths"].items() if "post" in methods}
    assert set(posts) == {"/augment", "/ask", "/rewrite", "/examine", "/v1/chat/completions"}
    for path, operation in posts.items():
        name = operation["requestBody"]["content"]["application/json"]["schema"]["$ref"].rpartition("/")[2]
        assert spotter.post(path, json=schemas[name]["examples"][0]).status_code == 200
        assert operation["responses"]["200"]["content"]["application/json"]["schema"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"objects": []}, "--detector"),
        ({"objects": [{"name": "dog"}]}, "objects.0: give a box"),
        ({"objects": [{"name": "dog", "box": [30, 0, 10, 40]}]}, "left, top, right, bottom"),
        ({"objects": [{"name": "dog", "box": [0, 0, 0.5, 0.5]}]}, "in pixels"),
        ({"objects": [{"name": "dog", "polygons": [[0, 0, 1e9, 0, 5, 5]]}]}, "80 x 40"),
        ({"objects": [{"name": "dog", "polygons": [[0, 0, 9, 0, 5, 5, 1]]}]}, "odd count"),
        ({"objects": [{"name": "dog", "polygons": [[0, 0, 80, 40] * 99]}]}, "Simplify"),
        ({"objects": [DOG] * 201}, "objects: list should have at most 200"),
        ({"absent": ["Dogs"]}, "also among the objects"),
        ({"relations": [{"subject": 0, "predicate": "on", "object": 1}]}, "relations.0"),
        ({"questions": [{"question": "Which?", "answer": "c", "options": ["a", "b"]}]}, "not among the options"),
        ({"captions": ["a" * 1001]}, "captions.0: string should have at most 1000"),
        ({"captions": ["A dog."] * 101}, "at most 100"),
        ({"captions": ["\ud800"]}, "captions.0"),
        ({"probes": ["magic"]}, "no kind 'magic'"),
        ({"probes": ["captions"]}, "captions needs"),
        ({"questions_per_image": 401}, "questions_per_image: input should be less than or equal to 400"),
        ({"image": "data:image/png;base64,@@"}, "not base64"),
        ({"image": "data:image/png;base64,AAAA"}, "image: it is damaged"),
    ],
)
def test_bad_input_is_named(spotter, dog, change, cause):
    body = json.dumps({"image": dog, "objects": [DOG], **change})
    response = spotter.post("/augment", content=body, headers={"Content-Type": "application/json"})
    assert response.status_code == 422
    assert cause in response.json()["error"]["message"]


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        (b"{", "application/json"),
        (b"[]", "application/json"),
        (b"[" * 100_000, "application/json"),
        (b"\xff\xfe\x00", "application/json"),
        (b"", "application/json"),
        (b"\xff", "text/plain"),
        (b"junk", "multipart/form-data"),
        (b"junk", "multipart/form-data; boundary=x"),
    ],
    ids=range(8),
)
def test_an_unreadable_body_is_the_clients_fault(spotter, content, kind):
    for path in ("/ask", "/v1/chat/completions"):
        response = spotter.post(path, content=content, headers={"Content-Type": kind})
        assert (response.status_code, response.json()["error"]["code"]) == (400, "unreadable_body")


def test_a_truncated_image_is_the_clients_fault(spotter, uri):
    image = uri(Image.effect_noise((64, 64), 50))[:1022]
    response = spotter.post("/ask", json={"image": image, "question": "Is it?"})
    assert (response.status_code, response.json()["error"]["param"]) == (422, "image")


WORDS = st.sampled_from(
    [*re.findall(r"\S+", "a the is there no dog dogs car and or not left two red ? . , é A. {0}"), "\n", "\0"]
)
TEXTS = st.lists(WORDS, max_size=7).map(" ".join)
CORNERS = st.lists(st.tuples(st.floats(0, 80), st.floats(0, 40)), min_size=3, max_size=4)
OBJECTS = st.fixed_dictionaries(
    {"name": WORDS | TEXTS, "polygons": CORNERS.map(lambda corners: [[x for corner in corners for x in corner]])},
    optional={"attributes": st.lists(WORDS, max_size=2), "crowd": st.booleans(), "depth": st.floats(0.1, 9)},
)
LABELS = st.fixed_dictionaries(
    {"questions_per_image": st.integers(2, 60)},
    optional={
        "objects": st.lists(OBJECTS, max_size=3),
        "captions": st.lists(TEXTS, max_size=2),
        "absent": st.lists(WORDS, max_size=2),
        "questions": st.lists(st.fixed_dictionaries({"question": TEXTS, "answer": WORDS | st.just("yes")}), max_size=2),
    },
)


@settings(max_examples=25)
@given(LABELS, TEXTS)
def test_no_labels_or_question_break_the_server(spotter, dog, labels, question):
    assert spotter.post("/augment", json={"image": dog, **labels}).status_code in (200, 422)
    body = {"image": dog, "question": question, "questions_per_image": labels["questions_per_image"]}
    assert spotter.post("/examine", json=body).status_code in (200, 422)
