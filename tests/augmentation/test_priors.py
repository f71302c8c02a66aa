import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from semlens.augmentation.priors.figures import figures
from semlens.augmentation.priors.grouping import OTHER, Groups, openings
from semlens.augmentation.priors.searching import shifted_sides
from semlens.augmentation.priors.targets import targets
from semlens.augmentation.priors.thinning import against_the_shift

ROWS = st.lists(
    st.tuples(st.integers(0, 40), st.sampled_from("st"), st.sampled_from(["", *"aaabbcd"])), min_size=20, max_size=80
)
SHARE = st.floats(0.05, 0.8)


def grouped(rows):
    photos, types, answers = zip(*rows, strict=True)
    return Groups.build(types, answers), np.unique(photos, return_inverse=True)[1]


def test_a_type_is_the_longest_opening_that_enough_questions_share():
    forms = {"What color is the {}?": 20, "Look.\nWhat COLOR are {}?": 10, "what color {}": 10, "Why {}?": 19}
    texts = [form.format(number) for form, count in forms.items() for number in range(count)]
    assert openings([*texts, "?"]) == ["what color is the"] * 20 + ["what color"] * 20 + [OTHER] * 20


def test_figures_match_a_worked_example():
    train, test = ["a"] * 14 + ["b"] * 8 + ["c"] * 2 + ["d", ""], ["a", "c", "c", "d", "e"]
    in_train = np.arange(31) < 26
    assert figures(Groups.build(["t"] * 31, train + test), {"train": in_train, "test": ~in_train}) == {
        "prior": {"train": 0.56, "test": 0.2},
        "inverted_prior": {"train": 0.08, "test": 0.4},
        "answers_seen_in_train": {"train": 1, "test": 0.8},
    }


def test_level_types_lean_different_ways_so_that_no_one_answer_wins_test():
    groups, photos = grouped([(n, "st"[n % 2], ["yes", "no"][n // 2 % 2]) for n in range(400)])
    assert targets(groups, photos, 0.3) == pytest.approx([0.075, 0.525, 0.525, 0.075])


@given(ROWS, SHARE)
def test_targets_keep_each_types_share_and_leave_both_sides_every_answer(rows, share):
    groups, photos = grouped(rows)
    fractions, counts = targets(groups, photos, share), groups.counts()
    assert ((fractions > 0) & (fractions < 1)).all()
    assert np.bincount(groups.type, fractions * counts) == pytest.approx(share * np.bincount(groups.type, counts))


@settings(max_examples=30)
@given(ROWS, SHARE, st.integers(0, 9))
def test_each_photo_is_on_one_side_and_thinning_takes_at_most_half_of_test(rows, share, seed):
    groups, photos = grouped(rows)
    sides = shifted_sides(groups, photos, {"train": 0.9 - share, "validation": 0.1, "test": share}, seed)
    assert (sum(sides.values()) == 1).all()
    assert sum(len(set(photos[side])) for side in sides.values()) == len(set(photos))
    assert abs(sides["test"].sum() - share * len(rows)) <= np.bincount(photos).max()
    thinned = against_the_shift(groups, sides, seed)
    assert not (thinned & ~sides["test"]).any()
    assert 2 * thinned.sum() <= sides["test"].sum()
