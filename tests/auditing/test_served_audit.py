import random

import pytest
import toy_world
from mock_server import MockServer, error

import semlens


def noisy(model, share):
    rng = random.Random(0)
    return lambda image, question: abs((rng.random() < share) - model(image, question))


def test_a_dry_run_counts_the_requests_and_sends_none(coco, tmp_path):
    with MockServer(toy_world.word_spotter) as server:
        options = {"base_url": server.url, "limit": 3, "repair": True}
        counts = semlens.audit(coco, "toy", tmp_path / "run", dry_run=True, **options)
        assert not server.requests
        assert not (tmp_path / "run").exists()
        summary = semlens.audit(coco, "toy", tmp_path / "run", **options)
    assert counts["requests"] == len(server.requests) <= counts["requests_at_most"]
    assert (summary["repeat_noise"], summary["figures"]["repeat_noise"]["total"]) == (0, 48 + 96 // 8)


def test_a_dry_run_bounds_the_screening_of_a_bare_folder(photos, tmp_path):
    with MockServer(toy_world.logical) as server:
        counts = semlens.audit(photos, "toy", tmp_path, base_url=server.url, limit=2, dry_run=True)
        semlens.audit(photos, "toy", tmp_path, base_url=server.url, limit=2)
    assert counts["requests"] <= len(server.requests) <= counts["requests_at_most"]


@pytest.mark.parametrize(("model", "status"), [(toy_world.logical, "pass"), (toy_world.word_spotter, "fail")])
def test_noise_is_measured_and_is_not_reported_as_contradiction(coco, tmp_path, model, status):
    with MockServer(noisy(model, 0.1), logprobs="ignored") as server:
        summary = semlens.audit(coco, "toy", tmp_path, base_url=server.url, concurrency=1, limit=8)
    assert 0.08 < summary["repeat_noise"] < 0.3
    assert summary["verdict"]["status"] == status


def test_a_server_that_dies_midway_loses_no_answer(coco, tmp_path):
    options = {"retries": 0, "limit": 3, "revision": "1"}
    with MockServer(toy_world.word_spotter, die_after=125) as first, pytest.raises(semlens.SemlensError, match="saved"):
        semlens.audit(coco, "toy", tmp_path / "run", base_url=first.url, **options)
    with MockServer(toy_world.word_spotter) as second:
        semlens.audit(coco, "toy", tmp_path / "run", base_url=second.url, **options)
    with MockServer(toy_world.word_spotter) as whole:
        semlens.audit(coco, "toy", tmp_path / "whole", base_url=whole.url, **options)
    assert first.answered + second.answered == whole.answered + 1  # Each load probes the server.
    assert toy_world.read_rows(tmp_path / "run") == toy_world.read_rows(tmp_path / "whole")


def test_a_run_continues_through_small_drift_but_not_with_another_model(coco, tmp_path):
    with MockServer(toy_world.logical) as server:
        semlens.audit(coco, "toy", tmp_path, base_url=server.url, limit=1)
        server.answer = lambda image, question: toy_world.logical(image, question) + 0.02
        assert semlens.audit(coco, "toy", tmp_path, base_url=server.url, limit=2)["images"] == 2
        server.answer = lambda image, question: 1 - toy_world.logical(image, question)
        with pytest.raises(semlens.SemlensError, match="now answers differently"):
            semlens.audit(coco, "toy", tmp_path, base_url=server.url, limit=3)


def test_an_image_that_always_breaks_the_server_is_skipped(coco, tmp_path):
    def model(image, question):
        return error(500) if image.size == (80, 40) and image.getpixel((5, 5))[1] == 1 else 0.9

    with MockServer(model) as server:
        summary = semlens.audit(coco, "toy", tmp_path, base_url=server.url, retries=0, limit=3)
    assert (summary["images"], [item["image"] for item in summary["skipped_images"]]) == (2, ["001.png"])


def test_a_refused_question_does_not_cost_its_image():
    with MockServer(lambda image, question: error(400) if "cat" in question else 0.9) as server:
        view = semlens.load_model("toy", base_url=server.url).look(toy_world.picture([]))
        assert [answer.yes for answer in view.ask(["Is there a cat?", "Is there a dog?"])] == [None, True]


def test_neither_the_key_nor_the_address_reaches_the_run_folder(coco, tmp_path, monkeypatch):
    monkeypatch.setenv("SEMLENS_API_KEY", "sk-made-up-for-this-test")
    with MockServer(toy_world.logical, key="sk-made-up-for-this-test") as server:
        semlens.audit(coco, "toy", tmp_path, base_url=server.url, limit=1)
    stored = b"".join(path.read_bytes() for path in tmp_path.iterdir())
    assert b"made-up" not in stored
    assert b"127.0.0.1" not in stored
