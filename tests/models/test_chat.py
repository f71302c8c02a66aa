import json
import shutil

import pytest
import tiny_models
import torch
import transformers
from toy_world import picture, read_rows

import semlens
from semlens.core import ImageError, InputError, ModelError
from semlens.models import OpenQuestion, cpu_kernels, decoding, load_model, token_tree

PROMPTS = [
    "Is there a dog?",
    "Is there a dog? Or a cat?",
    "Is it true that there is no cat or there is a dog?",
    "Why?",
    *(f"Is it true that there is a red square and {count} dogs?" for count in range(12)),
    "Is there " + "a very long and winding road, " * 12 + "or no?",
]
IMAGE = picture(["dog", "skis"], 70)


@pytest.fixture(scope="module")
def llava(tmp_path_factory):
    return tiny_models.save(tiny_models.llava, tmp_path_factory.mktemp("llava"))


def decoder(folder, **options):
    model = load_model(folder, device="cpu", read="logits", **{"dtype": "float32", **options})
    return model.engine, model.look(IMAGE).decoder


@pytest.mark.parametrize(
    ("architecture", "engine"),
    [("llava", "token tree"), ("qwen", "token tree"), ("idefics", "token tree"), ("gemma", "prefix cache"),
     ("paligemma", "one pass a question")],
)  # fmt: skip
@torch.inference_mode()
def test_the_fastest_exact_path_is_chosen_and_equals_generate(architecture, engine, tmp_path, monkeypatch):
    monkeypatch.setattr(decoding, "_TREE_TOKENS", 100)
    folder = tiny_models.save(getattr(tiny_models, architecture), tmp_path)
    chosen, fast = decoder(folder)
    _, plain = decoder(folder, sharing="none")
    assert chosen.startswith(engine)
    expected = plain.logits(PROMPTS)
    assert (expected[0] - expected[2]).abs().max() > 0.1
    torch.testing.assert_close(fast.logits(PROMPTS), expected, atol=2e-4, rtol=0)
    assert fast.generate(PROMPTS, 5) == plain.generate(PROMPTS, 5)
    torch.testing.assert_close(fast.logits(PROMPTS[:2]), expected[:2], atol=2e-4, rtol=0)


@pytest.mark.parametrize("architecture", ["llava", "qwen"])
@torch.inference_mode()
def test_the_prefix_cache_equals_generate(architecture, tmp_path):
    folder = tiny_models.save(getattr(tiny_models, architecture), tmp_path)
    (_, cached), (_, plain) = decoder(folder, sharing="prefix"), decoder(folder, sharing="none")
    torch.testing.assert_close(cached.logits(PROMPTS), plain.logits(PROMPTS), atol=2e-4, rtol=0)
    assert cached.generate(PROMPTS[:3], 5) == plain.generate(PROMPTS[:3], 5)


def test_an_image_is_encoded_once_for_all_its_questions(llava):
    model, calls = load_model(llava, read="logits"), []
    model.model.model.vision_tower.register_forward_hook(lambda *_: calls.append(1))
    view = model.look(IMAGE)
    view.suggest(["dog", "cat"], 1)
    view.ask(PROMPTS[:2])
    view.ask(PROMPTS[2:])
    assert len(view.reply([OpenQuestion("What is it?"), OpenQuestion("Which?", ("dog", "cat"))])) == 2
    assert len(calls) == 1


def test_a_tree_that_leaks_between_questions_fails_the_check_at_load(llava, monkeypatch):
    monkeypatch.setattr(
        token_tree.TokenTree, "visible", lambda tree, _: torch.ones(len(tree), len(tree)).tril().bool().numpy()
    )
    assert decoder(llava)[0].startswith("prefix cache")
    with pytest.raises(ModelError, match="--sharing tree is not exact"):
        decoder(llava, sharing="tree")


def test_kernels_that_change_the_result_are_dropped(llava, monkeypatch):
    monkeypatch.setattr(cpu_kernels.PackedLinear, "forward", lambda self, rows, gelu="": rows)
    assert decoder(llava)[0] == "token tree on cpu"


@pytest.mark.parametrize(
    ("tokens", "template_end", "read", "expected"),
    [
        ([" Yes"], "", "logits", True),
        (["no"], "", "logits", False),
        (["<think>", "No", ",", "</think>", "Yes"], "", "generated", True),
        (["Yes", ",", "</think>", "No"], "<think>", "generated", False),
        (["Well", ".", " Yes"], "", "generated", True),
        (["<think>", "Yes"], "", "generated", None),
        (["hmm"], "", "logits", None),
    ],
)
def test_how_to_read_a_model_is_detected(tokens, template_end, read, expected, tmp_path):
    folder = tiny_models.save(tiny_models.scripted, tmp_path, *tokens, template=tiny_models.TEMPLATE + template_end)
    model = load_model(folder)
    assert model.info.read == read
    assert [answer.yes for answer in model.look(IMAGE).ask(PROMPTS[:3])] == [expected] * 3


def test_little_mass_on_yes_and_no_is_recorded_as_no_answer(photos, tmp_path):
    folder = tiny_models.save(tiny_models.scripted, tmp_path / "model", "hmm")
    summary = semlens.audit(photos, folder, tmp_path / "run", limit=2)
    assert (summary["answered"], summary["contradiction_rate"]) == (0, None)
    assert summary["verdict"]["status"] == "inconclusive"
    for row in read_rows(tmp_path / "run"):
        assert (row["answer"], row["probability"], row["text"]) == (None, None, "hmm")
        assert row["mass"] < 0.01


def test_the_template_and_system_prompt_reach_the_model(llava):
    model = load_model(llava, read="logits", prompt_template="Q {x}: {question}", system_prompt="Be brief.")
    inputs = []
    model.model.register_forward_pre_hook(lambda _, args, kwargs: inputs.append(kwargs["input_ids"]), with_kwargs=True)
    model.look(IMAGE).ask(["Is there an <image>?"])
    text = model.prompter.tokenizer.decode(torch.cat(inputs, 1)[0])
    assert text.startswith("SYSTEM: Be brief.")
    assert "Q {x}: Is there an < image>?" in text


def test_image_size_sets_the_number_of_tiles(tmp_path):
    folder = tiny_models.save(tiny_models.idefics, tmp_path)
    tiles = [decoder(folder, image_size=size)[1]._inputs["pixel_values"].shape[1] for size in (None, 32)]
    assert tiles == [3, 1]


def test_an_image_that_the_processor_refuses_is_an_image_error(tmp_path):
    model = load_model(tiny_models.save(tiny_models.qwen, tmp_path), read="logits")
    with pytest.raises(ImageError, match="processor refused"):
        model.look(IMAGE.resize((3000, 2)))


def test_the_revision_of_a_folder_follows_its_weights(llava, tmp_path):
    copy = shutil.copytree(llava, tmp_path / "copy")
    before = load_model(llava, read="logits").info.revision
    assert load_model(copy, read="logits").info.revision == before
    tiny_models.save(tiny_models.llava, copy, initializer_range=0.1)
    shutil.copy(llava / "config.json", copy)
    assert load_model(copy, read="logits").info.revision != before


def test_a_text_only_model_is_refused(tmp_path):
    transformers.LlamaConfig().save_pretrained(tmp_path)
    with pytest.raises(ModelError, match="text-only"):
        load_model(tmp_path)


def test_pickled_weights_are_not_loaded(llava, tmp_path):
    copy = shutil.copytree(llava, tmp_path / "copy")
    (copy / "model.safetensors").unlink()
    torch.save(tiny_models.llava()[0].state_dict(), copy / "pytorch_model.bin")
    with pytest.raises(ModelError, match="no pickled weights"):
        load_model(copy)


def test_code_in_a_checkpoint_is_not_run(tmp_path):
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}))
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    with pytest.raises(ModelError, match="runs no code"):
        load_model(tmp_path)
    assert not (tmp_path / "ran").exists()


def test_missing_weights_are_refused(llava, tmp_path):
    copy = shutil.copytree(llava, tmp_path / "copy")
    tiny_models.save(tiny_models.llava, copy, num_hidden_layers=1)
    shutil.copy(llava / "config.json", copy)
    with pytest.raises(ModelError, match="lacks 9 weights"):
        load_model(copy)


def test_bad_choices_are_named(llava, tmp_path):
    with pytest.raises(InputError, match="--device tpu is not available"):
        load_model(llava, device="tpu")
    with pytest.raises(ModelError, match=r"has no config\.json"):
        load_model(tmp_path)
    with pytest.raises(ModelError, match="Cannot find the model"):
        load_model(tmp_path / "missing")
