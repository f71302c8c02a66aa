"""Whatever a model, a server or a folder holds, the outcome is a result or a SemlensError."""

import json
import time
from contextlib import suppress
from functools import reduce
from operator import getitem

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mock_server import completion

from semlens.core import ModelError
from semlens.models import OpenQuestion, load_model, read_reply, read_words
from semlens.models.completions import read_completion
from semlens.models.endpoint import Endpoint
from semlens.models.small import stored
from semlens.models.small.convnet import ConvNet, ImageConfig
from semlens.models.small.network import AnswererConfig, Network

ODD = st.sampled_from([None, -1, 0, 10**9, 10**400, 1e308, float("nan"), "", "x", "\ud800", [], [0], [[]], {}, True])
WORDS = ["yes", "No.", " ", "\n", "answer is", ":", "<think>", "</think>", "A", "(b)", "sure, ", "twenty ", "²", "*"]
ANSWERER = AnswererConfig(
    recipe="tta", encoder="toy", revision=None, identity="toy", size=4, answers=["yes", "no"], levels=[1], width=8,
    adapt_steps=1, probes=[(["Is it?", "Is it not?"], [(1, ["not", 0], None)])],
)  # fmt: skip
SEER = ImageConfig(recipe="agat", shape=(1, 8, 8), width=8, outputs=2)


def paths(value, path=()):
    for key in value if isinstance(value, dict) else range(len(value) if isinstance(value, list) else 0):
        yield (*path, key)
        yield from paths(value[key], (*path, key))


@st.composite
def spoiled(draw, whole):
    """With an odd value in one place."""
    value = msgspec.json.decode(msgspec.json.encode(whole))
    *above, last = draw(st.sampled_from(list(paths(value))))
    reduce(getitem, above, value)[last] = draw(ODD)
    return value


@given(st.lists(st.sampled_from(WORDS), max_size=8).map("".join))
def test_any_reply_is_read(text):
    assert read_reply(text).probability in (None, 0, 1)
    assert read_words(OpenQuestion("Which?", ("a", "C++", "C")), text) in (None, "a", "C++", "C")
    assert read_words(OpenQuestion("How many dogs?"), text) != ""


@pytest.mark.parametrize("space", "\n\t\r")
def test_a_reply_that_runs_on_in_white_space_is_read_soon(space):
    started = time.process_time()
    assert read_reply(f"The answer is{space * 30_000}unclear").probability is None
    assert time.process_time() - started < 1


@given(spoiled(completion("Yes", {"Yes": 0.7, "No": 0.2}).body))
def test_any_body_is_a_completion_or_none(body):
    if (found := read_completion(body, str)) and found.top:
        assert 0 <= (found.from_logprobs().probability or 0) <= 1


def test_parts_within_parts_are_no_text():
    content = reduce(lambda inner, _: [{"text": inner}], range(600), "Yes")
    assert read_completion(completion(content).body, str).text == ""


@given(st.lists(st.sampled_from(["localhost", "[::1]", "99999", *"[]:@/?#%9 \udc80℀"]), max_size=6).map("".join))
def test_any_address_is_refused_or_shown_without_its_login(rest):
    with suppress(ModelError):
        assert "@" not in Endpoint(f"http://{rest}", None, {}).url


@pytest.mark.parametrize(("config", "build"), [(ANSWERER, Network), (SEER, ConvNet)])
@given(data=st.data())
def test_a_small_networks_config_is_refused_or_builds(tmp_path_factory, config, build, data):
    (folder := tmp_path_factory.getbasetemp() / "fuzzed").mkdir(exist_ok=True)
    (folder / "config.json").write_text(json.dumps(data.draw(spoiled(config))))
    with suppress(ModelError):
        assert build(stored.read_config(folder, type(config), "work")).config.width == 8


@pytest.mark.parametrize(
    ("name", "text"),
    [("config.json", '{"semlens_format": 1, "deep": '), ("adapter_config.json", ""),
     ("adapter_config.json", '{"base_model_name_or_path": "a/b", "peft_type": "LORA", "revision": 7}')],
)  # fmt: skip
def test_a_config_that_cannot_be_used_is_named(tmp_path, name, text):
    (tmp_path / name).write_text(text if text.endswith("}") else text + "[" * 10**6)
    with pytest.raises(ModelError, match=tmp_path.name):
        load_model(tmp_path)
