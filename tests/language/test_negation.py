import pytest

from semlens import negate, parse
from semlens.core import Atom, Not
from semlens.language import sense

IN_PLACE = [
    ("Is the kettle shiny?", "Is the kettle not shiny?"),
    ("Is the girl reading comics?", "Is the girl not reading comics?"),
    ("Is the traffic light red?", "Is the traffic light not red?"),
    ("Is the street light on?", "Is the street light not on?"),
    ("Is the boy with the kite wearing shoes?", "Is the boy with the kite not wearing shoes?"),
    ("Is the bowl on the left empty?", "Is the bowl on the left not empty?"),
    ("Is the man who is holding a cup smiling?", "Is the man who is holding a cup not smiling?"),
    ("Is the driver's door shut?", "Is the driver's door not shut?"),
    ("Are these garden tools?", "Are these not garden tools?"),
    ("Are these tools rusty?", "Are these tools not rusty?"),
    ("Is this print in black and white?", "Is this print not in black and white?"),
    ("Is the truck being towed?", "Is the truck not being towed?"),
    ("Is the road ahead clear?", "Is the road ahead not clear?"),
    ("Is this skin cancer?", "Is this not skin cancer?"),
    ("Does the sign say do not enter?", "Does the sign not say do not enter?"),
    ("Is the flange corroded?", "Is the flange not corroded?"),
    ("Does the stop sign look new?", "Does the stop sign not look new?"),
    ("Do the cows have horns?", "Do the cows not have horns?"),
    ("Has the lawn been mowed?", "Has the lawn not been mowed?"),
    ("Did the glass break?", "Did the glass not break?"),
    ("Can the bird fly?", "Can the bird not fly?"),
    ("Is there milk?", "Is there no milk?"),
    ("Is there an owl in the tree?", "Is there no owl in the tree?"),
    ("Are there any ferries?", "Are there no ferries?"),
    ("Is there anything on the shelf?", "Is there nothing on the shelf?"),
    ("Is somebody swimming?", "Is nobody swimming?"),
    ("Are any of the pears ripe?", "Are none of the pears ripe?"),
    ("Does the room have any windows?", "Does the room have no windows?"),
]


@pytest.mark.parametrize(("question", "negation"), IN_PLACE)
def test_a_question_is_negated_in_place_and_the_negation_parses_back(question, negation):
    assert negate(question) == negation
    assert parse(negation).substitute(sense) == Not(Atom(sense(question)))
    assert sense(negate(negation)) == sense(question)


@pytest.mark.parametrize(
    ("question", "statement"),
    [
        ("Are all the lamps lit?", "all the lamps are lit"),
        ("Do both girls have hats?", "both girls have hats"),
        ("Does every plate match?", "every plate matches"),
        ("Are the cups all clean?", "the cups are all clean"),
        ("Is there a stamp on every page?", "there is a stamp on every page"),
        ("Is someone's bag open?", "someone's bag is open"),
        ("Are there two ducks?", "there are two ducks"),
        ("Is there a lot of snow?", "there is a lot of snow"),
        ("Is one of the cats asleep?", "one of the cats is asleep"),
        ("Could this be a museum?", "this could be a museum"),
        ("Is the bread still warm?", "the bread is still warm"),
        ("Is the boy holding something?", "the boy is holding something"),
    ],
)
def test_where_not_would_have_too_narrow_a_scope_the_whole_is_denied(question, statement):
    assert negate(question) == f"Is it false that {statement}?"
    assert sense(negate(negate(question))) == sense(question)


def test_a_composed_question_is_negated_by_de_morgan():
    assert negate("Is the dog wet and is there no towel?") == "Is it true that the dog is not wet or there is a towel?"


@pytest.mark.parametrize(
    "text",
    ["What is the dog doing?", "Is the van white or silver?", "Aren't the lamps lit?", "Is the lamps lit?", "dog", "",
     "Is the man sitting or is he standing?", "Can you tell what this is?", "Is it wet? Is it cold?", "Gibt es Hunde?"],
)  # fmt: skip
def test_anything_else_is_declined(text):
    assert negate(text) is None


@pytest.mark.parametrize(
    "typed", ["is the gate open", " Is  the gate open ? ", "IS THE GATE OPEN?", "Is the gate open? Answer yes or no."]
)
def test_how_a_question_is_typed_does_not_matter(typed):
    assert negate(typed) == "Is the gate not open?"


def test_a_slip_of_agreement_after_there_is_not_carried_over():
    assert negate("Is there any clouds?") == "Are there no clouds?"
