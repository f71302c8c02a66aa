import pytest
import tiny_models
import toy_eyes
from hypothesis import given
from hypothesis import strategies as st
from toy_world import picture

import semlens
from semlens.knowledge.sources import load_knowledge
from semlens.knowledge.store import Knowledge
from semlens.models import OpenQuestion, weigh
from semlens.reasoning.explaining.likeness import Likeness
from semlens.reasoning.explaining.questions import question_triples
from semlens.reasoning.explaining.running import Explainer, seen_in
from semlens.reasoning.explaining.weighing import weighed


def answer(question, priors, caption, knowledge=None):
    likeness = Likeness(toy_eyes.Encoder(), load_knowledge(knowledge))
    return weighed(priors, question_triples(question), seen_in([caption]), likeness)


@pytest.mark.parametrize(
    ("question", "triple"),
    [
        ("What is the colour of the bus?", "bus color ?x"),
        ("What color is this woman's hair?", "hair color ?x"),
        ("How many fence panels are there?", "fence panel count ?x"),
        ("What is the boy doing?", "boy doing ?x"),
        ("Who is wearing the jeans?", "?x wear jeans"),
        ("Which kind of fruit is in the bowl?", "?x in bowl"),
        ("What is the building in the background?", "building is ?x"),
        ("Are his shorts green or tan?", "shorts color ?x"),
    ],
)
def test_the_focus_of_a_question(question, triple):
    assert triple in map(" ".join, question_triples(question))


@given(st.lists(st.sampled_from(["what", "how many", "is", "the", "box", "doing", "'s", "of", "color", "?", "", "or"])))
def test_any_question_has_well_formed_triples(words):
    assert all(all(triple) and len(triple) == 3 for triple in question_triples(" ".join(words)))


def test_evidence_decides_a_close_call_and_never_a_clear_one():
    close = answer("What color is the bus?", {"blue": 0.45, "red": 0.4}, "A red bus next to a blue car.")
    assert [own["answer"] for own in close["candidates"]] == ["red", "blue"]
    assert [(own["answer"], own["triple"]) for own in close["evidence"]] == [("red", ["bus", "color", "red"])]
    assert (
        answer("What color is the bus?", {"blue": 0.7, "red": 0.2}, "A red bus.")["candidates"][0]["answer"] == "blue"
    )


def test_a_triple_matches_by_meaning():
    result = answer("What is the person holding?", {"cat": 0.5, "dog": 0.48}, "A woman holding a puppy.")
    assert result["evidence"][0]["triple"] == ["woman", "hold", "puppy"] and result["candidates"][0]["answer"] == "dog"


def test_a_building_with_a_cross_on_top_is_a_church():
    words = dict.fromkeys(["barn", "horse", "building", "church", "hotel"], 1)
    result = answer("What is the building?", words, "A cross on top of a building. A horse in a field.")
    assert result["candidates"][0]["answer"] == "church"
    assert result["evidence"][0]["triple"] == ["cross", "on top of", "building"]


@pytest.mark.parametrize(("weight", "expected"), [(3, "blicket"), (-3, "wug")])
def test_a_denial_is_no_support(weight, expected):
    known = Knowledge.of([("blicket", "IsA", "tool", weight)])
    assert answer("What tool is this?", {"wug": 0.5, "blicket": 0.49}, "", known)["candidates"][0]["answer"] == expected


def test_a_model_with_one_reply_keeps_it_and_gets_evidence():
    def model(image, prompt):
        return 0.9 if prompt.startswith("Is") else "Red." if prompt.endswith("?") else "A red bus."

    colour, polar = semlens.ask(picture([]), ["What color is the bus?", "Is there a bus?"], model, explain=True)
    assert (colour["answer"], colour["model_answer"], polar["answer"]) == ("red", "red", "yes")
    assert "(bus, color, red), from the picture" in colour["explanation"]
    assert semlens.ask(picture([]), "What is it?", lambda *_: 0.5, explain=True)["answer"] is None


@pytest.mark.parametrize(
    ("architecture", "sharing"), [("llava", "tree"), ("llava", "prefix"), ("llava", "none"), ("blip", "auto")]
)
def test_the_first_weighed_reply_is_the_models_own(architecture, sharing, tmp_path):
    folder = tiny_models.save(getattr(tiny_models, architecture), tmp_path)
    view = semlens.load_model(folder, sharing=sharing, read="logits").look(picture(["dog"]))
    questions = [OpenQuestion("What is it?"), OpenQuestion("a red square and a dog?")]
    weighings = weigh(view, questions)
    assert [own[0][0] for own in weighings] == view.reply(questions)
    for shares in ([share for _, share in own] for own in weighings):
        assert shares == sorted(shares, reverse=True) and sum(shares) <= 1 and (len(shares) > 1) == (sharing != "none")


@pytest.mark.parametrize(
    ("question", "said", "expected"),
    [
        ("How many dogs are there?", "3", "2"),
        ("How many dogs are asleep?", "1", "1"),
        ("How many dogs are there, not counting the first?", "1", "1"),
        ("How many breeds of dog are there?", "1", "1"),
        ("Is the dog looking to the left or to the right?", "right", "right"),
        ("On which side of the photo is the puppy?", "right", "left"),
        ("On which side of the photo is the dog's bowl?", "right", "right"),
        ("Is the cat on the left or on the right side?", "left", "right"),
        ("Is the cat in the top or in the bottom part?", "top", "top"),
        ("Is the dog to the left or to the right of the cat?", "right", "left"),
        ("Is the cat to the left or to the right of the wall?", "left", "left"),
    ],
)
def test_the_detector_overrules_only_an_unsure_model_and_only_on_what_it_can_measure(eyes, question, said, expected):
    eyes.found = [({"dog": 0.999}, (0, 0, 9, 9)), ({"dog": 0.999}, (10, 0, 19, 9)), ({"cat": 0.999}, (60, 0, 80, 40))]
    view = semlens.load_model(toy_eyes.saying(said)).look(picture([]))
    for detector, share, wanted in ((None, 0.6, expected), (None, 0.95, said), ("none", 0.6, said)):
        explainer = Explainer(detector=detector)
        [case] = explainer.cases(picture([]), view, [question])
        assert explainer.answer(case._replace(replies=[(said, share)]))["answer"] == wanted
