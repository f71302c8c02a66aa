import json

import pytest


@pytest.fixture
def arguments(tmp_path):
    files = {
        "rules.psl": "1: Wet(X) -> Rain(X) ^2\n1: !rain(X) ^2\n",
        "a": "road\t0.8\n",
        "b": "roof\n",
        "c": "road\nroof\n",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    return [
        "psl",
        tmp_path / "rules.psl",
        *(f"--observed=WET={tmp_path / n}" for n in "ab"),
        f"--target=Rain={tmp_path}/c",
    ]


def test_values_as_json_or_rows(command, arguments):
    result = json.loads(command(*arguments, "--json")[1])
    assert (result["values"], result["ground_rules"]) == ({"Rain": [["road", 0.4], ["roof", 0.5]]}, 4)
    assert result["objective"] == pytest.approx(0.82)
    assert command(*arguments)[1] == "Rain\troad\t0.400000\nRain\troof\t0.500000\n"
    assert "+0.800  1: Wet('road') -> Rain('road') ^2" in command(*arguments, "--explain", "rain(road)")[1]


def test_learned_rules_are_saved_and_overwrite_nothing(command, arguments, tmp_path):
    learning = [*arguments, f"--truth=Rain={tmp_path}/b", "--json", "--save-rules"]
    values = json.loads(command(*learning, tmp_path / "learned.psl")[1])["values"]
    assert values["Rain"][1][1] > 0.9
    assert json.loads(command("psl", tmp_path / "learned.psl", *arguments[2:], "--json")[1])["values"] == values
    assert command(*learning, arguments[1])[0] == 2 and arguments[1].read_text().startswith("1: Wet")


def test_a_syntax_error_exits_with_its_place(command, arguments):
    arguments[1].write_text("1: Wet(X) => Rain(X)")
    status, _, errors = command(*arguments)
    assert status == 2 and "rules.psl, line 1, column 12" in errors
