import math

import numpy as np
import pytest
import torch
import transformers
from PIL import Image

import semlens
from semlens.captions import smurf, systems
from semlens.core import InputError


def scores(metric, candidates, references):
    found = semlens.caption_score(candidates, [references] * len(candidates), metrics=metric)
    return [item[metric] for item in found["items"]]


def test_sparcs_weighs_stems_by_the_references_that_have_them():
    references = ["Dogs are running.", "A dog runs on the grass", "The dog's t-shirt", "A dog"]
    found = scores("sparcs", ["A dog running by a lake, in a t-shirt.", "", "the"], references)
    # The weights are dog 1, run 0.5 and grass 0.25. Lake is in no reference.
    assert found == pytest.approx([2 * 1.5 / (1.5 + 1 + 1.75), 0, 0])


def test_graph_f_tells_who_does_what():
    candidates = ["a man riding a horse", "a horse riding a man", "", "men riding horses"]
    assert scores("graph_f", candidates, candidates[:1]) == pytest.approx([1, 2 / 3, 0, 1])


def test_information_flow_is_that_of_the_best_head_in_the_median_layer():
    flat, sharp = torch.full((3, 3), 1 / 3), torch.eye(3)
    layers = [torch.stack(heads) for heads in ((flat, flat), (flat, sharp), (flat, flat), (sharp, sharp))]
    assert smurf.information_flow(torch.stack(layers)[None]).item() == pytest.approx(0.5, abs=1e-6)


def test_fusion_withholds_style_from_an_outlier_in_meaning():
    sparcs, mima, spurts = np.array([0.400853, 0]), np.full(2, 0.489233 - 3 * 0.035721), np.full(2, 0.402463)
    expected = [(0 + 1.96 - 1.04) / 3, (-0.400853 / 0.171832 - 1.04) / 2]
    assert smurf.fused(sparcs, mima, spurts).tolist() == pytest.approx(expected)


def test_the_overlap_of_two_circles():
    points = np.array([[1.0, 0], [-1, 0], [0, 1], [0, -1]])
    shifted = points + np.array([1.15 * math.sqrt(2 / 3), 0])
    assert systems.overlap(points, shifted) == pytest.approx(2 / 3 - math.sqrt(3) / (2 * math.pi), abs=1e-3)
    assert systems.overlap(points * 2, points) == pytest.approx(0.25, abs=1e-3)
    assert systems.overlap(points * [1, 0], points) is None


@pytest.mark.parametrize("seed", range(20))
def test_two_ellipses_share_one_area_whichever_is_first(seed):
    rng = np.random.default_rng(seed)
    first, second = (rng.normal(size=(50, 2)) @ rng.normal(size=(2, 2)) + rng.normal(size=2) / 2 for _ in "ab")
    shared = [systems.overlap(a, b) * np.linalg.det(np.cov(a.T)) ** 0.5 for a, b in ((first, second), (second, first))]
    assert shared[0] == pytest.approx(shared[1], abs=3e-3)


@pytest.mark.pretrained
def test_spurts_equals_a_plain_pass_with_its_stop_words_masked():
    name = "distilbert/distilroberta-base"
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    model = transformers.AutoModel.from_pretrained(name, attn_implementation="eager", use_kernels=False)
    ids = torch.tensor([tokenizer.convert_tokens_to_ids(["<s>", "<pad>", "Ġdog", "<pad>", "Ġgrass", "</s>"])])
    with torch.no_grad():
        attention = model(ids, attention_mask=ids != tokenizer.pad_token_id, output_attentions=True).attentions
    plain, empty, long = scores("spurts", ["A dog, on grass.", " . ", "<pad> x " * 400], ["a dog"])
    assert plain == pytest.approx(smurf.information_flow(torch.stack(attention, 1)).item(), abs=1e-5)
    assert empty == 0 < long < 1


@pytest.mark.pretrained
def test_systems_are_set_beside_people(tmp_path):
    references = [["A dog runs on the grass."], ["Two cats on a red sofa."], ["A bus at night."], ["A plate of rice."]]
    people = ["Brown dog racing over grass", "Cats doze on a sofa", "Lit bus, dark street", "Steamed rice on a plate"]
    dull = ["a dog in a park", "a cat", "a bus on a street on a street", "a plate of food"]
    found = semlens.caption_systems({"people": people, "$dull": dull}, references, plot=tmp_path / "a.png")["systems"]
    assert found["people"]["overlap"] == 1 > found["$dull"]["overlap"] >= 0
    assert found["people"]["spurts"] > found["$dull"]["spurts"]
    alone = semlens.caption_score(dull, references, metrics="smurf")["corpus"]
    assert found["$dull"]["smurf"] == pytest.approx(alone["smurf"], abs=1e-4)
    assert Image.open(tmp_path / "a.png").width > 500
    with pytest.raises(InputError, match="--plot"):
        semlens.caption_systems({"a": people, "b": dull}, references, plot=tmp_path / "captions.json")
