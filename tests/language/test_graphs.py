import subprocess
import sys

import numpy as np
import pytest
import tiny_models
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st

import semlens
from semlens.language.graphs import caption_scenes
from semlens.language.graphs.network import Network, Tables
from semlens.models.seq2seq import Seq2Seq


def found(caption, model=None):
    return {", ".join(triple) for triple in semlens.graph(caption, model)["triples"]}


@pytest.mark.parametrize(
    ("caption", "expected"),
    [
        ("Three goats in front of a red barn.", {"goats, is, 3", "barn, is, red", "goats, in front of, barn"}),
        ("the rabbit's ears are long", {"rabbit, have, ears", "ears, is, long"}),
        ("a fire hydrant next to a tram", {"fire hydrant, next to, tram"}),
        ("a technician is inspecting a flange", {"technician, inspect, flange"}),
        ("A tram is yellow. A goat eats hay.", {"tram, is, yellow", "goat, eat, hay"}),
    ],
)  # fmt: skip
def test_a_caption_becomes_triples(caption, expected):
    assert found(caption) == expected


def test_a_count_is_a_number():
    assert semlens.graph("twenty-one candles")["entities"] == [{"name": "candles", "attributes": ["21"], "count": 21}]


@pytest.mark.parametrize(
    ("caption", "names"),
    [
        ("there is no goat on the roof", ["roof"]),
        ("a girl without a red hat", ["girl"]),
        ("the girl is not holding the kite", ["girl", "kite"]),
        ("the gate isn't open", ["gate"]),
    ],
)
def test_what_a_caption_denies_is_left_out(caption, names):
    result = semlens.graph(caption)
    assert (result["triples"], [entity["name"] for entity in result["entities"]]) == ([], names)


WORDS = ["a", "goat", "red", "two", "on", "eating", "'s", "no", ",", ".", "(", "é", "犬", "\ud800", "2.5", "of", "and"]


@given(st.lists(st.lists(st.sampled_from(WORDS), max_size=10).map(" ".join), max_size=4))
def test_any_text_is_parsed_alike_alone_and_in_a_list(captions):
    together = semlens.graph(captions)
    assert [result["triples"] for result in together] == [semlens.graph(caption)["triples"] for caption in captions]
    assert all(all(triple) for result in together for triple in result["triples"])


def test_captions_as_people_hold_them():
    assert found("a goat in a cafe\u0301") == {"goat, in, caf\xe9"}
    assert semlens.graph(iter(["a red goat"])) == [semlens.graph("a red goat")]
    with pytest.raises(semlens.SemlensError, match=r"captions\[1\] is nan"):
        semlens.graph(["a goat", float("nan")])


def test_the_network_is_torch_s_lstm_on_either_kind_of_array():
    torch.manual_seed(0)
    tables = Tables(["goat"], ["have"], ["", "on"], {})
    weights = {name: (torch.randn(shape) / 10).requires_grad_() for name, shape in tables.shapes().items()}
    reader = torch.nn.LSTM(112, 128, num_layers=2, batch_first=True, bidirectional=True)
    reader.load_state_dict({name: weights[f"reader.{name}"] for name in reader.state_dict()})
    inputs, dropped = tables.encode([("a", "red", "goat"), ("goat", "on", "hay")]), []
    trained = Network(tables, weights, lambda values: dropped.append(values) or values)
    states, marks = trained.read(*map(torch.tensor, inputs))
    torch.testing.assert_close(states, reader(dropped[0])[0])
    plain = Network(tables, {name: own.detach().numpy() for name, own in weights.items()})
    np.testing.assert_allclose(plain.read(*inputs)[1], marks.detach(), atol=1e-5)
    joint, link = trained.link(states, torch.tensor([[0, 2, 1], [1, 0, 2]]))
    sum(own.sum() for own in (marks, link, *trained.name(states, joint))).backward()
    assert all(own.grad.any() for own in weights.values())


def test_the_shipped_parser_loads_no_torch():
    code = "import semlens, sys; semlens.graph('a red goat'); sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_long_caption_is_parsed_in_pieces_and_an_endless_one_refused():
    assert len(caption_scenes(["a goat on a roof and " * 100])[0].entities) > 150
    with pytest.raises(semlens.SemlensError, match="over the limit"):
        semlens.graph("goat " * 3000)


def test_a_text_to_text_model_is_loaded_and_its_notation_read(tmp_path, monkeypatch):
    torch.manual_seed(0)
    tokenizer = transformers.ByT5Tokenizer()
    config = transformers.T5Config(vocab_size=len(tokenizer), d_model=16, d_kv=4, d_ff=16, num_layers=1, num_heads=2,
                                   decoder_start_token_id=0)  # fmt: skip
    transformers.T5ForConditionalGeneration(config).save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    monkeypatch.setattr("semlens.models.seq2seq._TOKENS", 40)
    model, prompts = Seq2Seq(str(tmp_path)), ["a long prompt", "short", "a long prompt"]
    assert model.generate(prompts) == [model.generate([prompt])[0] for prompt in prompts]

    with pytest.raises(semlens.SemlensError, match="wrote no graph"):
        semlens.graph("a white goat", tmp_path)

    asked = []
    reply = "( goat , is , white ) , ( goat , stand on , roof ) , ( broken"
    monkeypatch.setattr(Seq2Seq, "generate", lambda self, texts: [asked.append(text) or reply for text in texts])
    assert found("a white goat", tmp_path) == {"goat, is, white", "goat, stand on, roof"}
    assert asked == ["Generate Scene Graph: a white goat"]


def test_a_model_of_another_kind_is_refused(tmp_path):
    with pytest.raises(semlens.SemlensError, match="text-to-text"):
        semlens.graph("a goat", tiny_models.save(tiny_models.llava, tmp_path))
