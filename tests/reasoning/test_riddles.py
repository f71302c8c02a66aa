import json

import numpy as np
import pytest
from PIL import Image
from toy_world import picture

import semlens
from semlens.knowledge.store import Knowledge
from semlens.reasoning.riddles.running import pictures_of
from semlens.reasoning.riddles.solving import REWEIGHTINGS, Solver

WORDS = ["leaf", "waterfall", "slip", "parachute", "fall", "tree", "nothing"]
# Each picture shows one thing clearly, hints at "fall", and hints a little more at "tree".
SCORES = np.hstack([np.eye(4), np.tile([0.3, 0.32, 0], (4, 1))])


def answers(triples=(), reweighting="gur"):
    return Solver(WORDS, np.eye(len(WORDS)), Knowledge.of(triples)).solve(SCORES, reweighting, 3)["answers"]


@pytest.mark.parametrize("reweighting", REWEIGHTINGS)
def test_what_all_share_beats_what_one_shows_best(reweighting):
    assert answers(reweighting=reweighting)[:2] == ["tree", "fall"]


def test_knowledge_decides_between_them_and_a_denial_is_no_support():
    assert answers([(word, "RelatedTo", "fall", 3) for word in WORDS[:4]])[0] == "fall"
    assert answers([(word, "RelatedTo", "fall", -3) for word in WORDS[:4]])[0] == "tree"


def test_gur_favours_what_others_echo_and_bur_lowers_a_repeat():
    vectors = np.array([[1, 0, 0], [0.96, 0.28, 0], [0, 0, 1.0]])
    solver, labels = Solver(["dog", "puppy", "ball"], vectors, Knowledge.of([])), np.array([[1, 0.8, 0.8], [0, 0, 1]])
    assert (solver._reweighted(labels, "ur") == labels).all()
    assert np.argsort(solver._reweighted(labels, "bur")[0]).tolist() == [1, 2, 0]
    assert solver._reweighted(labels, "gur")[0].argmax() == 2


@pytest.mark.parametrize(("size", "count"), [((448, 112), 4), ((100, 310), 3), ((200, 100), 1)])
def test_a_strip_is_cut_into_its_pictures(size, count):
    assert len(pictures_of(Image.new("RGB", size))) == count


def test_the_answer_comes_from_the_pixels_whatever_the_files_are_called(eyes, command, tmp_path):
    for number, other in enumerate(["cat", "clock", "pizza", "umbrella"]):
        picture(["dog", other]).save(tmp_path / f"elephant{number}.png")
    assert semlens.riddle(sorted(tmp_path.glob("*.png")))["answers"][0] == "dog"
    (tmp_path / "bad.png").write_text("no picture")
    lines = [{"images": ["bad.png"]}, {"images": ["elephant0.png", "elephant1.png"]}]
    (batch := tmp_path / "riddles.jsonl").write_text("\n".join(map(json.dumps, lines)))
    status, out, _ = command("riddle", "--batch", batch, "--json", "--top", 1)
    assert (status, [json.loads(line)["answers"] for line in out.splitlines()]) == (2, [[], ["dog"]])
