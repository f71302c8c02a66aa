"""The n-gram metrics, beside plain implementations of their formulas."""

import json
import math
from collections import Counter
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycocotools.coco import COCO

import semlens
from semlens.captions import Bleu, Cider, COCOEvalCap, Frequencies, Metric, PTBTokenizer, Rouge
from semlens.captions.tokenising import tokens
from semlens.core import InputError

sentences = st.lists(st.sampled_from("abcd"), max_size=7).map(" ".join)
corpora = st.lists(st.tuples(sentences, st.lists(sentences, min_size=1, max_size=3)), min_size=1, max_size=5)
REFERENCES = [["A dog runs on grass.", "A brown dog is running."], ["A cat sleeps."], ["A dog sleeps on grass."]]


def grams(text, order):
    words = text.split()
    return Counter(tuple(words[at : at + order]) for at in range(len(words) - order + 1))


def plain_bleu(items, highest):
    size = sum(len(c.split()) for c, _ in items)
    wanted = sum(min((abs(len(r.split()) - len(c.split())), len(r.split())) for r in rs)[1] for c, rs in items)
    product = 1
    for order in range(1, highest + 1):
        right = sum(min(n, max(grams(r, order)[g] for r in rs)) for c, rs in items for g, n in grams(c, order).items())
        product *= (right + 1e-15) / (sum(grams(c, order).total() for c, _ in items) + 1e-9)
    ratio = (size + 1e-15) / (wanted + 1e-9)
    return product ** (1 / highest) * (math.exp(1 - 1 / ratio) if ratio < 1 else 1)


@cache
def common(a, b):
    if not (a and b):
        return 0
    return 1 + common(a[1:], b[1:]) if a[0] == b[0] else max(common(a[1:], b), common(a, b[1:]))


def plain_rouge(candidate, references):
    own, others = tuple(candidate.split(" ")), [tuple(text.split(" ")) for text in references]
    p, r = max(common(own, o) / len(own) for o in others), max(common(own, o) / len(o) for o in others)
    return 2.44 * p * r / (r + 1.44 * p) if p else 0


def plain_cider(candidate, references, items):
    def vector(text, order):
        found = {g: sum(any(g in grams(r, order) for r in rs) for _, rs in items) for g in grams(text, order)}
        return {g: n * math.log(len(items) / max(found[g], 1)) for g, n in grams(text, order).items()}

    total = 0
    for reference in references:
        gap = grams(candidate, 2).total() - grams(reference, 2).total()
        for order in range(1, 5):
            a, b = vector(candidate, order), vector(reference, order)
            product = sum(min(weight, b.get(g, 0)) * b.get(g, 0) for g, weight in a.items())
            total += product / (math.hypot(*a.values()) * math.hypot(*b.values()) or 1) * math.exp(-(gap**2) / 72)
    return 10 * total / 4 / len(references)


def keyed(items):
    return dict(enumerate(rs for _, rs in items)), {key: [c] for key, (c, _) in reversed(list(enumerate(items)))}


@given(corpora)
def test_bleu_follows_its_formula(items):
    totals, each = Bleu(4).compute_score(*keyed(items))
    for order in range(4):
        assert totals[order] == pytest.approx(plain_bleu(items, order + 1), rel=1e-9, abs=0)
        assert each[order] == pytest.approx([plain_bleu([item], order + 1) for item in items], rel=1e-9, abs=0)


@given(corpora)
def test_rouge_follows_its_formula(items):
    total, each = Rouge().compute_score(*keyed(items))
    assert each.tolist() == pytest.approx([plain_rouge(*item) for item in items])
    assert total == pytest.approx(each.mean())


@given(corpora)
def test_cider_follows_its_formula_with_or_without_stored_frequencies(items):
    items = [*items, ("a", ["another image"])]
    expected, stored = [plain_cider(*item, items) for item in items], Frequencies.count([rs for _, rs in items])
    assert Cider().compute_score(*keyed(items))[1].tolist() == pytest.approx(expected)
    assert [Cider(frequencies=stored).compute_score(*keyed([item]))[0] for item in items] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I can't, cannot, won't go... gonna?!", "i ca n't can not wo n't go gon na ?!"),
        ("The dogs' \u201cbowl\u201d isn\u2019t [here]", "the dogs bowl is n't -lsb- here -rsb-"),
        ("-- it's 50% off; $5", "it 's 50 % off $ 5"),
        ("hat/cap t-shirt U.S. 3.5 1,000 10:30 dog.a dog,a", "hat/cap t-shirt u.s. 3.5 1,000 10:30 dog.a dog a"),
        ("Mr. T. waits on Main St. at No. 5 for plan B.", "mr. t. waits on main st. at no. 5 for plan b"),
        ("AT&T b&w <unk> o'clock 1950's 3 1/2", "at&t b & w <unk> o'clock 1950 's 3\xa01/2"),
        ("line\r\nbreaks\u2028and\ttabs", "line breaks and tabs"),
        ("Café, Ζέβρα. एक कुत्ता", "café ζέβρα एक कुत्ता"),
        ("一只狗在跑。", "一 只 狗 在 跑"),
        ("一只 小狗 cafe\u0301", "一 只 小 狗 café"),
    ],
)
def test_tokens(text, expected):
    assert " ".join(tokens(text)) == expected


@given(st.text())
def test_any_text_gives_tokens_that_are_not_empty(text):
    assert all(token and " " not in token for token in tokens(text))


def test_the_function_and_the_classes_agree_on_a_token_with_a_space():
    candidates, references = ["a 2 1/2 inch nail", "a cat"], [["a 2 inch nail", "a long nail"], ["a cat sits"]]
    gts, res = (PTBTokenizer().tokenize(dict(enumerate(side))) for side in (references, candidates))
    expected = [*Bleu().compute_score(gts, res)[0], *(each.compute_score(gts, res)[0] for each in (Rouge(), Cider()))]
    assert list(semlens.caption_score(candidates, references)["corpus"].values()) == pytest.approx(expected)


def test_one_image_gets_a_reason_in_place_of_a_cider_of_zero(tmp_path, caplog):
    for count in (1, 3):
        with pytest.raises(InputError, match="with one image every weight is 0"):
            semlens.caption_score(["A dog runs."] * count, REFERENCES[:1] * count, metrics="cider")
    assert "cider" not in semlens.caption_score(["A dog runs."], REFERENCES[:1])["corpus"]
    assert "cider is left out" in caplog.text
    semlens.caption_frequencies(REFERENCES, path := tmp_path / "frequencies.json")
    alone = semlens.caption_score(["A dog runs."], REFERENCES[:1], frequencies=path)["items"][0]
    assert alone == pytest.approx(semlens.caption_score(["A dog runs.", "", "Cat"], REFERENCES)["items"][0])
    assert alone["cider"] > 1


def test_frequencies_in_format_1_open_and_nothing_else_is_read_or_overwritten(tmp_path):
    (path := tmp_path / "df").write_text('{"format": 1, "images": 8, "counts": {"a": 8, "a dog": 2}}')
    assert Cider(frequencies=path).compute_score({0: ["a dog"]}, {0: ["a dog"]})[0] == pytest.approx(5)
    for content, message in ((b'{"format": 2, "images": 8, "counts": {}}', "upgrade"), (b"\x80\x04}.", "pickles")):
        path.write_bytes(content)
        with pytest.raises(InputError, match=message):
            Frequencies.load(path)
    with pytest.raises(InputError, match="holds no frequencies"):
        semlens.caption_frequencies(REFERENCES, path)
    assert path.read_bytes() == b"\x80\x04}."


def test_the_classes_take_the_calls_of_pycocoevalcap(tmp_path):
    annotations = [{"image_id": key, "caption": text} for key, own in enumerate(REFERENCES) for text in own]
    annotations = [{"id": number, **record} for number, record in enumerate(annotations)]
    (path := tmp_path / "coco.json").write_text(
        json.dumps({"info": {}, "images": [{"id": key} for key in range(3)], "annotations": annotations})
    )
    coco = COCO(path)
    results = coco.loadRes([{"image_id": 2, "caption": "A dog."}, {"image_id": 0, "caption": "Dog runs"}])
    evaluation = COCOEvalCap(coco, results)
    with pytest.raises(InputError, match="no result for the ids '1'"):
        evaluation.evaluate()
    evaluation.params["image_id"] = ids = results.getImgIds()
    evaluation.evaluate()
    gts, res = (PTBTokenizer().tokenize({key: source.imgToAnns[key] for key in ids}) for source in (coco, results))
    assert evaluation.eval["CIDEr"] == Cider().compute_score(gts, res)[0] > 0
    assert evaluation.evalImgs[1]["Bleu_2"] == Bleu(2).compute_score(gts, res)[1][1][1]
    np.testing.assert_allclose(Metric("rouge_l").compute_score(gts, res)[1], Rouge().compute_score(gts, res)[1])
    with pytest.raises(InputError, match="Only one of gts and res has the ids 2"):
        Rouge().compute_score(gts, {0: ["a"]})
    with pytest.raises(InputError, match="a list of one string"):
        Rouge().compute_score(gts, {0: "a", 2: "b"})
