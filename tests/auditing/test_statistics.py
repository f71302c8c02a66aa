import numpy as np
import pytest
from scipy import stats
from toy_world import logical, picture, word_spotter

import semlens
from semlens.auditing.intervals import ClusteredRate, paired_difference
from semlens.core import RunError


def estimate(counts, totals):
    rate = ClusteredRate()
    for count, total in zip(counts, totals, strict=True):
        rate.add(int(count), int(total))
    return rate.estimate()


@pytest.mark.parametrize(("images", "a", "b"), [(8, 2, 3), (40, 2, 3), (40, 0.5, 4.5), (200, 0.2, 0.2)])
def test_intervals_cover_the_truth_when_an_images_answers_are_alike(images, a, b):
    rng, covered = np.random.default_rng(0), []
    for _ in range(600):
        totals = rng.integers(20, 60, images)
        rate = estimate(rng.binomial(totals, rng.beta(a, b, images)), totals)
        covered.append(rate["low"] <= a / (a + b) <= rate["high"])
    assert 0.92 <= np.mean(covered) <= 0.98


def test_repeating_questions_on_the_same_images_adds_no_certainty():
    counts = np.array([0, 1, 1, 0, 1] * 4)
    once, often = estimate(counts, [1] * 20), estimate(counts * 50, [50] * 20)
    assert (often["low"], often["high"]) == pytest.approx((once["low"], once["high"]))


def test_no_contradictions_on_few_images_is_not_certainty():
    assert estimate([0] * 5, [48] * 5)["high"] > 0.3
    assert (estimate([3], [48])["low"], estimate([3], [48])["high"]) == (0, 1)


def test_with_equal_totals_the_paired_interval_is_students():
    first, second = np.random.default_rng(0).integers(0, 40, (2, 25))
    result = paired_difference([(n, 40) for n in first], [(n, 40) for n in second])
    expected = stats.ttest_rel(second / 40, first / 40).confidence_interval()
    assert (result["low"], result["high"]) == pytest.approx(tuple(expected))


def test_compare_pairs_the_images_in_common(coco, tmp_path):
    before = semlens.audit(coco, word_spotter, tmp_path / "a", limit=8)
    semlens.audit(coco, logical, tmp_path / "b")
    result = semlens.compare(tmp_path / "a", tmp_path / "b")
    change = result["figures"]["contradiction_rate"]
    assert result["images"] == result["images_with_same_questions"] == 8
    assert change["low"] < change["difference"] == -before["contradiction_rate"] < change["high"] < 0
    assert result["figures"]["plain_accuracy"]["difference"] == 0
    assert result["probes"]["logic"]["families"]["not"]["contradiction_rate"]["difference"] == -1


def test_compare_needs_two_finished_runs_on_the_same_pictures(photos, tmp_path):
    picture(["dog"], 500).save(tmp_path / "000.png")
    semlens.audit(tmp_path / "000.png", logical, tmp_path / "a")
    semlens.audit(photos / "000.png", logical, tmp_path / "b")
    with pytest.raises(RunError, match="no image in common"):
        semlens.compare(tmp_path / "a", tmp_path / "b")
    with pytest.raises(RunError, match="an audit that has finished"):
        semlens.compare(tmp_path / "a", tmp_path)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda lines: lines[1:], "lacks a row"),
        (lambda lines: lines[::2] + lines[1::2], "apart|lacks a row"),
    ],
)
def test_rows_that_were_removed_or_sorted_are_not_misread(coco, tmp_path, change, message):
    semlens.audit(coco, word_spotter, tmp_path, limit=2, repair=True)
    answers = tmp_path / "answers.jsonl"
    answers.write_text("\n".join(change(answers.read_text().splitlines())))
    with pytest.raises(semlens.SemlensError, match=message):
        semlens.compare(tmp_path, tmp_path)


def test_two_images_that_move_alike_prove_nothing():
    result = paired_difference([(4, 16), (8, 16)], [(0, 16), (4, 16)])
    assert result["low"] < result["difference"] == -0.25 < 0 < result["high"]
