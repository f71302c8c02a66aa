import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from semlens.core import Atom
from semlens.language import noun
from semlens.language.questioning import read_caption
from semlens.language.questioning.wording import it_is, predicate, there_is, worded


def said(caption: str) -> list[str]:
    return [there_is(fact.subject.name, predicate(fact)).stated for fact in read_caption(caption).facts]


@pytest.mark.parametrize(
    ("caption", "facts"),
    [
        ("A young man rides his brown horse on the beach.", ["there is a man riding a horse on the beach"]),
        ("A close up of a cat that is laying on top of a laptop", ["there is a cat lying on a laptop"]),
        ("A HERD OF ZEBRAS GRAZING IN A FIELD", ["there are zebras grazing in a field"]),
        ("there is a boy riding a skate board", ["there is a boy riding a skateboard"]),
        ("Two women playing a game of tennis.", ["there are women playing tennis"]),
        ("Men eating banana", ["there are men eating a banana"]),
        ("A boat floating in water.", ["there is a boat floating in the water"]),
        ("A kitchen with an oven, a sink and a table.", ["there is a kitchen with an oven"]),
        (
            "A girl in a red coat holding an umbrella.",
            ["there is a girl wearing a coat", "there is a girl holding an umbrella"],
        ),
    ],
)
def test_a_caption_is_reworded_in_full_english(caption: str, facts: list[str]) -> None:
    assert said(caption) == facts


@pytest.mark.parametrize(
    "caption",
    [
        "A man is not riding a horse.",
        "A man riding a horse or a donkey.",
        "A man hoping to ride a horse.",
        "A man riding a hrose.",
        "A toy train on a table.",
        "A painting of a cow in a field.",
        "A train with trees in the background.",
        "A man holding something.",
        "A player at bat.",
        "Is a man riding a horse?",
        "Un homme monte à cheval.",
        "",
    ],
)
def test_what_is_unsure_or_unseen_gives_no_fact(caption: str) -> None:
    assert said(caption) == []


def test_a_verb_after_another_being_is_not_given_to_the_subject() -> None:
    assert said("A woman next to a dog eating a sandwich.") == ["there is a woman next to a dog"]


def test_things_carry_their_colours_counts_and_kinds() -> None:
    cats, sofa = read_caption("Three black and white kittens on a grey sofa.").things
    assert (cats.kind, cats.count, cats.colours) == ("cat", 3, ("black", "white"))
    assert (sofa.kind, sofa.count, sofa.colours) == ("couch", None, ("gray",))


def test_the_two_wordings_of_a_caption_form() -> None:
    red = it_is("the bus", "is", "red", "is the bus red in color")
    formula = ~Atom(red) & Atom(there_is(noun("owl"), "on a roof"))
    assert worded(formula) == "Is it true that the bus is not red and there is an owl on a roof?"
    assert worded(formula, "paper") == "Is the bus not red and is this an owl on a roof?"


WORDS = "a the two of man dogs horse group slice pizza red and , is riding holds on in with that photo field at night"


@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.lists(st.sampled_from(WORDS.split()), max_size=12).map(" ".join) | st.text(max_size=40))
def test_a_fact_names_only_what_the_text_does(text: str) -> None:
    for fact in read_caption(text).facts:
        assert predicate(fact)
        for thing in fact.things:
            assert thing.name.text.lower().replace(" ", "") in text.lower().replace(" ", "")
