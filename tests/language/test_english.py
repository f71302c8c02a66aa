import pytest
from hypothesis import given
from hypothesis import strategies as st

from semlens.core import Atom
from semlens.language import noun, question

PHRASES = """a dog, an apple, an umbrella, a unicorn, a utensil, an hourglass, a one-way sign, an x-ray, an SUV, a TV,
a USB port, an MRI scanner, an 8 ball, an éclair, a bus, a lens, a cactus, a wine glass, a hot dog, a sheep, a chicken,
a bunch of grapes, a lamp shade, skis, scissors, people, children, knives, taxis, policemen, widgets, broccoli, water,
toilet paper, garlic, orange juice, cheddar, furniture, rust"""


@pytest.mark.parametrize("phrase", [phrase.strip() for phrase in PHRASES.split(",")])
def test_a_bare_name_gets_its_article(phrase):
    assert noun(phrase.removeprefix("a ").removeprefix("an ")).indefinite == phrase


@pytest.mark.parametrize(
    "spellings",
    [
        ("traffic light", "Traffic_Light", "TRAFFIC LIGHTS", " a  traffic light "),
        ("dog", "DOG", "Dogs"),
        ("person", "people"),
        ("cookie", "cookies"),
        ("berry", "berries"),
        ("bus", "buses"),
        ("tv", "TVs"),
    ],
)
def test_spellings_of_one_thing_are_equal(spellings):
    assert len(set(map(noun, spellings))) == 1


def test_glasses_are_not_a_glass():
    assert noun("glasses") != noun("glass")


def test_a_given_article_overrules_the_guess():
    assert [noun(n).indefinite for n in ("a beer", "some cake", "a gps", "an herb")] == [
        "a beer",
        "cake",
        "a GPS",
        "an herb",
    ]


@given(st.text(max_size=30))
def test_any_text_makes_one_line(label):
    assert "\n" not in question(~Atom(noun(label)))


DOG, SKIS, RICE = (Atom(noun(name)) for name in ("dog", "skis", "rice"))


@pytest.mark.parametrize(
    ("formula", "clear", "paper"),
    [
        (~DOG, "there is no dog", "Is there no dog?"),
        (~SKIS | RICE, "there are no skis or there is rice", "Are there no skis or is there any rice?"),
        (~(DOG & RICE), "there is not both a dog and rice", "Is there not both a dog and rice?"),
        (~(SKIS | DOG), "there are neither skis nor a dog", "Are there neither skis nor a dog?"),
        (
            (DOG | RICE) & SKIS,
            "there is a dog or rice, and there are skis",
            "Is there a dog or rice, and are there any skis?",
        ),
    ],
)
def test_wordings(formula, clear, paper):
    assert question(formula) == f"Is it true that {clear}?"
    assert question(formula, "paper") == paper


def test_a_formula_with_no_clear_wording_is_refused():
    with pytest.raises(ValueError, match="no wording with a clear scope"):
        question((~DOG & RICE) | SKIS)
