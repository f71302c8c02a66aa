import pytest

from semlens.knowledge.kinds import is_in_doubt, is_kind

SURE = "bus: vehicle, bananas: fruit, apple: food, boy: child, coffee cup: cup, tiger: animal, dining table: table"
NOT = "mangoes: tree, poster: person, poster: animal, tiger: person, girl: woman, hot dog: dog, grass: food"
DOUBTFUL = "bat: animal, turkey: food, red: person, paper dog: animal, guy: cat, plate: bag"


def pairs(text):
    return [pair.split(": ") for pair in text.split(", ")]


@pytest.mark.parametrize(("name", "kind"), pairs(SURE))
def test_what_is_surely_of_a_kind(name, kind):
    assert is_kind(name, kind) and not is_in_doubt(name, kind)


@pytest.mark.parametrize(("name", "kind"), pairs(NOT))
def test_what_surely_is_not(name, kind):
    assert not is_kind(name, kind) and not is_in_doubt(name, kind)


@pytest.mark.parametrize(("name", "kind"), pairs(DOUBTFUL))
def test_what_depends_on_the_sense(name, kind):
    assert is_in_doubt(name, kind)
