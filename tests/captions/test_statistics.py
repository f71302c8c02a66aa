import json
import random

import pytest
from scipy import stats

import semlens
from semlens.core import InputError

WORDS = ["dog", "cat", "bus", "red", "runs", "sits", "tree", "boat", "kite", "man"]


def made(seed, images=40):
    """References, and a function that keeps each word of the first with some chance."""
    rng = random.Random(seed)
    references = [[" ".join(rng.choices(WORDS, k=6)) for _ in range(2)] for _ in range(images)]

    def system(chance):
        return [" ".join(w if rng.random() < chance else "noise" for w in own[0].split()) for own in references]

    return references, system


def test_a_comparison_has_each_system_s_own_scores_and_finds_the_better_one():
    references, system = made(0)
    worse, better = system(0.5), system(0.8)
    backwards = dict(reversed(list(enumerate(better))))
    result = semlens.caption_compare(dict(enumerate(worse)), backwards, dict(enumerate(references)))
    alone = [semlens.caption_score(each, references, intervals=True) for each in (worse, better)]
    for name, row in result["metrics"].items():
        assert [row["first"], row["second"]] == pytest.approx([each["corpus"][name] for each in alone])
        assert 0 < row["low"] < row["difference"] < row["high"]
        assert row["p_value"] < 0.01
        assert alone[0]["intervals"][name]["low"] < row["first"] < alone[0]["intervals"][name]["high"]
    assert {row["p_value"] for row in semlens.caption_compare(worse, worse, references)["metrics"].values()} == {1}


def test_equal_systems_are_seldom_told_apart():
    values = []
    for references, system in map(made, range(100)):
        result = semlens.caption_compare(system(0.6), system(0.6), references, metrics="bleu2", resamples=100)
        values.append(result["metrics"]["bleu2"]["p_value"])
    assert sum(value < 0.05 for value in values) <= 10
    assert 0.4 < sum(values) / len(values) < 0.6


def test_copies_of_an_image_do_not_narrow_an_interval():
    references, system = made(1)
    captions, options = system(0.5), {"metrics": "rouge_l", "intervals": True}
    once, often = (semlens.caption_score(captions * n, references * n, **options) for n in (1, 9))
    assert often["intervals"]["rouge_l"] == pytest.approx(once["intervals"]["rouge_l"])


def test_systems_with_other_images_are_refused():
    with pytest.raises(InputError, match=r"has the ids 'b', 'c' \(2\)"):
        semlens.caption_compare({"a": "x", "b": "y"}, {"a": "x", "c": "y"}, dict.fromkeys("abc", "x y"))


def test_any_metric_is_correlated_with_every_rating(tmp_path):
    (references, system), rng = made(2), random.Random(0)
    captions = system(0.6)
    ratings = [[6 - text.count("noise") + rng.randint(0, 1) for _ in range(3)] for text in captions]
    rows = zip(captions, references, ratings, strict=True)
    records = ({"candidate": c, "references": r, "ratings": n, "mine": -len(c)} for c, r, n in rows)
    (path := tmp_path / "rated.jsonl").write_text("\n".join(map(json.dumps, records)))
    (tmp_path / "own.py").write_text("def flat(candidates, references):\n    return [1] * len(candidates)\n")

    def short(candidates, references):
        return [-len(text) for text in candidates]

    flat = f"{tmp_path}/own.py:flat"
    found = semlens.caption_correlate(path, metrics=["bleu1", short, flat], columns="mine", resamples=100)["metrics"]
    scores = [item["bleu1"] for item in semlens.caption_score(path)["items"] for _ in range(3)]
    tau, points = found["bleu1"]["tau_c"], (scores, [n for own in ratings for n in own])
    expected = [
        *(stats.kendalltau(*points, variant=kind) for kind in "cb"),
        stats.pearsonr(*points),
        stats.spearmanr(*points),
    ]
    assert [own["value"] for own in found["bleu1"].values()] == pytest.approx([own[0] for own in expected])
    assert tau["low"] < tau["value"] < tau["high"]
    assert found["short"] == found["mine"]
    assert found[flat]["pearson"] == {"value": None, "low": None, "high": None}
    with pytest.raises(InputError, match="a finite number for each"):
        semlens.caption_correlate(path, metrics=[lambda candidates, references: [1]])


def test_pairs_are_counted_by_category_and_a_tie_is_half_right(tmp_path):
    def pair(first, second, label):
        return {"captions": [first, second], "label": label, "references": [f"{first} runs"]}

    groups = {"easy": [pair("a dog", "x", 0), pair("a cat", "x", 0)], "hard": [pair("a", "x", 1), pair("b", "b", 1)]}
    (path := tmp_path / "pairs.json").write_text(json.dumps(groups))
    found = semlens.caption_correlate(path, metrics="rouge_l")["metrics"]["rouge_l"]
    assert {name: row["value"] for name, row in found.items()} == {
        "accuracy": 0.625, "accuracy easy": 1, "accuracy hard": 0.25,
    }  # fmt: skip
