import numpy as np
import pytest
import tiny_models
import torch
import transformers as t
from tokenizers.processors import TemplateProcessing
from toy_world import picture

from semlens.core import ModelError
from semlens.models.dual_encoder import DualEncoder
from semlens.runtime.vectors import kept_vectors

TEXTS = ["a dog", "a red square and a cat", "<eos> there is no cat"]


def build(family):
    words = tiny_models.tokenizer()
    words.backend_tokenizer.post_processor = TemplateProcessing("$A <eos>", special_tokens=[("<eos>", 2)])
    text = tiny_models.VISION | {"vocab_size": 600, "max_position_embeddings": 24, "pad_token_id": 0, "eos_token_id": 2}
    sizes = (
        {"size": {"shortest_edge": 32}, "crop_size": 32} if family == "CLIP" else {"size": {"height": 32, "width": 32}}
    )
    config = getattr(t, f"{family}Config")(text_config=text, vision_config=tiny_models.VISION)
    processor = getattr(t, f"{family}Processor")(getattr(t, f"{family}ImageProcessor")(**sizes), words)
    return getattr(t, f"{family}Model")(config), processor


@pytest.mark.parametrize("family", ["CLIP", "Siglip"])
def test_vectors_are_the_models_own_however_texts_are_batched(family, tmp_path):
    encoder = DualEncoder(str(tiny_models.save(build, tmp_path, family)), "cpu")
    square, padding = picture(["dog"]).resize((40, 40)), "max_length" if family == "Siglip" else False
    inputs = t.AutoProcessor.from_pretrained(tmp_path)(images=square, text=TEXTS[0], padding=padding, max_length=24)
    with torch.inference_mode():
        tensors = {name: torch.tensor(np.array(inputs[name])) for name in ("pixel_values", "input_ids")}
        expected = t.AutoModel.from_pretrained(tmp_path)(**tensors | {"input_ids": tensors["input_ids"].view(1, -1)})
    assert encoder.see([square]) == pytest.approx(expected.image_embeds.numpy(), abs=1e-4)
    assert encoder.embed(TEXTS)[0] == pytest.approx(expected.text_embeds[0].numpy(), abs=1e-4)
    assert encoder.embed(TEXTS * 4)[:3] == pytest.approx(encoder.embed(TEXTS), abs=1e-4)


def test_another_kind_of_model_is_refused(tmp_path):
    with pytest.raises(ModelError, match="embeds both"):
        DualEncoder(str(tiny_models.save(tiny_models.llava, tmp_path)), "cpu")


def test_kept_vectors_are_computed_once_and_again_if_damaged(tmp_path, monkeypatch):
    class Counting:
        identity, calls = "one", 0

        def embed(self, texts, advance):
            self.calls += 1
            return np.ones((len(texts), 2), np.float32)

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    encoder = Counting()
    assert (kept_vectors(encoder, TEXTS) == kept_vectors(encoder, TEXTS)).all() and encoder.calls == 1
    next(tmp_path.rglob("*.npy")).write_text("damaged")
    assert kept_vectors(encoder, TEXTS).shape == (3, 2) and encoder.calls == 2
