import csv
import io
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from semlens.core import InputError
from semlens.formats import Question, listing, read_input

BASE = {"image": "a.jpg", "question": "Which?"}


@pytest.fixture
def questions(write):
    return lambda *records: read_input(write("q.jsonl", [BASE | r for r in records])).samples[0].questions


@pytest.mark.parametrize(
    ("written", "answers"),
    [
        (True, ("yes",)),
        (0, ("0",)),
        (2.0, ("2",)),
        (2.5, ("2.5",)),
        ("2.0", ("2.0",)),
        (" The\xa0Cat. ", ("The Cat.",)),
        ("None", ("None",)),
        (None, ()),
        (float("nan"), ()),
        ([False, "no", None], ("no", "no")),
        ([{"answer": "a", "answer_id": 1}], ("a",)),
        ({"text": ["a", "b"]}, ("a", "b")),
        ("['a', \"it's\"]", ("a", "it's")),
        ("['a' 'b']", ("a", "b")),
        ("[0.1, 0.5]", ("[0.1, 0.5]",)),
        ("[blank]", ("[blank]",)),
    ],
)
def test_answers(questions, written, answers):
    assert questions({"answer": written})[0].answers == answers


def test_columns_go_by_many_names(write):
    record = {"File Name": "a.jpg", "PROMPT": "Why?", "Label": "so", "questionId": 3, "Type": "cause", "x": {}}
    for name, content in (("a.json", [record]), ("b.json", record), ("c.json", {"v": 1, "data": [record]})):
        (sample,) = read_input(write(name, content)).samples
        assert sample.questions == (Question("Why?", ("so",), (), "3", (("category", "cause"),)),)


@pytest.mark.parametrize(
    ("options", "written", "meant"),
    [
        (["red", "blue"], ["Blue", "red"], ["blue", "red"]),
        (["red", "blue"], ["B", "(a)", "B. blue", "red"], ["blue", "red", "blue", "red"]),
        (["red", "blue"], [1, 0], ["blue", "red"]),
        (["red", "blue"], [1, 2], ["red", "blue"]),
        (["4", "5", "0"], ["0"], ["0"]),
        (["4", "5", "0"], [0, 5], ["0", "5"]),
        (["True", "False"], [False], ["False"]),
        (["A. red", "B. blue"], ["B"], ["blue"]),
        ({"A": "red", "C": "blue"}, ["C"], ["blue"]),
        ("red | blue", ["B"], ["blue"]),
        ("1,000, 2,000", ["B"], ["2,000"]),
    ],
)
def test_the_whole_file_settles_what_an_answer_means(questions, options, written, meant):
    found = questions(*({"choices": options, "answer": answer} for answer in written))
    assert [question.answers for question in found] == [(option,) for option in meant]
    assert all(question.answers[0] in question.options for question in found)


@pytest.mark.parametrize(
    ("records", "message"),
    [
        ([{"options": ["x", "y", "z"], "answer": n} for n in (1, 2)], r"line 1.*from 0 \('y'\) or .*from 1 \('x'\)"),
        ([{"options": ["x", "y"], "answer": n} for n in (0, 0, 2)], "line 3.*'2' is none of"),
        ([{"options": ["B", "A"], "answer": "A"}], "text .* or a letter"),
        ([{"options": [2, 3, 4], "answer": 2}], "text .* or a position"),
        ([{"options": ["x", "y"], "answer": a} for a in "AC"], "line 2.*'C' is none of"),
        ([{"options": list(range(27))}], "2 to 26 options, not 27"),
        ([{}, {"question": "?" * 4001}], "line 2.*4,001 characters"),
        ([{"question": ["a"]}], "is not text"),
        ([{"question": "\ud83d"}], "half a character"),
        ([{"image": "https://example.invalid/a.jpg"}], "URL, and none is fetched"),
        ([{"image": "*" * 2000}], "neither a file name nor base64"),
        ([{"image": "z.jpg"}], "'z.jpg'.*--images"),
        ([{"Question": "Why?"}], "repeat a name"),
        ([{"question": None}], "no question: 1"),
    ],
)
def test_what_cannot_be_read_is_named(questions, records, message):
    with pytest.raises(InputError, match=f"q.jsonl.*{message}"):
        questions(*records)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{json.dumps(BASE)}\n\n{{'a': 1}}", "line 3 is not valid JSON"),
        (f"[{json.dumps(BASE)},", "truncated"),
        ('{"image": "a.jpg", "note": "Tea."}', "no question column among 'image', 'note'"),
        ("[" * 10**5, "not valid JSON"),
    ],
    ids=range(4),
)
def test_bad_json_is_named(write, text, message):
    with pytest.raises(InputError, match=message):
        read_input(write("q.jsonl", text))


def test_the_number_of_questions_is_limited(questions, monkeypatch):
    monkeypatch.setattr(listing, "MAX_QUESTIONS", 2)
    with pytest.raises(InputError, match="line 3: over the limit of 2"):
        questions({}, {}, {})


def test_a_missing_image_stays_listed(write, tmp_path):
    write("elsewhere/c.jpg")
    path = write("q.jsonl", [BASE | {"image": name} for name in ("c.jpg", "x" * 300 + ".jpg", "./c.jpg")])
    samples = read_input(path, tmp_path / "elsewhere").samples
    assert [(sample.exists(), len(sample.questions)) for sample in samples] == [(True, 2), (False, 1)]


TEXT = st.text(st.sampled_from("ab é猫,;|\t\n\"'\\?#[]"), max_size=12).map("Q{}.".format)
ROWS = st.lists(st.tuples(st.sampled_from(["a.jpg", "sub/b.jpg"]), TEXT, TEXT), min_size=1, max_size=6)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(ROWS, st.sampled_from([",", ";", "\t", "json", "jsonl", "parquet"]), st.sampled_from(["", ".gz"]))
def test_round_trip(write, asked, rows, form, packed):
    records = content = [dict(zip(("image", "question", "answer"), row, strict=True)) for row in rows]
    if form == "parquet":
        pq.write_table(pa.Table.from_pylist(records), buffer := io.BytesIO())
        content = buffer.getvalue()
    elif len(form) == 1:
        csv.writer(text := io.StringIO(), delimiter=form).writerows([records[0].keys(), *rows])
        form, content = "csv", text.getvalue()
    in_order = sorted(rows, key=lambda row: row[0] != rows[0][0])
    assert asked(read_input(write(f"q.{form}{packed}", content))) == in_order
