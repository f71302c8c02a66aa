import pytest
from hypothesis import given
from hypothesis import strategies as st

from semlens.core import InputError
from semlens.softlogic import Program
from semlens.softlogic.rules import spelled
from semlens.softlogic.syntax import parse_atom, parse_rules


def meaning(text):
    [rule] = parse_rules(text)
    addends = sorted((atom.key, [getattr(t, "name", t) for t in atom.terms], factor) for factor, atom in rule.addends)
    return rule.weight, rule.squared, addends, rule.constant, len(rule.conditions)


@pytest.mark.parametrize(
    "text",
    [
        "2: A(X) && B(X, Y) && (X != Y) >> C(Y) || ~D(Y) ^2",
        "2.0 : c(Y) | !d(Y) <- a(X) & b(X,Y) & X ~= Y ^ 2",
        "2e0: (C(Y) | (!D(Y))) << ((A(X) & B(X, Y)) & (X - Y)) ^2 // why",
        "/* a\nb */ 2: !A(X) | !B(X, Y) | X == Y | C(Y) | !!!D(Y) ^2 # why",
        "2: A(X)\n  & B(X, Y)\n  & X != Y\n  -> C(Y)\n  | !D(Y)\n  ^2\r\n",
    ],
)
def test_spellings_of_one_clause(text):
    assert meaning(text) == meaning("2: A(X) & B(X, Y) & X != Y -> C(Y) | !D(Y) ^2")


@pytest.mark.parametrize(
    "text",
    [
        "A(X) / 2 - B(X) <= 1 .",
        "B(X) + 1 >= .5 A(X).",
        "(A(X) - 2 * B(X)) / 2 <= @Max[1, 0] .",
        "0.5 * A(X) + -1 <= B(X) .",
    ],
)
def test_spellings_of_one_inequality(text):
    assert meaning(text) == (None, False, [("a", ["X"], 0.5), ("b", ["X"], -1)], -1, 0)


@given(
    st.permutations(
        ["1: !A(X)", "2 * A(X) <= 1 .", "A(X) -> B(X) .", "1: A(+X) = 1 {X: B(X)}", "3: B(X) <= 1", "1: A(X) | B(X)"]
    )
)
def test_rules_end_where_the_next_begins_and_print_as_they_were_read(lines):
    assert str(Program("\n".join(lines))).splitlines() == lines


@pytest.mark.parametrize(
    ("text", "place", "cause"),
    [
        ("1: A(X) -> B(X)\n2: A(X & B(X)", "line 2, column 8", "expected ',' or ')'"),
        ("A(X) -> B(X)\n1: !B(X)", "line 1, column 13", "full stop"),
        ("1: A(X) -> B(X) .", "line 1, column 17", "hard rule"),
        ("A(X) -> B(X) ^2 .", "line 1, column 14", "squared"),
        ("1: A(X) -> B(X) ^3", "line 1, column 17", "^1 or ^2"),
        ("1: A(X) | B(X) -> C(X)", "line 1, column 9", "body"),
        ("1: A(X) -> B(X) & C(X)", "line 1, column 17", "head"),
        ("1: A(X) B(X) -> C(X)", "line 1, column 9", "operator"),
        ("-1: A(X)", "line 1, column 1", "negative"),
        ("1: A(X, 3) -> B(X)", "line 1, column 9", "constant in quotes"),
        ("1: A(X, 'a) -> B(X)", "line 1, column 9", "never closed"),
        ("1: A(X) -> a(X, X)", "line 1, column 12", "2 arguments here, and 1 before"),
        ("1: A(X) * B(X) <= 1", "line 1, column 9", "linear"),
        ("1: A(X) / 0 <= 1", "line 1, column 9", "divides by 0"),
        ("1: A(X) < 1", "line 1, column 9", "<= or >="),
        ("1: A(+X) -> B(X)", "line 1, column 6", "arithmetic"),
        ("A(X) <= |Y| .", "line 1, column 10", "not summed"),
        ("1: A(X) & X != Y -> B(X)", "line 1, column 4", "variable Y"),
        ("1: " + "(" * 99 + "A(X)" + ")" * 99, "line 1, column 55", "nested"),
        ("1: A(X)\r# a comment\r2: A(X", "line 3, column 7", "expected ',' or ')'"),
        pytest.param("1: " + "A(X) & " * 500 + "A(X)", "line 1, column 2811", "2,000 tokens", id="long"),
    ],
)
def test_an_error_gives_line_column_and_cause(text, place, cause):
    with pytest.raises(InputError) as raised:
        parse_rules(text, "my.psl")
    assert str(raised.value).startswith(f"my.psl, {place}: ")
    assert cause in str(raised.value)


@given(st.lists(st.sampled_from([*"()|&!.:,+-*/={}[]\n^", "A(X)", "B(+Y)", "X", "1", "->", "<=", "^2", "@Min", "'c'"])))
def test_any_text_is_rules_or_an_input_error(pieces):
    try:
        rules = parse_rules(" ".join(pieces))
    except InputError as error:
        assert str(error).startswith("rules")
    else:
        assert all(rule.addends for rule in rules)


@given(st.lists(st.text("a ,'\"\\)(", max_size=5), min_size=1, max_size=3))
def test_a_spelled_atom_reads_back(constants):
    assert parse_atom(spelled("P", constants)) == ("P", constants)
