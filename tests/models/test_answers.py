import pytest
from hypothesis import given
from hypothesis import strategies as st

from semlens.models import OpenQuestion, normalise, read_words, score

COLOURS = ("red", "dark red", "blue", "A lot of green")


@pytest.mark.parametrize(
    ("question", "reply", "answer"),
    [
        ("Anyone home?", "Yes.", "yes"),
        ("Anyone home?", "The answer is yes", "yes"),
        ("Anyone home?", "No, the house is empty.", "no"),
        ("How many cats are there?", "Two", "2"),
        ("How many cats are there?", "There are three cats in the picture.", "3"),
        ("How many cats are there?", "None.", "0"),
        ("What color is the bus?", " The bus is red.<end_of_utterance>", "red"),
        ("What color is the bus?", "<think>Blue? No.</think>\n**Answer:** Red", "red"),
        ("Is the bus red or blue?", "Blue.", "blue"),
        ("What is on the desk?", "A laptop. It is open.", "laptop"),
        ("Is the bus red or blue?", "The bus in the image appears to be red.", "red"),
        ("How many cats are there?", "Sure! Twenty-one.", "21"),
        ("How many cats are there?", "There are no cats.", "0"),
        ("Which is larger, the cat or the dog?", "The dog is larger.", "dog"),
        ("What does the poster say?", "Yes We Can", "yes we can"),
        ("How cold is it?", "-5", "-5"),
        ("What is the invoice number?", "No. 12345", "no 12345"),
        ("What color is it?", '{"answer": "red"}', "red"),
        ("What is this?", "I'm not sure.", None),
        ("What time is it?", "10:30", "10:30"),
        ("What does the sign say?", "No parking", "no parking"),
        ("Which letter is this?", "A", "a"),
        ("What is this?", "I'm sorry, I can't help with that.", None),
        ("What is this?", "<think>It might be", None),
        ("What is this?", " ...", None),
        ("What is this?", None, None),
    ],
)
def test_an_open_answer_is_read_from_a_reply(question, reply, answer):
    assert read_words(OpenQuestion(question), reply) == answer


@pytest.mark.parametrize(
    ("reply", "option"),
    [
        ("B", "dark red"),
        ("(c)", "blue"),
        ("Answer: C.", "blue"),
        ("The correct option is A) red", "red"),
        ("Dark red.", "dark red"),
        ("It looks blue to me", "blue"),
        ("A lot of green", "A lot of green"),
        ("I think it's B.", "dark red"),
        ("A is correct", "red"),
        ("B. The closest other choice is C.", "dark red"),
        ("Let me look for red first.\nNone.\n\n**C. blue**", "blue"),
        ("B is not right, it is C.", None),
        ("Sorry, I am unable to assess blue.", None),
        ("Option A is wrong, option B is correct.", None),
        ("A. blue", None),
        ("A or B", None),
        ("B, C", None),
        ("red or blue", None),
        ("It is not blue", None),
        ("E", None),
        ("I cannot tell.", None),
    ],
)
def test_an_option_is_read_by_letter_or_by_name_and_never_guessed(reply, option):
    assert read_words(OpenQuestion("Which color?", COLOURS), reply) == option


def test_options_that_differ_only_in_marks_are_told_apart():
    question = OpenQuestion("Which?", ("<5", ">5", "5"))
    assert [read_words(question, reply) for reply in (">5", "5.", "A. >5")] == [">5", "5", None]


@pytest.mark.parametrize(
    ("typed", "normal"), [("Dont know", "don't know"), ("red, white", "red white"), ("1/2", "1 2"), ("U.S.", "us")]
)
def test_normalising_follows_the_official_rules(typed, normal):
    assert normalise(typed) == normal


@given(st.lists(st.sampled_from("abc"), min_size=10, max_size=10))
def test_soft_accuracy_is_the_mean_over_leaving_out_each_annotator(panel):
    others = [panel[:index] + panel[index + 1 :] for index in range(10)]
    assert score("a", panel) == pytest.approx(sum(min(1, rest.count("a") / 3) for rest in others) / 10)


def test_a_short_list_of_answers_names_what_is_acceptable():
    assert [score(answer, ["sofa", "couch"]) for answer in ("couch", "bed", None)] == [1, 0, 0]
    assert [score(answer, ["12.50"]) for answer in ("12.5", "-12.5")] == [1, 0]
