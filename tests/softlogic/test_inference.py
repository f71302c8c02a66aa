import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import random_programs

from semlens.core import InputError
from semlens.softlogic import Program, joins, solver, systems

PRIOR = "3: Wet(X) -> Rain(X) ^2\n1: !Rain(X) ^2"


def check_against_exact(drawn):
    if (least := random_programs.exact(drawn)) is None:
        with pytest.raises(InputError, match="hard rules cannot all hold"):
            Program(drawn.text).solve(drawn.observed, drawn.target)
        return
    solution = Program(drawn.text).solve(drawn.observed, drawn.target)
    objective, violation = random_programs.measured(drawn, np.concatenate(list(map(solution.values, drawn.target))))
    assert solution.objective == pytest.approx(least, rel=1e-5, abs=1e-6)
    assert solution.objective - solution.gap <= least + 1e-6 * max(least, 1)
    assert objective == pytest.approx(least, rel=1e-3, abs=1e-3)
    assert violation < 1e-5


@pytest.mark.parametrize("seed", range(60))
def test_objectives_equal_an_exact_solvers(seed):
    check_against_exact(random_programs.draw(seed))


@pytest.mark.parametrize("seed", range(100, 125))
def test_so_do_those_of_the_paths_for_large_programs(seed, monkeypatch):
    for module, name, value in (
        (joins, "_SAMPLE", 3),
        (joins, "_BLOCK", 7),
        (solver, "_DENSE", 0),
        (systems, "_DIRECT", 0),
        (systems, "_CG_STEPS", 300 if seed % 2 else 1),
    ):
        monkeypatch.setattr(module, name, value)
    check_against_exact(random_programs.draw(seed))


@pytest.mark.parametrize("seed", range(20))
def test_the_forces_on_an_atom_balance_unless_it_is_at_a_limit(seed):
    drawn = random_programs.draw(seed)
    if random_programs.exact(drawn) is None:
        drawn = drawn._replace(text="\n".join(line for line in drawn.text.splitlines() if " . " not in line))
    solution = Program(drawn.text).solve(drawn.observed, drawn.target)
    for *arguments, value in solution.rows("Label"):
        why = solution.explain("Label", *arguments, limit=999)
        net = sum(push["force"] for push in why["rules"])
        assert net == pytest.approx(why["up"] - why["down"], abs=1e-4)
        assert (value == 1 or net < 1e-2) and (value == 0 or net > -1e-2)


def test_an_explanation_spells_out_the_ground_rules():
    why = Program(PRIOR).solve({"Wet": {"o'hare": 0.8}}, {"Rain": ["o'hare"]}).explain("rain(o'hare)")
    assert (why["value"], why["up"], why["down"]) == (0.6, 1.2, 1.2)
    assert why["rules"][0]["rule"] == r"Wet('o\'hare') -> Rain('o\'hare') ^2"
    assert why["rules"][0]["atoms"] == [["Wet", "o'hare", 0.8], ["Rain", "o'hare", 0.6]]


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_data_frames_keep_their_constants(frame):
    wet, rain = frame({"place": [7, 8], "wet": [0.8, 0.4]}), frame({"place": [8, 7]})
    assert Program(PRIOR).solve({"WET": wet}, {"rain": rain}).rows("Rain") == [[8, 0.3], [7, 0.6]]


def test_results_do_not_depend_on_the_order_or_repeats_of_the_data():
    drawn = random_programs.draw(2)
    turned = {name: [(*key, value) for key, value in atoms.items()][::-1] * 2 for name, atoms in drawn.observed.items()}
    first, second = (Program(drawn.text).solve(observed, drawn.target) for observed in (drawn.observed, turned))
    assert first.ground_rules == second.ground_rules
    assert first.values("Label") == pytest.approx(second.values("Label"), abs=1e-5)


def test_wide_predicates_over_many_constants_do_not_overflow_their_keys():
    rows = [tuple(f"{place}-{number}" for place in range(6)) for number in range(2000)]
    program = Program("1: Seen(A, B, C, D, E, F) -> Known(A, B, C, D, E, F)")
    assert program.solve({"Seen": rows[::2]}, {"Known": rows}).values("Known").round().tolist() == [1, 0] * 1000


def test_percent_keeps_one_order_of_each_pair_and_a_lone_head_ranges_over_its_targets():
    solution = Program("1: P(A) & P(B) & A % B -> !R(A, B) ^2\n1: R(A, B) ^2").solve(
        {"P": ["b", "a"]}, {"R": [("a", "b"), ("b", "a")]}
    )
    assert solution.rows("R") == [["a", "b", 0.5], ["b", "a", 1]]


@pytest.mark.parametrize("rules", ["1: {}", "1: {} ^2", "{} .\n1: !T(A)", "1e6: {}\n1e-3: !T(A) ^2"])
def test_a_push_reaches_the_end_of_a_long_chain(rules):
    observed = {"Next": [(n, n + 1) for n in range(700)], "T": [0]}
    solution = Program(rules.format("Next(A, B) & T(A) -> T(B)")).solve(observed, {"T": range(1, 701)})
    assert solution.values("T").min() > 0.99


def test_a_light_rule_counts_beside_a_very_heavy_one():
    program = Program("1e9: P(A) -> T(A)\n0.001: T(A) -> U(A) ^2\n0.001: !U(A) ^2")
    assert program.solve({"P": {"a": 0.8}}, {"T": ["a"], "U": ["a"]}).values("U") == pytest.approx([0.4], abs=1e-4)


@pytest.mark.parametrize(("ending", "mean"), [("", 1 / 3), ("{B: B != 'z'}", 0.5), ("{B: F(A, B)}", 1)])
def test_the_size_of_a_closed_sum_counts_unlisted_atoms_as_psl_does(ending, mean):
    program = Program(f"1: F(A, +B) / @Max[1, |B|] = T(A) ^2 {ending}")
    solution = program.solve({"F": [("a", "x"), ("b", "y"), ("b", "z")]}, {"T": ["a"]})
    assert solution.values("T") == pytest.approx([mean], abs=1e-5)


WET = pd.DataFrame({"place": [7, 8], "wet": [0.8, 0.4]})


@pytest.mark.parametrize(
    "wet",
    [WET.set_index("place"), WET.set_index("place")["wet"], WET.set_axis([5, 3]), WET.to_dict("records"),
     WET.to_records(index=False), WET.to_numpy(np.float32), {"7": 0.8, "8": 0.4}],
)  # fmt: skip
def test_data_as_people_hold_it(wet):
    assert Program(PRIOR).solve({"Wet": wet}, {"Rain": WET.assign(wet=np.nan)}).rows("Rain") == [[7, 0.6], [8, 0.3]]


@pytest.mark.filterwarnings("error")
def test_a_long_filter_and_a_vanishing_weight_are_solved():
    program = Program("Rain(+X) = 1 . {X: " + "Wet(X) & " * 390 + "Wet(X)}\n1e-320: Rain(X) ^2")
    assert program.solve({"Wet": ["a"]}, {"Rain": ["a", "b"]}).rows("Rain") == [["a", 1], ["b", 0]]


def test_a_grounding_too_large_is_refused_beforehand_by_name():
    program = Program("1: !Link(A, B)\n2: Link(A, B) & Link(C, D) -> Link(A, B) | Far(C, D)", "my.psl", memory=1)
    with pytest.raises(
        InputError, match=r"my.psl, line 2: the rule `2: Link\(A, B\) & .* about [\d,]{11} ground rules"
    ):
        program.solve({"Far": []}, {"Link": [(n, n + 1) for n in range(30_000)]})


@pytest.mark.parametrize(
    ("rules", "observed", "target", "cause"),
    [
        (PRIOR, {}, {"Rain": ["a"]}, "Wet, for which there is no data"),
        (PRIOR, {"Wet": ["a"]}, {"Rain": ["a"], "Snow": ["a"]}, "No rule has the target Snow"),
        (PRIOR, {"Wet": ["a", "b"]}, {"Rain": ["a"]}, r"reaches Rain\('b'\), which is neither"),
        (PRIOR, {"Wet": ["a"], "Rain": ["a"]}, {"Rain": ["a"]}, r"Rain\('a'\) is a target in"),
        (PRIOR, {"Wet": [("a", 1), ("a", 0.5)]}, {"Rain": ["a"]}, "is 1 in the data of Wet, and 0.5"),
        (PRIOR, {"Wet": {"a": 80}}, {"Rain": ["a"]}, "value 80"),
        (PRIOR, {"Wet": {"a": [1]}}, {"Rain": ["a"]}, "no number"),
        (PRIOR, {"Wet": [[["a"]]]}, {"Rain": ["a"]}, "a list or a mapping in column 1"),
        ("Rain(+X) = 1e200 .", {}, {"Rain": ["a"]}, "coefficient is over"),
        (PRIOR, {"Wet": pd.DataFrame({"x": ["a", None]})}, {"Rain": ["a"]}, "empty cell"),
        (PRIOR, {"Wet": [("a", "b", 1)]}, {"Rain": ["a"]}, "1 arguments"),
        ("1: !Wet(Y) -> Rain(X)", {"Wet": ["a"]}, {"Rain": ["a"]}, "variable Y"),
        ("Rain(+X) = 1 . {X: Rain(X)}", {}, {"Rain": ["a"]}, "filter cannot read"),
        ("Rain(+X) <= 1 .\nWet(X) -> Rain(X) .", {"Wet": ["a", "b"]}, {"Rain": ["a", "b"]}, r"Wet\('a'\) -> .*line 2"),
    ],
)
def test_bad_data_is_named(rules, observed, target, cause):
    with pytest.raises(InputError, match=cause):
        Program(rules).solve(observed, target)


@pytest.mark.parametrize("power", ["^2", ""])
def test_learning_finds_which_source_to_trust(power):
    def data(seed):
        rng = np.random.default_rng(seed)
        truth = rng.integers(2, size=200)
        good, noise = np.where(rng.random(200) < 0.9, truth, 1 - truth), rng.integers(2, size=200)
        return {"Good": dict(enumerate(good)), "Noise": dict(enumerate(noise))}, {"Is": range(200)}, truth

    program = Program(f"1: Good(X) = Is(X) {power}\n3: Noise(X) = Is(X) {power}\nIs(X) <= 1 .")
    observed, target, truth = data(0)
    learned = program.learn(observed, target, {"Is": dict(enumerate(truth[:150]))})
    observed, target, truth = data(1)
    before, after = (np.mean(each.solve(observed, target).values("Is").round() == truth) for each in (program, learned))
    assert before < 0.6 < 0.85 < after
    assert [rule.weight is None for rule in Program(str(learned)).rules] == [False, False, True]
