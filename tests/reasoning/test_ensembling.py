import base64
import json
import random
import re

import pytest
import toy_world
from fastapi.testclient import TestClient
from mock_server import MockServer

import semlens
from semlens.models import Answer, ModelInfo, OpenQuestion, Unfinished
from semlens.reasoning.mixing import converse
from semlens.reasoning.versions import versions

PICTURE = toy_world.picture(["dog", "skis"])
RIDING = "Is it true that there is a man riding a horse?"


class Scripted:
    info, engine = ModelInfo("scripted", "1", "{question}"), "test"

    def __init__(self, answer):
        self.answer, self.calls = answer, []

    def look(self, image):
        return self

    def ask(self, questions):
        self.calls.append(list(questions))
        return [Answer(self.answer(question)) for question in questions]


def truth(image, question):
    """The toy world's reader, taught the wordings of the rewrites."""
    text = re.sub(r", with (no \w+) anywhere", r", and \1", question).replace(" false ", " true ")
    return toy_world.understand(re.sub("at least one|some", "a", text), toy_world.seen(image)) != ("false" in question)


def rules(question):
    return {version.question: version.rule for version in versions(question)}


def test_a_question_is_also_asked_as_its_statement_and_that_statements_rewrites():
    assert rules("Is there a man riding a horse?") == {RIDING: converse("equivalent"), **rules(RIDING)}
    assert rules(RIDING)["Is it true that there is no man riding a horse?"] == converse("opposite")
    assert rules(RIDING)["Is it true that the horse is riding the man?"] == converse("contrary")


def test_a_denied_statement_takes_its_versions_the_other_way():
    denied = rules(RIDING.replace("true", "false"))
    assert denied[RIDING] == converse("opposite")
    assert denied["Is it true that the horse is riding the man?"] == converse("contrary", denied=True)


@pytest.mark.parametrize(
    ("question", "negation"),
    [
        ("Is there no dog?", "Is there a dog?"),
        ("Is it false that it is red or is it blue?", "Is it true that it is red and it is not blue?"),
        ("Is it true that the dog is wet?", "Is it false that the dog is wet?"),
        ("Is it true that there is a dog and there is no cat?", "Is it true that there is no dog or there is a cat?"),
    ],
)
def test_a_question_with_no_two_way_rewrite_is_negated(question, negation):
    assert {text: rule for text, rule in rules(question).items() if rule.only is None} == {
        negation: converse("opposite")
    }


@pytest.mark.parametrize(
    "question",
    ["Dog?", "", "これは犬ですか", "Is it " + "very " * 900 + "red?"],
)
def test_a_question_with_no_versions_keeps_the_models_answer(question):
    model = Scripted(lambda text: 0.7)
    assert semlens.ensemble(model).look(PICTURE).ask([question]) == [Answer(0.7)]
    assert model.calls == [[question]]


def test_unanswered_versions_change_nothing_and_an_unanswered_question_stays_so():
    assert semlens.ensemble(Scripted({RIDING: 0.7}.get))(PICTURE, RIDING) == 0.7
    assert semlens.ensemble(Scripted(lambda text: None if text == RIDING else 0.9))(PICTURE, RIDING) is None


def test_each_distinct_question_is_asked_once_and_in_one_call():
    view = semlens.ensemble(model := Scripted(lambda text: 0.7)).look(PICTURE)
    first = view.ask([RIDING, "Is there a man riding a horse?", RIDING])
    assert view.ask([RIDING]) == [first[0]] == [first[2]]
    assert model.calls == [[RIDING, *rules(RIDING), "Is there a man riding a horse?"]]


def test_open_and_multiple_choice_questions_pass_through():
    view = semlens.ensemble(lambda image, text: text).look(PICTURE)
    questions = [OpenQuestion("What is this?"), OpenQuestion("Is it a dog?", ("x", "y"))]
    assert view.reply(questions) == list(map(str, questions))


def test_a_model_that_stops_partway_reports_the_questions_that_are_settled():
    def stop(question):
        raise Unfinished("It stopped.", {0: Answer(0.25), 1: Answer(0.25), 2: Answer(0.25)})

    with pytest.raises(Unfinished) as caught:
        semlens.ensemble(Scripted(stop)).look(PICTURE).ask(["Is there no dog?", RIDING])
    assert list(caught.value.finished) == [0]


@pytest.mark.parametrize("weight", [-0.1, 1.5, float("nan"), "half", None])
def test_a_bad_weight_is_refused_before_the_model_loads(weight):
    with pytest.raises(semlens.SemlensError, match="from 0 to 1"):
        semlens.ensemble("no/such-model", weight)


def test_independent_errors_are_outvoted():
    rng = random.Random(0)

    def noisy(image, question):
        return min(max(rng.gauss(0.7 if truth(image, question) else 0.3, 0.25), 0), 1)

    questions = [f"Is there {thing}?" for thing in ("a dog", "a cat", "an umbrella", "any broccoli", "a clock")]
    model, before, after = semlens.ensemble(noisy), [], []
    for _ in range(100):
        image = toy_world.picture(rng.sample(toy_world.THINGS, 4))
        for question, answer in zip(questions, model.look(image).ask(questions), strict=True):
            before.append((answer.original > 0.5) == truth(image, question))
            after.append(answer.yes == truth(image, question))
    assert sum(after) / len(after) > sum(before) / len(before) + 0.05


def test_an_audit_of_a_consistent_and_certain_model_is_unchanged(coco, tmp_path):
    semlens.audit(coco, truth, tmp_path / "plain", limit=2)
    summary = semlens.audit(coco, truth, tmp_path / "mixed", limit=2, ensemble=True)
    assert summary["model"]["name"] == "ensemble(truth)"
    assert toy_world.read_rows(tmp_path / "mixed") == toy_world.read_rows(tmp_path / "plain")


def test_a_run_folder_holds_one_of_a_model_and_its_ensembles(coco, tmp_path):
    model = toy_world.word_spotter
    semlens.audit(coco, model, tmp_path, limit=1, ensemble=True)
    assert semlens.audit(coco, semlens.ensemble(model), tmp_path, limit=2, ensemble=True)["images"] == 2
    for other in (model, semlens.ensemble(model, 0.75)):
        with pytest.raises(semlens.SemlensError, match="another run: its model name"):
            semlens.audit(coco, other, tmp_path, limit=2)


def test_workers_give_the_rows_of_one_process(coco, tmp_path):
    for workers in (1, 2):
        semlens.audit(coco, toy_world.word_spotter, tmp_path / str(workers), limit=2, ensemble=True, workers=workers)
    assert toy_world.read_rows(tmp_path / "1") == toy_world.read_rows(tmp_path / "2")


def test_a_dry_run_counts_the_requests_for_versions(coco, photos, tmp_path):
    options = {"limit": 1, "questions_per_image": 8}
    with MockServer(toy_world.word_spotter) as server:
        served = options | {"base_url": server.url, "ensemble": True}
        counts = semlens.audit(coco, "toy", tmp_path / "labelled", dry_run=True, **served)
        semlens.audit(coco, "toy", tmp_path / "labelled", **served)
        assert counts["requests"] == len(server.requests) > 3 * 8
        bare = semlens.audit(photos, "toy", tmp_path / "bare", dry_run=True, **served)
        semlens.audit(photos, "toy", tmp_path / "bare", **served)
        assert len(server.requests) - counts["requests"] <= bare["requests_at_most"]
        model = semlens.ensemble("toy", base_url=server.url)
    assert semlens.audit(coco, model, tmp_path / "loaded", dry_run=True, **options) == counts
    with pytest.raises(semlens.SemlensError, match="cannot count"):
        semlens.audit(coco, semlens.consistent(model), tmp_path / "loaded", dry_run=True)


def test_the_views_memory_hides_no_noise_of_a_server(coco, tmp_path):
    rng = random.Random(0)
    model = Scripted(lambda text: rng.random())
    model.info = ModelInfo("noisy", "unknown", "{question}", pinned=False, served=True)
    for limit in (1, 2):  # The second call first checks that the model is still the same.
        assert semlens.audit(coco, model, tmp_path, limit=limit, ensemble=True)["repeat_noise"] > 0.2


def test_ask_explains_each_parts_versions(tmp_path):
    said = {"Is there any broccoli?": 0.6, "Is it true that there is some broccoli?": 0.2}
    model = Scripted(lambda text: said.get(text, 0.1))
    PICTURE.save(tmp_path / "a.png")
    (batch := tmp_path / "b.jsonl").write_text(json.dumps({"image": "a.png", "question": "Is there no broccoli?"}))
    (result,) = semlens.ask_batch(batch, model, ensemble=True)
    assert result["probability"] == pytest.approx(0.6)
    assert [version["vote"] for version in result["parts"][0]["versions"]] == [0.2, None]
    assert result["explanation"].splitlines()[:4] == [
        "Q1: Is there any broccoli? no (0.40)",
        "  As asked: yes (0.60)",
        "  statement: Is it true that there is some broccoli? no (0.20), counts as 0.20",
        "  negation: Is it true that there is no broccoli? no (0.10), says nothing",
    ]


def test_a_served_ensemble_answers_and_explains(photos):
    model, photo = semlens.ensemble(toy_world.word_spotter), photos / "000.png"
    with TestClient(semlens.create_app(model), base_url="http://localhost") as client:
        body = {"image": f"data:image/png;base64,{base64.b64encode(photo.read_bytes()).decode()}", "question": RIDING}
        result = client.post("/ask", json=body).json()
    assert result["probability"] == model(photo, RIDING) != 0.2
    assert "negation: Is it true that there is no man riding a horse?" in result["explanation"]
