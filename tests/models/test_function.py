import numpy as np
import pytest
import torch
from toy_world import picture

from semlens.core import InputError, ModelError
from semlens.models import load_model
from semlens.models.replies import read_reply

YES = ["Yes", " yes.", "**Yes**, there is.", "Yes there is", "The answer is yes.", "True",
       "Answer: YES<|im_end|>",
       "<think>No, wait.</think>\nYes", "I see a dog. So, yes.",
       "\\boxed{\\text{Yes}}", "<answer>yes</answer>", "Based on the image, yes, it is.", "Sure! Yeah.",
       "Yes. If it were dry, the answer would be no.", "Yes\n\nQuestion: Is it red? Answer: No"]  # fmt: skip
NO = ["No", "no.", "No, there is not.", "No<eos>", "Yes, a cat, but the answer is no.", "False.", "No\nIt is a cat.",
      "No there isn't", "I would say no.", "The answer is no because it is dry.", "No, I can't see a dog.",
      "No. If it were wet, the answer would be yes."]  # fmt: skip
NEITHER = ["", "Nothing", "No dog is visible.", "Yes or no?", "yes/no", "<think>Yes", "I do not know", "Yesterday",
           "No idea", "Yes. Wait. No.", "I cannot answer yes or no.", "No, I can't tell from this image.",
           "It is hard to say whether the answer is yes."]  # fmt: skip


@pytest.mark.parametrize(("texts", "expected"), [(YES, True), (NO, False), (NEITHER, None)])
def test_replies(texts, expected):
    assert {text: read_reply(text).yes for text in texts} == dict.fromkeys(texts, expected)


def ask(function, **options):
    return load_model(function, **options).look(picture([])).ask(["Q?"])[0]


@pytest.mark.parametrize(
    ("reply", "probability"),
    [
        (0.25, 0.25),
        (True, 1),
        (np.False_, 0),
        (torch.tensor(0.5), 0.5),
        ("Yes.", 1),
        (None, None),
        (float("nan"), None),
    ],
)
def test_a_function_may_return_any_kind_of_answer(reply, probability):
    assert ask(lambda image, question: reply).probability == probability


@pytest.mark.parametrize("reply", [3.5, -1, {"answer": "yes"}])
def test_anything_else_is_an_error(reply):
    with pytest.raises(ModelError, match="Return the probability"):
        ask(lambda image, question: reply)


def test_options_apply_to_a_function():
    answer = ask(lambda i, q: f"{i.size} {q}", prompt_template="<{question}>", system_prompt="S", image_size=40)
    assert answer.text == "(40, 20) S\n<Q?>"


def test_a_function_is_found_by_file_or_module(tmp_path):
    (tmp_path / "mine.py").write_text("def answer(image, question):\n    return 0.75\n")
    assert ask(f"{tmp_path}/mine.py:answer").probability == 0.75
    assert ask("toy_world:always_yes").yes
    for spec, message in [("absent.py:f", "no file"), ("absent:f", "No module"), ("toy_world:THINGS", "no callable")]:
        with pytest.raises(ModelError, match=message):
            load_model(spec)


def test_a_template_needs_a_place_for_the_question():
    with pytest.raises(InputError, match="no place for the question"):
        load_model(print, prompt_template="Answer yes or no.")
