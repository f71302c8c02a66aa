import io
import json
from itertools import product

import networkx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from toy_eyes import saying
from toy_world import picture

import semlens
from semlens.core import InputError
from semlens.knowledge.store import Knowledge
from semlens.reasoning.describing.drawing import drawn
from semlens.reasoning.describing.graph import graphml
from semlens.reasoning.describing.hmm import viterbi

RIDER = [({"person": 0.999}, (20, 0, 40, 25)), ({"horse": 0.999}, (10, 10, 60, 40))]


def names(result):
    return [entity["name"] for entity in result["entities"]]


def test_a_caption_becomes_entities_traits_and_events_with_roles(eyes):
    eyes.found = RIDER
    result = semlens.describe(picture([]), saying("A man is riding a brown horse on a beach."))
    assert result["caption"] == "A man riding a brown horse on a beach."
    assert {("man", "ride", "horse"), ("horse", "is", "brown")} <= set(map(tuple, result["triples"]))
    assert result["events"][0]["roles"] == {"agent": 0, "recipient": 1}
    assert [(e["box"], e["sources"]) for e in result["entities"][:3]] == [
        ([20, 0, 40, 25], ["caption", "detector"]), ([10, 10, 60, 40], ["caption", "detector"]), (None, ["caption"]),
    ]  # fmt: skip


def test_what_the_detector_cannot_find_is_left_out_and_what_it_is_sure_of_is_added(eyes):
    result = semlens.describe(picture(["dog", "umbrella"]), saying("A dog next to a pizza."))
    assert names(result) == ["dog", "umbrella"]
    assert "pizza" not in result["caption"] and not result["triples"]
    [note] = result["revisions"]
    assert (note["name"], note["mentioned"], note["kept"]) == ("pizza", True, False)
    assert "Searched('pizza')" in note["because"][0]


def test_a_weak_detection_is_kept_only_with_support(eyes):
    eyes.found = [({"dog": 0.8, "cat": 0.15}, (0, 0, 40, 40))]
    assert names(semlens.describe(picture([]), "none")) == []
    assert names(semlens.describe(picture([]), saying("A puppy."))) == ["puppy"]


def test_a_denial_counts_against_a_thing_and_never_for_it(eyes):
    eyes.found = [*RIDER, ({"elephant": 0.98}, (60, 0, 80, 40))]

    def found(weight):
        known = Knowledge.of([("horse", "LocatedNear", "elephant", weight)])
        return "elephant" in names(semlens.describe(picture([]), "none", knowledge=known))

    assert found(5) and not found(-5)


@pytest.mark.parametrize(
    ("said", "caption"),
    [
        ("A black dog next to a white dog.", "A black dog next to a white dog"),
        ("A dog tied to a pole.", "A dog tied to a pole"),
        ("Seven dogs on a sofa.", "Seven dogs"),
        ("A dog is not wearing a collar.", "A dog"),
    ],
)
def test_a_caption_keeps_its_meaning(eyes, said, caption):
    result = semlens.describe(picture(["dog"]), saying(said))
    assert result["caption"].startswith(caption) and "collar" not in names(result)


def test_a_misnamed_animal_keeps_its_relations(eyes):
    result = semlens.describe(picture(["cat"]), saying("A dog sleeping on a blanket."))
    assert result["triples"] == [["cat", "sleep on", "blanket"]]


def test_an_event_that_only_knowledge_suggests_is_hedged_and_is_no_triple(eyes):
    eyes.found = RIDER
    result = semlens.describe(picture([]), "none", method="sdg")
    assert result["caption"].startswith("A person might be riding a horse.")
    assert result["events"][0]["guess"] and not result["triples"]


def test_the_hmm_takes_its_verb_from_the_corpus(eyes):
    eyes.found = RIDER
    assert semlens.describe(picture([]), "none", method="hmm")["caption"].startswith("A person is riding a horse ")
    own = Knowledge.of([("woman", "feed", "horse", 9), ("horse", "carry", "man", 1)])
    assert "person is feeding a horse" in semlens.describe(picture([]), "none", method="hmm", knowledge=own)["caption"]


@given(st.integers(0, 10**6))
def test_viterbi_finds_the_likeliest_path(seed):
    tables = np.random.default_rng(seed).random((4, 3, 3))
    steps = [lambda state, table=table: dict(enumerate(table[state or 0])) for table in tables]
    best = max(product(range(3), repeat=4), key=lambda path: np.prod(tables[range(4), (0, *path[:-1]), path]))
    assert viterbi(steps) == list(best)


@pytest.mark.parametrize("method", ["lens", "sdg", "hmm"])
@pytest.mark.parametrize(
    "said", ["", "I'm sorry, I cannot help with that.", '"', "$a_1$ <b>&\x00 dog", "ein Hund", "7"]
)
def test_any_reply_gives_a_sentence(eyes, method, said):
    result = semlens.describe(picture([]), saying(said), method=method)
    assert result["caption"][0].isupper() and json.dumps(result)


def test_graphml_and_the_drawing_keep_text_as_text(eyes):
    eyes.found = RIDER
    result = semlens.describe(picture([]), saying("A man is riding a brown horse."))
    result["entities"][0]["name"] = result["caption"] = "$\\nope$ <man>&"
    graph = networkx.read_graphml(io.BytesIO(graphml(result)))
    labels = dict(graph.nodes(data="label"))
    edges = {(labels[first], label, labels[second]) for first, second, label in graph.edges(data="label")}
    assert {("ride", "agent", "$\\nope$ <man>&"), ("ride", "recipient", "horse"), ("horse", "trait", "brown")} <= edges
    assert Image.open(io.BytesIO(drawn(picture([]), result))).width == 1400


def test_the_command_writes_files_and_never_over_the_photo(eyes, command, tmp_path):
    picture(["dog"]).save(photo := tmp_path / "dog.png")
    files = ["--draw", tmp_path / "a/graph.svg", "--graphml", tmp_path / "graph.xml"]
    status, out, _ = command("describe", photo, "--model", "none", "--json", *files)
    assert (status, names(json.loads(out))) == (0, ["dog"])
    assert all(path.stat().st_size for path in files[1::2])
    assert command("describe", photo, "--model", "none", *files)[0] == 0
    with pytest.raises(InputError, match="describe did not write it"):
        semlens.describe(photo, "none", draw=photo)
    (tmp_path / "bad.png").write_text("no picture")
    status, out, errors = command("describe", tmp_path, "--model", "none")
    assert status == 2 and "bad.png" in errors and "dog.png: A dog" in out
