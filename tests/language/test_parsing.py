import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from semlens import negate, parse
from semlens.core import Atom
from semlens.knowledge import everyday
from semlens.language import WORDINGS, compose, is_yes_no, question, sense
from semlens.language.automaton import Automaton
from semlens.probes.forms import CLAUSE_FORMS, FORMS


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Is the cat grey and asleep?", "[Is the cat grey?] and [Is the cat asleep?]"),
        ("Is the cat neither grey nor asleep?", "not ([Is the cat grey?] or [Is the cat asleep?])"),
        ("Is the cat grey but not asleep?", "[Is the cat grey?] and not [Is the cat asleep?]"),
        ("Is the van both red and white?", "[Is the van red?] and [Is the van white?]"),
        ("Is she wearing a hat and gloves?", "[Is she wearing a hat?] and [Is she wearing any gloves?]"),
        ("Does the cat have a bell and look calm?", "[Does the cat have a bell?] and [Does the cat look calm?]"),
        ("Are there cups or pots on it?", "[Are there any cups on it?] or [Are there any pots on it?]"),
        ("Does the car have any dents or chips?", "[Does the car have any dents?] or [Does the car have any chips?]"),
        ("Is there no sign of rust or mould?", "not ([Is there a sign of rust?] or [Is there a sign of mould?])"),
        ("Is the box wet and/or torn?", "[Is the box wet?] or [Is the box torn?]"),
        ("Are any boxes wet or open?", "[Are any boxes wet?] or [Are any boxes open?]"),
        ("Are all the cups clean and dry?", "[Are all the cups clean?] and [Are all the cups dry?]"),
        ("Has it been signed and stamped?", "[Has it been signed?] and [Has it been stamped?]"),
        ("Is the valve open and the pump running?", "[Is the valve open?] and [Is the pump running?]"),
        ("Is there a bus, a van, or a tram?", "[Is there a bus?] or [Is there a van?] or [Is there a tram?]"),
        ("Is there no bus or van?", "not ([Is there a bus?] or [Is there a van?])"),
        ("Does the image show a bus or a van?", "[Does the image show a bus?] or [Does the image show a van?]"),
        ("Are both the cup and the forks clean?", "[Is the cup clean?] and [Are the forks clean?]"),
        ("Is there a fox and is it asleep?", "[Is there a fox?] and [Is the fox asleep?]"),
        ("Is there a fox and is it raining?", "[Is there a fox?] and [Is it raining?]"),
        ("Is this a farm and Are not these goats ?", "[Is this a farm?] and not [Are these goats?]"),
        ("Is it true that the van is red or blue?", "[Is the van red?] or [Is the van blue?]"),
        ("Is it true that the cat is grey and has a bell?", "[Is the cat grey?] and [Does the cat have a bell?]"),
        ("Is it true that there's a van and the cat isn't wet?", "[Is there a van?] and not [Is the cat wet?]"),
        ("Is it true that not all the cups are clean?", "not [Are all the cups clean?]"),
        ("Is it true that he threw the ball and nobody is up?", "[Did he throw the ball?] and not [Is anybody up?]"),
        ("Is it true that it is black and white or there is a van?", "[Is it black and white?] or [Is there a van?]"),
        ("Is it false that there is a bus and there is a van?", "not ([Is there a bus?] and [Is there a van?])"),
    ],
)  # fmt: skip
def test_logic_is_found(text, expected):
    assert parse(text).substitute("[{}]".format).bracketed() == expected
    assert is_yes_no(text)


@pytest.mark.parametrize(
    "text",
    [
        "Is the photo black and white?",
        "Is there salt and pepper on the table?",
        "Is the van red and white?",
        "Is there a green and yellow tractor?",
        "Is the van red or blue?",
        "Is the van red or is it blue?",
        "Is there a shelf with cups and plates?",
        "Is there a photo of a man and a dog?",
        "Is there a ham and egg roll?",
        "Is there a man and a woman dancing?",
        "Are there black cats or dogs?",
        "Are the cup and the plate the same color?",
        "Is the cat between the sofa and the lamp?",
        "Is this room used for cooking and eating?",
        "Is anyone tall and thin?",
        "Does the sign say no parking?",
        "Is the box marked not for sale?",
        "Do the fee and the tax add up to the total?",
        "Are the lid and the rim flush?",
        "Is there no stamp on every page?",
        "Is the worker cutting and welding the pipe?",
        "Are there kidney stones or cysts?",
        "Is the photo too dark and blurry?",
        "Is every cup not clean?",
        "Is there a no smoking sign?",
        "Is there a cup that is not clean?",
        "Might this not be a farm?",
        'Does the sign say "slow or stop"?',
        "Is it true that there is a bus and there is a van or there is a tram?",
        "What is not red and round?",
    ],
)
def test_what_only_looks_like_logic_is_left_whole(text):
    assert parse(text) == Atom(text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Isn't it late?", True),
        ("Any boats in sight?", True),
        ("If it rains, will the bench get wet?", True),
        ("Look at the sign. Is it in French?", True),
        ("Is the door open or not?", True),
        ("Is this St. Paul's in the U.K.?", True),
        ("Is the pipe free of rust or dents?", True),
        ("Is the pipe safe or unsafe?", False),
        ("Is the door open or shut?", False),
        ("Are there one or two cats?", False),
        ("Can you tell what this is?", False),
        ("How many cats are there?", False),
        ("Describe the image.", False),
    ],
)
def test_yes_no_questions_are_told_from_open_ones(text, expected):
    assert is_yes_no(text) is expected


NOUNS = st.lists(st.sampled_from(everyday().vocabulary), min_size=3, max_size=3, unique=True)
PLAIN = [
    "Is the man in the cap eating soup?", "Does the horse have a saddle?", "Are there any boats in the bay?",
    "Is this picture in black and white?", "Is anyone swimming?", "Do the trees look bare?", "Was this taken at dusk?",
    "Are all the cups clean?", "Could this be a school?", "Is it raining?", "Has the cake been cut?", "Is there wine?",
    "Did the boy drop the ball?", "Does the dog appear to be asleep?", "Are these peaches?",
]  # fmt: skip


@given(st.sampled_from(FORMS), NOUNS, st.sampled_from(WORDINGS))
def test_questions_about_things_parse_back_to_their_formula_in_the_same_words(form, nouns, wording):
    formula = form.formula.substitute(dict(zip(form.slots, nouns, strict=False)).get)
    assert parse(question(formula, wording)) == formula.substitute(lambda name: question(Atom(name)))


@settings(max_examples=300)
@given(st.sampled_from(CLAUSE_FORMS), st.permutations(PLAIN), st.sampled_from(WORDINGS))
def test_compositions_of_questions_parse_back_to_their_formula(form, questions, wording):
    formula = form.formula.substitute(dict(zip(form.slots, questions, strict=False)).get)
    text = compose(formula, wording)
    if text is None:  # These two have no negation that can stand beside another clause.
        assert re.search("not (Are all|Could)", str(formula))
    else:
        assert parse(text).substitute(sense) == formula.substitute(sense)


def test_a_composition_that_would_read_in_two_ways_is_declined():
    assert compose(Atom("Is there a fox?") & Atom("Is it asleep?")) is None
    assert compose(Atom("Is the van red and white?") | Atom("Is there a fox?")) is None
    assert compose(Atom("Do you think the dog is old?") & Atom("Is there a fox?")) is None


SOUP = """
is are does there it true that the a no not and or but nor , both either neither all any dog red eating on who say of
sign been ? ' " (
"""


@settings(max_examples=1500)
@given(
    st.sampled_from(["", "Is", "Is there", "Is it true that", "Does the dog"]),
    st.lists(st.sampled_from(SOUP.split()), max_size=9),
)
def test_any_words_give_a_formula_of_questions(opening, words):
    text = " ".join([opening, *words])
    formula, negation = parse(text), negate(text)
    assert formula == Atom(text) or all(part.endswith("?") for part in formula.atoms())
    assert negation is None or (negation.endswith("?") and negation != text)
    assert is_yes_no(text) in (True, False)


def test_a_very_long_question_is_left_whole():
    text = "Is there a dog" + " and a cat" * 5000 + "?"
    assert (parse(text), negate(text)) == (Atom(text), None)


@given(st.text("AB", max_size=7), st.sampled_from(["A* B", "(A | B A)* B?", "A? (B B)* A?", "(A B? | B)* A"]))
def test_the_automaton_matches_what_a_regular_expression_does(text, pattern):
    ends = Automaton(pattern, {}).ends([{letter: 1.0} for letter in text])
    assert ends == {n: n for n in range(len(text) + 1) if re.fullmatch(pattern.replace(" ", ""), text[:n])}
