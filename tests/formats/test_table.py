import base64

import pytest

from semlens.core import InputError
from semlens.formats import Question, read_input, text


@pytest.mark.parametrize(
    "content",
    [
        'image,question,answer\na.jpg,"Hot, or not?",yes\nsub/b.jpg,How many?,2\na.jpg,Why?,',
        "\ufeffPhoto;QUESTION;Answer;\r\na.jpg;Hot, or not?;TRUE;\r\n;;;;\r\nsub\\b.jpg;How many?;2.0\r\n./a.jpg;Why?",
        "sep=^\nimage^question^answer\na.jpg^Hot, or not?^yes\nsub/b.jpg^How many?^2\na.jpg^Why?^",
        'Images, May\n\n,Q, file name, A\n0, "Hot, or not?", a.jpg, yes\n1,How many?,sub/b.jpg,2\n2,Why?,a.jpg',
        "image\ttext\tlabel\ra.jpg\tHot, or not?\tyes\rimage\ttext\tlabel\rsub/b.jpg\tHow many?\t2\ra.jpg\tWhy?\t\r",
        "|image|question|answer|\n|---|:-:|---|\n|a.jpg|Hot, or not?|yes|\n|sub/b.jpg|How many?|2|\n|a.jpg|Why?||",
    ],
)
def test_a_table_as_people_save_it(write, asked, content):
    dataset = read_input(write("q.csv", content))
    assert asked(dataset) == [("a.jpg", "Hot, or not?", "yes"), ("a.jpg", "Why?"), ("sub/b.jpg", "How many?", "2")]
    assert dataset.left_out == {}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("Title\nimage;note\na.jpg;Tea", "line 2: there is no question column among 'image', 'note'"),
        ("a.jpg,Hot?,yes", "line 1: there is no image column"),
        ("image,question,question\na.jpg,a,b", "repeat a name"),
        ("\nimage,question\na.jpg,Hot, or not?", "line 3 has 3 cells"),
        ("image,question,answer\na.jpg,Hot, or not?", "line 2: the question seems to run on"),
        ('image,question\na.jpg,"Hot?\na.jpg,Wet?', "line 2: a quote is out of place"),
        ("image,question\na.jpg,Café?".encode("cp1252"), r"not UTF-8 text \(at byte 24\)"),
        (b"PK\x03\x04", "Save the sheet as CSV"),
    ],
)
def test_a_bad_table_is_named_with_the_place(write, content, message):
    with pytest.raises(InputError, match=f"q.csv.*{message}"):
        read_input(write("q.csv", content))


def test_a_line_is_limited(write, monkeypatch):
    monkeypatch.setattr(text, "MAX_LINE_LENGTH", 20)
    with pytest.raises(InputError, match="line of over 20"):
        read_input(write("q.csv", "image,question\n" + "x" * 21))


ONE, TWO = b"\xff\xd8" * 99_999, b"\x89PNG" * 20
ONE_64, TWO_64 = (base64.b64encode(data).decode() for data in (ONE, TWO))


def tsv(*rows):
    return "".join("\t".join(map(str, row)) + "\n" for row in rows)


@pytest.mark.parametrize("name", ["bench.tsv", "bench.tsv.gz"])
def test_vlmevalkit(write, name):
    content = tsv(
        ("index", "image", "hint", "question", "A", "B", "C", "answer", "category"),
        (1, "2.0", "See the sign.", "Which letter?", "B", "A", "", "A", "ocr"),
        (2, ONE_64, "", "How many?", "1", "", "3", "C", ""),
        (3, TWO_64, "", "What?", "", "", "", "['tea', 'chai']", ""),
        (4, [ONE_64, TWO_64], "", "Same?"),
        (5, 4, "", "Different?"),
        (6, TWO_64, "", "When?"),
    )
    dataset = read_input(write(name, content))
    one, two = dataset.samples
    assert (one.name, one.read(), two.name, two.read(), two.exists()) == ("index-2", ONE, "index-3", TWO, True)
    assert one.questions == (
        Question("See the sign.\nWhich letter?", ("B",), ("B", "A"), "1", (("category", "ocr"),), "See the sign."),
        Question("How many?", ("3",), ("1", "3"), "2"),
    )
    assert two.questions == (Question("What?", ("tea", "chai"), id="3"), Question("When?", id="6"))
    assert (dataset.kind, dataset.left_out) == ("VLMEvalKit", {"several images": 2})


def test_vlmevalkit_image_paths(write):
    write("images/bench/c.jpg", b"on disk")
    (sample,) = read_input(write("bench.tsv", tsv(("index", "image_path", "question"), (1, ["c.jpg"], "Q?")))).samples
    assert (sample.name, sample.read()) == ("c.jpg", b"on disk")
    content = tsv(("index", "image_path", "image", "question"), (1, "c.jpg", TWO_64, "Q?"), (2, "d.jpg", 1, "R?"))
    (sample,) = read_input(write("bench.tsv", content)).samples
    assert (sample.name, sample.read(), len(sample.questions)) == ("c.jpg", TWO, 2)


@pytest.mark.parametrize(("index", "message"), [(9, "no row"), (1, "several rows")])
def test_a_reference_must_name_one_image(write, index, message):
    content = tsv(("index", "image", "question"), (1, ONE_64, "Q?"), (1, TWO_64, "Q?"), (2, index, "Q?"))
    with pytest.raises(InputError, match=f"line 4: .*{message}"):
        read_input(write("bench.tsv", content))


def test_a_question_may_start_as_a_comment_does(write, asked):
    assert asked(read_input(write("q.csv", "question,image\n# Pets\n# of dogs?,a.jpg\n"))) == [("a.jpg", "# of dogs?")]
    assert asked(read_input(write("q.csv", "image,question\n# Pets, mostly\na.jpg,Why?\n"))) == [("a.jpg", "Why?")]
