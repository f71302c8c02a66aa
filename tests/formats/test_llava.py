import json

import pytest

from semlens.core import InputError
from semlens.formats import read_input


def talk(*said):
    return [{"from": ("human", "gpt")[turn % 2], "value": value} for turn, value in enumerate(said)]


@pytest.mark.parametrize("name", ["llava.json", "llava.jsonl", "llava.json.gz"])
def test_each_turn_is_a_question(write, asked, name):
    records = [
        {"id": "t", "conversations": talk("Tell a joke.", "No.")},
        {"id": "x", "image": "a.jpg", "conversations": talk("<image>\nWhat?\nBe  brief.", "Tea", "Where?", "['a']")},
        {"id": "m", "image": ["a.jpg", "sub/b.jpg"], "conversations": talk("<image><image>Same?", "No")},
        {"id": 7, "image": ["sub/b.jpg"], "conversations": talk("Hot?\n<image>")},
    ]
    dataset = read_input(write(name, records))
    assert asked(dataset) == [
        ("a.jpg", "What?\nBe  brief.", "Tea"),
        ("a.jpg", "Where?", "['a']"),
        ("sub/b.jpg", "Hot?"),
    ]
    assert [q.id for s in dataset.samples for q in s.questions] == ["x-1", "x-2", "7"]
    assert (dataset.kind, dataset.left_out) == ("LLaVA", {"no image": 1, "several images": 1})


def test_evaluation_lines(write, asked):
    lines = [{"question_id": 1, "image": "a.jpg", "text": "Hot?"}, {"image": "a.jpg", "text": "Wet?", "label": "no"}]
    assert asked(read_input(write("pope.json", "\n".join(map(json.dumps, lines))))) == [
        ("a.jpg", "Hot?"),
        ("a.jpg", "Wet?", "no"),
    ]


@pytest.mark.parametrize(("turns", "message"), [(talk("a", "b")[1:], "turn 1 is from 'gpt'"), ("Hi", "not a list")])
def test_a_broken_conversation_is_named(write, turns, message):
    with pytest.raises(InputError, match=f"llava.json, record 1: .*{message}"):
        read_input(write("llava.json", [{"image": "a.jpg", "conversations": turns}]))
