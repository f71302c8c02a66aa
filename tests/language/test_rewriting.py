import json
import os
import subprocess
import sys

import pytest
import typer
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from semlens.cli import rewriting as command
from semlens.core import InputError
from semlens.language.rewriting import TRANSFORMATIONS, every_rewrite, label, rewrite
from semlens.language.rewriting.captions import statement
from semlens.language.rewriting.claims import Reading
from semlens.language.rewriting.rules import named_rules
from semlens.language.rewriting.sentences import read_sentence
from semlens.language.words import split_words

EXAMPLES = [
    ("noun_antonym", "contrary", "A boy is painting a fence.", "A girl is painting a fence, with no boy anywhere."),
    ("noun_antonym", "contrary", "The heron is facing left.", "The heron is facing right."),
    ("noun_antonym", "contrary", "Two children are singing.", "Two adults are singing, with no children anywhere."),
    ("verb_antonym", "contrary", "The goat is standing on a crate.", "The goat is sitting on a crate."),
    ("verb_antonym", "contrary", "A goat stands on a box.", "A goat sits on a box, with no goat standing anywhere."),
    ("verb_antonym", "contrary", "The gates are open.", "The gates are closed."),
    ("comparative_antonym", "contrary", "The jug is taller than the mug.", "The jug is shorter than the mug."),
    ("comparative_antonym", "contrary", "There are more owls than crows.", "There are fewer owls than crows."),
    ("comparative_antonym", "opposite", "There are at least four owls.", "There are fewer than four owls."),
    ("number_inverting", "contrary", "There are two geese on the pond.", "There is exactly one goose on the pond."),
    ("number_inverting", "contrary", "There is exactly one knife.", "There are exactly three knives."),
    ("number_inverting", "contrary", "One image shows two foxes.", "Each image shows exactly one fox."),
    ("pronoun_inverting", "contrary", "Two girls climb a wall.", "Nobody climbs a wall."),
    ("pronoun_inverting", "opposite", "Someone is painting a fence.", "No one is painting a fence."),
    ("subject_object_swap", "contrary", "Some crates are behind a van.", "The van is behind the crates."),
    ("subject_object_swap", "contrary", "a girl carrying a ladder", "the ladder is carrying the girl"),
    ("negation", "opposite", "An owl is on the roof.", "No owl is on the roof."),
    ("negation", "opposite", "An owl on a roof.", "There is no owl on a roof."),
    ("negation", "opposite", "The left image shows an owl.", "The left image does not show an owl."),
    ("negation", "opposite", "Each image shows an owl.", "Not every image shows an owl."),
    ("negation", "contrary", "The kettle is not shiny.", "The kettle is shiny."),
    ("negation", "opposite", "John is painting a fence.", "It is not true that John is painting a fence."),
    ("negation", "opposite", "The jug is red and the mug is blue.",
     "It is not true both that the jug is red and that the mug is blue."),
    ("noun_synonym", "equivalent", "An image shows an owl.", "A picture shows an owl."),
    ("noun_synonym", "equivalent", "TWO PUPPIES ON A PORCH", "TWO PUPS ON A PORCH"),
    ("noun_synonym", "equivalent", "Two bunnies on a porch", "Two rabbits on a porch"),
    ("verb_synonym", "equivalent", "A girl jumps over a puddle.", "A girl leaps over a puddle."),
    ("comparative_synonym", "equivalent", "The jug is larger than the mug.", "The jug is bigger than the mug."),
    ("number_preserving", "equivalent", "There are at least four owls.", "There are four or more owls."),
    ("number_preserving", "entailed", "There are exactly four owls.", "There are fewer than seven owls."),
    ("pronoun_preserving", "entailed", "A girl is painting a fence.", "She is painting a fence."),
    ("paraphrase", "equivalent", "A girl is carrying a ladder.", "A ladder is being carried by a girl."),
    ("paraphrase", "equivalent", "The crates are behind the van.", "The van is in front of the crates."),
    ("paraphrase", "equivalent", "An owl is on the roof.", "There is an owl on the roof."),
]  # fmt: skip

UNSAFE = [
    ("noun_antonym", "There is no dog on the porch."),
    ("noun_antonym", "There are at most two dogs."),
    ("noun_antonym", "A boy is tying his shoes."),
    ("noun_antonym", "A guinea pig is asleep."),
    ("noun_synonym", "A train car is rusting."),
    ("verb_antonym", "A kettle is sitting on the stove."),
    ("verb_antonym", "A goat is lying on its back."),
    ("comparative_antonym", "A jug is taller than a mug."),
    ("comparative_antonym", "There are at least two owls or a crow."),
    ("number_inverting", "There is at least one owl."),
    ("number_inverting", "One image shows two owls and the other image shows three crows."),
    ("number_inverting", "Two owls are facing each other."),
    ("number_inverting", "There are exactly two owls on one side."),
    ("pronoun_inverting", "Few girls are painting a fence."),
    ("pronoun_inverting", "A letter is on the mat."),
    ("noun_synonym", "A tourist is taking a picture."),
    ("pronoun_preserving", "No boy is carrying a ladder."),
    ("pronoun_preserving", "Every boy carrying a ladder is tall."),
    ("pronoun_preserving", "It is false that a boy is carrying a ladder."),
    ("subject_object_swap", "A van is next to a crate."),
    ("subject_object_swap", "A clerk is in front of a mirror."),
    ("subject_object_swap", "A goat is on a leash."),
    ("subject_object_swap", "A girl is holding a woman."),
    ("subject_object_swap", "Hedge cutting tools on a bench."),
    ("pronoun_inverting", "There are two owls in the left image."),
    ("pronoun_inverting", "A jug has a long handle."),
    ("pronoun_inverting", "Two boys are riding ponies."),
    ("pronoun_inverting", "Two goats are fighting on a hill."),
    ("pronoun_inverting", "A man in a poncho leading a mule."),
    ("paraphrase", "A boy in a blue coat came to the gate."),
]

WORDS = sorted({word for *_, before, after in EXAMPLES for word in f"{before} {after}".replace(".", "").split()})


def made(sentence, transformation):
    rewrites = (each for seed in range(40) for each in rewrite(sentence, seed=seed))
    return {(each["relation"], each["text"]) for each in rewrites if each["transformation"] == transformation}


@pytest.mark.parametrize(("transformation", "relation", "before", "after"), EXAMPLES)
def test_makes(transformation, relation, before, after):
    assert (relation, after) in made(before, transformation)


def test_every_transformation_has_an_example():
    assert {name for name, *_ in EXAMPLES} == set(TRANSFORMATIONS)
    assert len(TRANSFORMATIONS) == 13


@pytest.mark.parametrize(("transformation", "sentence"), UNSAFE)
def test_declines_what_is_unsafe(transformation, sentence):
    assert made(sentence, transformation) == set()


@pytest.mark.parametrize(
    "text",
    ["", " ", ".", "owl", "Is the dog wet?", "Der Hund ist in der Küche", "Il y a un chien sur le lit", "犬がいる",
     "a dog " * 5000, 'The sign says "no dogs".', "A dog sleeps. A cat sits.", "A dog\x1b[2J is here"],
)  # fmt: skip
def test_declines_what_is_no_plain_statement(text):
    assert rewrite(text) == []


@given(
    st.text() | st.lists(st.sampled_from([*WORDS, ",", "of", "that", "or", "2", "total"]), max_size=14).map(" ".join)
)
def test_any_text_gives_new_sentences_or_none(text):
    rewrites = rewrite(text)
    assert all(each["text"] and each["text"].lower().split() != text.lower().split() for each in rewrites)
    assert len({each["transformation"] for each in rewrites}) == len(rewrites)


@pytest.mark.parametrize("truth", [True, False])
def test_a_known_truth_gives_only_known_labels(truth):
    rewrites = rewrite("There are at least four dogs.", truth=truth)
    assert {each["label"] for each in rewrites} == {True, False}
    assert all(each["label"] is label(each["relation"], truth) for each in rewrites)
    assert ("noun_antonym" in {each["transformation"] for each in rewrites}) == truth


def test_output_does_not_depend_on_order_or_hash_seed():
    sentences = [before for _, _, before, _ in EXAMPLES]
    script = (
        "import json, sys; from semlens.language.rewriting import rewrite;"
        "print(json.dumps([rewrite(s, seed=3) for s in sys.argv[1:]]))"
    )
    printed = subprocess.check_output(
        [sys.executable, "-c", script, *sentences[::-1]], env=os.environ | {"PYTHONHASHSEED": "7"}
    )
    assert json.loads(printed)[::-1] == [rewrite(sentence, seed=3) for sentence in sentences]


def test_command_gives_a_line_for_each_line(tmp_path):
    app, file = typer.Typer(), tmp_path / "lines.txt"
    app.command()(command.rewrite)
    file.write_text("An owl is on the roof.\n\nIs it late?\n")
    plain = CliRunner().invoke(app, [str(file)])
    first, *others = plain.stdout.splitlines()
    assert "opposite: No owl is on the roof." in first.split("\t")
    assert others == ["", ""]
    assert "Declined 1 of 2" in plain.stderr
    rows = CliRunner().invoke(app, [str(file), "--json", "--seed", "5"]).stdout.splitlines()
    assert [json.loads(row)["rewrites"] for row in rows] == [rewrite("An owl is on the roof.", seed=5), [], []]


SENTENCES = st.sampled_from([before for _, _, before, _ in EXAMPLES]) | st.lists(
    st.sampled_from([*WORDS, ",", "2", "1,000", "next to", "In Front Of", "black and white", "travelling"]), max_size=12
).map(" ".join)


@given(SENTENCES, st.lists(st.sampled_from(TRANSFORMATIONS), min_size=1), st.integers(0, 9))
def test_chosen_transformations_give_their_part_of_the_full_result(text, names, seed):
    full = rewrite(text, seed=seed)
    assert rewrite(text, seed=seed, transformations=names) == [one for one in full if one["transformation"] in names]
    assert all(one in every_rewrite(text) for one in full)


@given(SENTENCES)
def test_shortcuts_change_no_word_and_lose_no_edit(text):
    if sentence := read_sentence(text):
        assert sentence.lower[: len(sentence)] == split_words(text.lower().rstrip("., "))
        edits = [edit for rule in named_rules(TRANSFORMATIONS) for edit in rule.edits(Reading(sentence))]
        assert len(every_rewrite(text)) == len(edits)


@pytest.mark.parametrize("names", ["negate", "", [], ["negation", 3]])
def test_an_unknown_transformation_is_refused_with_the_choices(names):
    with pytest.raises(InputError, match="Choose from: noun_antonym"):
        rewrite("An owl is on the roof.", transformations=names)


def test_command_takes_a_list_of_transformations():
    app = typer.Typer()
    app.command()(command.rewrite)
    result = CliRunner().invoke(app, ["--transformations", "negation, noun_synonym"], input="An owl is on a sofa.\n")
    assert result.stdout == "opposite: No owl is on a sofa.\tequivalent: An owl is on a couch.\n"


@pytest.mark.parametrize(
    ("caption", "said"),
    [
        ("A girl carrying a ladder.", "there is a girl carrying a ladder"),
        ("a photo of two goats on a hill", "there are two goats on a hill"),
        ("A COUPLE OF GOATS ON A HILL", "there are a couple of goats on a hill"),
        ("A goat is laying on a crate .", "a goat is lying on a crate"),
        ("A boy and a girl are painting a fence.", "a boy and a girl are painting a fence"),
        ("A gril carrying a ladder.", None),
        ("Girl carrying ladder.", None),
        ("A girl carrying a umbrella.", None),
        ("Two goat on a hill.", None),
        ("Two goats is on a hill.", None),
        ("A goat on on a hill.", None),
        ("A goat standing next to a", None),
        ("A boy on a skate board.", None),
        ("A jug a mug a plate on a table.", None),
        ("A bus in Paris.", None),
    ],
)
def test_a_caption_becomes_a_statement_only_if_its_english_is_sound(caption, said):
    assert statement(caption) == said
