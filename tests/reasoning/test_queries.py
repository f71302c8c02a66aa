import pytest
from hypothesis import given
from hypothesis import strategies as st

from semlens.core import InputError
from semlens.reasoning.searching.queries import formula_of, parse_query

# A query, and its alternatives: what is wanted, and after each minus what is denied.
CASES = """
a dog on grass and no people = a dog on grass -people
A dog on grass, but no people. = a dog on grass -people
no people and a dog = a dog -people
photos of a street with no cars = a street -cars
a beach without people or dogs = a beach -people -dogs
a beach without any people and dogs = a beach -people -dogs
a kitchen and no people, cats or dogs = a kitchen -people -cats -dogs
a kitchen with neither a sink nor an oven = a kitchen -sink -oven
a cat and no dog and no person = a cat -dog -person
a room with nobody in it = a room -people
a bus with no people in the picture = a bus -people
a man with no shirt riding a bike = a man riding a bike -shirt
a man not wearing a helmet = a man -helmet
a dog that is not on a couch = a dog -couch
a car that isn't red = a car -red car
a chair but not a table = a chair -table
dog AND NOT person = dog -person
dog -person = dog -person
animals except dogs = animals -dogs
no people = -people
there is a dog and there are no people = a dog -people
a horse and no people wearing hats = a horse -people wearing hats
a "no parking" sign = a no parking sign
a black and white dog and a cat = a black and white dog and a cat
a dog or a cat on grass = a dog on grass | a cat on grass
a man riding a horse or a bike = a man riding a horse | a man riding a bike
a dog on grass or on sand = a dog on grass | a dog on sand
a dog on grass or a cat on a sofa = a dog on grass | a cat on a sofa
a red or blue car = a red car | a blue car
a dog, a cat or a horse = a dog | a cat | a horse
(a dog or a cat) and no people = a dog -people | a cat -people
a person and a dog or a cat = a person and a dog | a person and a cat
a dog and no cat or a cat and no dog = a dog -cat | a cat -dog
(a dog and a ball) or a cat = a dog and a ball | a cat
photos without people = -people
a beach without anybody = a beach -people
no humans = -people
a man with no one else = a man -other people
nobody in the water = the water -people
no people wearing hats = -people wearing hats
dog -person grass = dog and grass -person
dog -"tennis ball" = dog -tennis ball
a man without a hat and a woman with a hat = a man and a woman with a hat -hat
beach without people, sunset = beach, sunset -people
dog without leash, running on grass = dog, running on grass -leash
anything but dogs = -dogs
no dogs, cats, people = -dogs -cats -people
dog and not (person and ball) = dog -person and ball
a dog with or without a ball = a dog
a cat instead of a dog = a cat -dog
a people-free beach = a beach -people
a dog on grass or a bicycle = a dog on grass | a bicycle
a dog in a car or a man = a dog in a car | a man
a cat on a bed or sofa = a cat on a bed | a cat on sofa
(a dog on grass) or (a cat) = a dog on grass | a cat
one or more people = one or more people
a sign saying "stop or go" = a sign saying stop or go
a "no one allowed" sign = a no one allowed sign
"""


@pytest.mark.parametrize(("query", "meaning"), [line.split(" = ") for line in CASES.strip().splitlines()])
def test_queries(query, meaning):
    found = (" -".join([own.wanted, *own.denied]).strip() for own in parse_query(query))
    assert " | ".join(found) == meaning


@given(
    st.lists(
        st.sampled_from(
            [
                "a",
                "dog",
                "red",
                "on",
                "no",
                "not",
                "without",
                "nor",
                "or",
                "and",
                "but",
                ",",
                "(",
                ")",
                '"',
                '""',
                "-",
                "it",
                "with",
                "riding",
            ]
        )
    )
)
def test_any_words_give_a_formula_or_an_input_error(words):
    try:
        assert all(formula_of(parse_query(" ".join(words))).atoms())
    except InputError as error:
        assert "query" in str(error)
