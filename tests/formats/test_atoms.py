import gzip

import pytest

from semlens.core import InputError
from semlens.formats.atoms import read_atoms

CLEAN = "Ann Lee\tBo\t0.5\nBo\tCy\t1\n"


def read(tmp_path, text, arity=2):
    (path := tmp_path / "knows.txt").write_bytes(text if isinstance(text, bytes) else text.encode())
    columns, values = read_atoms(path, "Knows", arity)
    return [list(row) for row in zip(*columns, values, strict=True)]


@pytest.mark.parametrize(
    "text",
    [
        gzip.compress(CLEAN.encode()),
        "\ufeff" + CLEAN.replace("\n", "\r\n\r\n"),
        "Ann Lee\tBo\t0.5\t\n\t\t\nBo\tCy",
        "Who knows whom\n\nA\tB\tValue\n" + CLEAN,
        "# exported\n" + CLEAN.replace("\t", ", "),
        "sep=;\nfirst;second;truth\nAnn Lee;Bo;0,5\nBo;Cy;TRUE\n",
        '"Ann Lee"\t"Bo"\t"0.5"\n"Bo"\t"Cy"\t"1"\n',
        '"Ann Lee" Bo 0.5\nBo   Cy 1\n',
    ],
)
def test_files_as_people_save_them(tmp_path, text):
    assert read(tmp_path, text) == [["Ann Lee", "Bo", 0.5], ["Bo", "Cy", 1]]


def test_one_argument_may_hold_spaces_and_commas(tmp_path):
    assert read(tmp_path, "New York\nRoom 1\nParis, Texas\n", 1) == [
        ["New York", 1],
        ["Room 1", 1],
        ["Paris, Texas", 1],
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN + "Cy\n", "line 3: 1 cells"),
        (CLEAN + "a\tb\t7\n", "line 3: the value is '7'"),
        ("a\tb\tc\td\n", "line 1"),
        ("a\tb\tNaN\n" + CLEAN, "line 1: the value is 'NaN'"),
        ("a\tb\na\tc\tmuch\n" + CLEAN, "line 2: the value is 'much'"),
        ("a\tb\tabout 0.8\n" + CLEAN, "line 1: the value is 'about 0.8'"),
        (CLEAN + "a\tb\t\n", "line 3: the value is ''"),
    ],
)
def test_a_bad_line_is_named(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text)
