from types import SimpleNamespace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from semlens.models import cpu_attention, hardware
from semlens.models.token_tree import TokenTree


@given(st.lists(st.lists(st.integers(0, 2), min_size=1, max_size=6), min_size=1, max_size=8), st.integers(0, 50))
def test_each_sequence_sees_exactly_its_own_tokens_in_the_tree(sequences, start):
    tree = TokenTree()
    ends = [tree.add(sequence) for sequence in sequences]
    visible = tree.visible(0)
    assert len(tree) == len({tuple(s[:n]) for s in sequences for n in range(1, len(s) + 1)})
    for sequence, end in zip(sequences, ends, strict=True):
        assert np.array(tree.tokens)[visible[end]].tolist() == sequence
        assert np.array(tree.depths)[visible[end]].tolist() == list(range(len(sequence)))
    start %= len(tree)
    assert (tree.visible(start) == visible[start:]).all()


@pytest.mark.parametrize("mask", ["none", "causal", "boolean", "additive"])
@pytest.mark.parametrize("amx", [False, True])
def test_bfloat16_attention_is_close_to_torchs_float32(mask, amx, monkeypatch):
    monkeypatch.setattr(cpu_attention, "_has_amx", lambda: amx)
    monkeypatch.setattr(cpu_attention, "_ROWS", 64)
    monkeypatch.setattr(cpu_attention, "_MASKED_ROWS", 64)
    torch.manual_seed(0)
    query, key, value = torch.randn(2, 4, 150, 8), torch.randn(2, 2, 150, 8) + 1, torch.randn(2, 2, 150, 8)
    allowed = torch.rand(2, 1, 150, 150) < 0.5 if mask in ("boolean", "additive") else None
    given = cpu_attention.additive_mask(allowed, torch.float32) if mask == "additive" else allowed
    module = SimpleNamespace(num_key_value_groups=2)
    result, _ = cpu_attention.attention(module, query, key, value, given, 0.3, mask == "causal")
    expected = torch.nn.functional.scaled_dot_product_attention(
        query, key, value, allowed, is_causal=mask == "causal", scale=0.3, enable_gqa=True
    )
    torch.testing.assert_close(result, expected.transpose(1, 2), atol=0.03, rtol=0)


@pytest.mark.parametrize(
    ("device", "native", "expected"),
    [("cpu", True, torch.bfloat16), ("cpu", False, torch.float32), ("cuda", True, torch.bfloat16),
     ("cuda", False, torch.float16), ("mps", False, torch.float16)],
)  # fmt: skip
def test_bfloat16_is_chosen_only_where_the_hardware_has_it(device, native, expected, monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": native})
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _: (9, 0) if native else (7, 5))
    assert hardware.choose_dtype("auto", torch.device(device)) == expected
