import json

import peft
import pytest
import tiny_models as tiny
import torch
import transformers
from hypothesis import given, settings
from hypothesis import strategies as st

import semlens
from semlens.core import InputError, ModelError
from semlens.models import ModelOptions, OpenQuestion, Turn, self_check, tree_attention
from semlens.models.cpu_attention import additive_mask
from semlens.models.learning import load_learner
from semlens.models.token_tree import TokenTree
from semlens.models.tuning import Tuning

EXACT = ModelOptions(dtype="float32", read="logits")
CARD = self_check.test_card()
QUESTIONS = [f"Is it true that there is a {'red ' * n}dog or no {'red ' * m}cat?" for n in range(4) for m in range(3)]
ARCHITECTURES = ["llava", "qwen", "idefics", "gemma", "paligemma", "blip"]


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    return {name: tiny.save(getattr(tiny, name), tmp_path_factory.mktemp(name)) for name in ARCHITECTURES}


def turns_of(learner):
    asked = OpenQuestion("Is the square red or a dog?")
    worded = Turn(learner.prompt(asked), learner.spelled(asked, "red square"))
    return [worded, *(Turn(learner.prompt(question)) for question in QUESTIONS)]


def disturbed(learner, rank=4):
    torch.manual_seed(0)
    tuning = Tuning(learner, rank, 2)
    with torch.no_grad():
        for weight in tuning.weights.values():
            weight.add_(0.05 * torch.randn_like(weight))
    return tuning


def first_logits(model):
    learner = load_learner(model, EXACT, training=False) if not hasattr(model, "encode") else model
    with torch.no_grad():
        return learner.recall(learner.encode(CARD)).follow([Turn(learner.prompt(QUESTIONS[0]))])


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_stored_features_and_packed_questions_give_the_plain_logits_and_gradients(saved, name):
    found = []
    for sharing in ("auto", "none"):
        learner = load_learner(saved[name], ModelOptions(dtype="float32", read="logits", sharing=sharing), True)
        tuning, turns, features = disturbed(learner), turns_of(learner), learner.encode(CARD)
        logits = learner.recall(features).follow(turns)
        logits.log_softmax(-1)[:, 7].sum().backward()
        found.append((logits.detach(), torch.cat([weight.grad.flatten() for weight in tuning.weights.values()])))
        assert len(logits) == sum(turn.rows for turn in turns) > len(turns)
        assert ("picture" in features) == (name == "paligemma" or (sharing == "none" and name != "blip"))
    torch.testing.assert_close(*found, atol=2e-3, rtol=2e-3)
    assert found[0][1].abs().max() > 0.1


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_following_a_reply_predicts_the_tokens_that_were_written(saved, name):
    learner = load_learner(saved[name], EXACT, training=False)
    view = learner.recall(learner.encode(CARD))
    turns = view.write(QUESTIONS[:2], 5)
    with torch.no_grad():
        assert view.follow(turns).argmax(-1).tolist() == [token for turn in turns for token in turn.reply]


def test_labels_are_spelled_in_the_manner_of_the_model(tmp_path):
    for words, spelled in (((" Yes", "."), " Red dog."), (("no",), "red dog")):
        learner = load_learner(tiny.save(tiny.scripted, tmp_path / words[0].strip(), *words), EXACT, training=False)
        assert (
            learner.processor.tokenizer.decode(learner.spelled(OpenQuestion("What?"), "red dog")) == f"{spelled}<eos>"
        )
    assert learner.processor.tokenizer.decode(learner.spelled(OpenQuestion("What?", ("cat", "dog")), "dog")) == "B<eos>"


@settings(max_examples=15)
@given(st.integers(0, 2**16), st.integers(0, 40), st.sampled_from([(4, 2), (3, 3)]))
def test_attention_in_blocks_equals_dense_attention(seed, prefix, heads):
    torch.manual_seed(seed)
    tree = TokenTree()
    while len(tree) < 130:
        tree.add(torch.randint(3, (int(torch.randint(1, 25, ())),)).tolist())
    allowed = torch.nn.functional.pad(torch.from_numpy(tree.visible(0)), (prefix, 0), value=True)
    query = torch.randn(1, heads[0], len(tree), 8, requires_grad=True)
    key, value = (torch.randn(1, heads[1], prefix + len(tree), 8, requires_grad=True) for _ in range(2))
    ours, _ = tree_attention._Attention()(None, query, key, value, additive_mask(allowed, torch.float32)[None, None])
    dense = torch.nn.functional.scaled_dot_product_attention(query, key, value, allowed, enable_gqa=True)
    results = [
        (out, *torch.autograd.grad(out.sin().sum(), (query, key, value))) for out in (ours, dense.transpose(1, 2))
    ]
    torch.testing.assert_close(*results, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize(("name", "rank"), [("idefics", 4), ("qwen", 4), ("blip", 4), ("llava", None), ("blip", None)])
def test_a_saved_model_answers_as_it_did_in_training(saved, tmp_path, name, rank):
    learner = load_learner(saved[name], EXACT, training=True)
    tuning = disturbed(learner, rank)
    trained = first_logits(learner)
    tuning.save(tmp_path)
    torch.testing.assert_close(first_logits(tmp_path), trained, atol=1e-3, rtol=1e-3)
    assert not torch.allclose(first_logits(saved[name]), trained, atol=0.05)
    assert not [path for path in tmp_path.iterdir() if path.suffix in (".bin", ".pt", ".pkl")]


def test_an_adapter_loads_in_plain_peft_with_the_size_that_it_was_trained_at(saved, tmp_path):
    learner = load_learner(saved["idefics"], ModelOptions(dtype="float32", read="logits", image_size=32), True)
    tuning = disturbed(learner)
    trained, text = first_logits(learner), learner.prompter._text(learner.prompt(QUESTIONS[0]))
    tuning.save(tmp_path)
    inputs = transformers.AutoProcessor.from_pretrained(tmp_path)(images=[CARD], text=[text], return_tensors="pt")
    base = transformers.AutoModelForImageTextToText.from_pretrained(saved["idefics"])
    for model in (peft.PeftModel.from_pretrained(base, tmp_path), peft.AutoPeftModel.from_pretrained(tmp_path)):
        torch.testing.assert_close(model(**inputs).logits[:, -1], trained, atol=1e-3, rtol=1e-3)


@pytest.fixture
def adapter(saved, tmp_path):
    disturbed(load_learner(saved["llava"], EXACT, training=True)).save(tmp_path / "adapter")
    return tmp_path / "adapter"


@pytest.mark.parametrize("rank", [16, None])
def test_an_adapter_is_trained_further_from_where_it_was(saved, adapter, tmp_path, rank):
    learner = load_learner(adapter, EXACT, training=True)
    tuning = Tuning(learner, rank, None)
    tuning.save(tmp_path / "further")
    assert tuning.weights
    torch.testing.assert_close(first_logits(tmp_path / "further"), first_logits(adapter), atol=1e-3, rtol=1e-3)


def test_an_adapter_from_elsewhere_takes_the_processor_of_its_base(adapter):
    expected = first_logits(adapter)
    for path in adapter.iterdir():
        if not path.name.startswith("adapter_"):
            path.unlink()
    torch.testing.assert_close(first_logits(adapter), expected)


def test_an_adapter_that_cannot_be_applied_is_refused(saved, adapter):
    path = adapter / "adapter_config.json"
    config = json.loads(path.read_text())
    for changes, message in (
        ({"base_model_name_or_path": str(adapter / "gone")}, "is an adapter for"),
        ({"base_model_name_or_path": str(adapter)}, "names another adapter"),
        ({"base_model_name_or_path": None}, "names no base model"),
        ({"base_model_name_or_path": str(saved["blip"])}, "Cannot apply"),
        ({"peft_type": "XLORA"}, "of the kind XLORA"),
        ({"target_modules": [*config["target_modules"], "fc1"]}, "missing adapter keys"),
    ):
        path.write_text(json.dumps(config | changes))
        with pytest.raises(ModelError, match=message):
            semlens.load_model(adapter)
    (adapter / "adapter_model.safetensors").rename(adapter / "adapter_model.bin")
    with pytest.raises(ModelError, match="no pickled weights"):
        semlens.load_model(adapter)


def test_only_a_model_with_weights_can_learn(saved):
    for model, options in (("model.py:answer", {}), (print, {}), ("m", {"base_url": "http://127.0.0.1:1/v1"})):
        with pytest.raises(InputError, match="needs the model's weights"):
            load_learner(model, ModelOptions(**options), training=False)
    with pytest.raises(InputError, match="--layers is 3"):
        Tuning(load_learner(saved["llava"], EXACT, training=True), 4, 3)
