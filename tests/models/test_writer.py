import re

import pytest
import tiny_models
import torch
import transformers

from semlens.core import ModelError
from semlens.models.writer import Writer


def test_phrases_in_one_shared_sequence_have_the_probability_that_they_have_alone(tmp_path):
    def fond_of_words():
        model, tokenizer = tiny_models.llama()
        others = [index for token, index in tokenizer.get_vocab().items() if not re.fullmatch("Ġ[a-z]+", token)]
        model.lm_head.weight.data[others] *= 0.1
        return model, tokenizer

    folder = tiny_models.save(fond_of_words, tmp_path)
    prompts = ["is there a dog", "a cat is"]
    writer = Writer(str(folder), "cpu")
    found = writer.finish(prompts, [["in the image"], []])
    assert "in the image" in found[0] and min(map(len, found)) > 3

    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    model = transformers.AutoModelForCausalLM.from_pretrained(folder)
    stops, checked = [tokenizer(own)["input_ids"][0] for own in ".\n"], 0
    for prompt, phrases in zip(prompts, found, strict=True):
        for phrase, score in phrases.items():
            start, ids = (
                len(tokenizer(prompt)["input_ids"]),
                tokenizer(f"{prompt} {phrase}", return_tensors="pt")["input_ids"],
            )
            with torch.no_grad():
                steps = model(ids).logits[0, start - 1 :].log_softmax(-1)
            alone = steps[:-1].gather(1, ids[0, start:, None]).sum() + steps[-1, stops].logsumexp(0)
            # The search may have spelled a phrase in other tokens, but not one that was offered.
            checked += (same := score == pytest.approx(float(alone), abs=0.25))
            assert same or phrase != "in the image"
    assert checked > 3


def test_another_kind_of_model_is_refused(tmp_path):
    with pytest.raises(ModelError, match="causal language model"):
        Writer(str(tiny_models.save(tiny_models.blip, tmp_path)), "cpu")
