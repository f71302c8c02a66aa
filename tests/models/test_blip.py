from itertools import permutations

import tiny_models
import torch
from toy_world import picture

from semlens.models import OpenQuestion, cpu_kernels, load_model
from semlens.models.options import SHORT_REPLY_TOKENS

QUESTIONS = ["Is there a dog?", "Is it true that there is no cat, or there is a red square?", "Dog?"] * 7


def test_shared_cross_attention_equals_generate_and_projects_the_image_once(tmp_path):
    folder = tiny_models.save(tiny_models.blip, tmp_path)
    fast, plain = (load_model(folder, dtype="float32", sharing=sharing) for sharing in ("auto", "none"))
    assert fast.engine.startswith("shared cross-attention")
    calls = []
    fast.model.text_encoder.encoder.layer[0].crossattention.self.key.register_forward_hook(lambda *_: calls.append(1))
    results = []
    for image in (picture(["dog"]), picture(["pizza", "cat", "skis"])):
        results.append(plain.look(image).logits(QUESTIONS))
        torch.testing.assert_close(fast.look(image).logits(QUESTIONS), results[-1], atol=1e-4, rtol=0)
    assert len(calls) == 2
    assert (results[0] - results[1]).abs().max() > 0.01


def test_batched_replies_equal_generate(tmp_path):
    model = load_model(folder := tiny_models.save(tiny_models.blip, tmp_path), dtype="float32")
    stock = load_model(folder, dtype="float32", sharing="none")
    image, expected = picture(["dog"]), []
    for question in QUESTIONS[:3]:
        inputs = stock.processor(image, question, return_tensors="pt")
        tokens = stock.model.generate(**inputs, max_new_tokens=SHORT_REPLY_TOKENS)
        expected.append(stock.processor.decode(tokens[0, 1:], skip_special_tokens=True).replace(" ", ""))
    replies = model.look(image).reply([OpenQuestion(question) for question in QUESTIONS])
    assert [reply.replace(" ", "") for reply in replies] == expected * 7
    assert any(expected)


def test_the_option_chosen_is_the_answer_with_the_least_loss(tmp_path):
    model = load_model(folder := tiny_models.save(tiny_models.blip, tmp_path), dtype="float32")
    stock, image = load_model(folder, dtype="float32", sharing="none"), picture(["dog"])
    for options in permutations(["a dog", "no cat", "red square"]):
        inputs, losses = stock.processor(image, "Dog? {}, {} or {}?".format(*options), return_tensors="pt"), []
        for option in options:
            labels = stock.processor(text=option, return_tensors="pt").input_ids
            labels[0, 0] = stock.model.decoder_start_token_id
            losses.append(float(stock.model(**inputs, labels=labels).loss) * (labels.shape[1] - 1))
        assert model.look(image).reply([OpenQuestion("Dog?", options)]) == ["ABC"[losses.index(min(losses))]]


def test_a_failed_tuning_falls_back_to_the_stock_model(tmp_path, monkeypatch):
    monkeypatch.setattr(cpu_kernels, "can_tune", lambda model: True)
    monkeypatch.setattr(cpu_kernels, "tune", lambda model, head: 1 / 0)
    model = load_model(tiny_models.save(tiny_models.blip, tmp_path), device="cpu")
    assert model.engine == "one pass a question on cpu"
    assert len(model.look(picture(["dog"])).ask(QUESTIONS[:2])) == 2
