"""A causal language model, for the likeliest ways to finish a sentence.

Prompts and all their continuations lie in one sequence, in which a token attends only to its own ancestors. So a
prompt is read once, however many continuations it has.
"""

import heapq
import math
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

import torch
import transformers
from torch import Tensor

from semlens.core import ModelError
from semlens.models import cpu_kernels
from semlens.models.checkpoint import Checkpoint, quiet
from semlens.models.cpu_attention import additive_mask
from semlens.models.options import ModelOptions
from semlens.models.token_tree import TokenTree

_EXAMPLE = "HuggingFaceTB/SmolLM2-360M-Instruct"
_WIDTH, _STEPS, _LONGEST_OFFER = 10, 7, 12
# A prefix is dropped once it is this many times less likely than the second best finished continuation.
_HOPELESS = math.log(20)
_PHRASE = re.compile(r" [\w' -]*")


class _Prefix(NamedTuple):
    """`cost` is the negative log of its probability, and `parent` the place of its last token but one."""

    cost: float
    tokens: tuple[int, ...]
    parent: int


class Writer:
    def __init__(self, name: str, device: str) -> None:
        checkpoint = Checkpoint(name, ModelOptions(device=device))
        config = checkpoint.config
        layers = set(getattr(config, "layer_types", None) or ["full_attention"])
        if (
            type(config) not in transformers.MODEL_FOR_CAUSAL_LM_MAPPING
            or config.is_encoder_decoder
            or layers != {"full_attention"}
        ):
            raise ModelError(
                f"{name} is a {config.model_type!r} model. Give a causal language model with full attention "
                f"in every layer, such as {_EXAMPLE}."
            )
        self._tokenizer = checkpoint.load_tokenizer()
        self._model = checkpoint.load_weights(transformers.AutoModelForCausalLM)
        if cpu_kernels.can_tune(self._model):
            cpu_kernels.pack_linears(self._model)
        self._stops = [self._ids(f"a{stop}")[-1] for stop in (".", "\n")]

    @torch.inference_mode()
    def finish(self, prompts: Sequence[str], offered: Sequence[Iterable[str]]) -> list[dict[str, float]]:
        """For each prompt, the log probability of phrases that end its sentence: the likeliest, and those offered."""
        reading = _Reading(self._model)
        tree, scores = reading.tree, reading.after
        ends = [tree.add(self._tokenizer(prompt, split_special_tokens=True)["input_ids"]) for prompt in prompts]
        offers = [[tuple(self._ids(f" {text}")) for text in own] for own in offered]
        paths = [
            {tokens: reading.path(tokens, end) for tokens in own if len(tokens) <= _LONGEST_OFFER}
            for end, own in zip(ends, offers, strict=True)
        ]
        reading.read([*ends, *(place for own in paths for path in own.values() for place in path)])
        finished = [
            {
                tokens: sum(float(scores[at][token]) for at, token in zip(path, tokens, strict=False))
                + self._stop(scores[path[-1]])
                for tokens, path in own.items()
            }
            for own in paths
        ]
        waiting: list[list[_Prefix]] = [[] for _ in prompts]
        grown = [[(_Prefix(0, (), -1), end)] for end in ends]
        for step in range(_STEPS + 1):
            for done, heap, fresh in zip(finished, waiting, grown, strict=True):
                for prefix, place in fresh:
                    done[prefix.tokens] = self._stop(scores[place]) - prefix.cost if prefix.tokens else -math.inf
                    for score, token in zip(*(own.tolist() for own in scores[place].topk(_WIDTH)), strict=True):
                        if _PHRASE.fullmatch(self._text((*prefix.tokens, token))):
                            heapq.heappush(heap, _Prefix(prefix.cost - score, (*prefix.tokens, token), place))
                best = [heapq.heappop(heap) for _ in range(min(_WIDTH, len(heap)) * (step < _STEPS))]
                hopeful = (own for own in best if own.cost < _HOPELESS - min(heapq.nlargest(2, done.values())))
                fresh[:] = [(own, tree.add(own.tokens[-1:], own.parent)) for own in hopeful]
            if not any(grown):
                break
            reading.read(place for fresh in grown for _, place in fresh)
        return [{self._text(tokens).strip(): score for tokens, score in done.items() if tokens} for done in finished]

    def _ids(self, text: str) -> list[int]:
        return list(self._tokenizer(text, add_special_tokens=False, split_special_tokens=True)["input_ids"])

    def _text(self, tokens: Sequence[int]) -> str:
        """After another token, since some tokenizers drop the space before the first."""
        return str(self._tokenizer.decode([self._stops[0], *tokens])).lstrip()[1:]

    def _stop(self, scores: Tensor) -> float:
        return float(scores[self._stops].logsumexp(0))


class _Reading:
    """A tree of tokens that the model reads as it grows. `after` a node are the log probabilities of the next token."""

    def __init__(self, model: transformers.PreTrainedModel) -> None:
        self._model, self._cache, self._done = model, transformers.DynamicCache(), 0
        self.tree, self.after = TokenTree(), dict[int, Tensor]()

    def path(self, tokens: Sequence[int], node: int) -> list[int]:
        return list(accumulate(tokens, lambda parent, token: self.tree.add([token], parent), initial=node))

    def read(self, wanted: Iterable[int]) -> None:
        tree, done, device = self.tree, self._done, self._model.device
        if not (nodes := sorted({*wanted} - self.after.keys())):
            return
        ids, places = torch.tensor([[tree.tokens[done:]], [tree.depths[done:]]], device=device)
        mask = additive_mask(torch.from_numpy(tree.visible(done)).to(device), self._model.dtype)[None, None]
        kept = torch.tensor(nodes, device=device) - done
        with quiet():
            output = self._model(
                input_ids=ids,
                attention_mask=mask,
                position_ids=places,
                cache=self._cache,
                use_cache=True,
                logits_to_keep=kept,
            )
        self.after |= dict(zip(nodes, output.logits[0].float().log_softmax(-1).cpu(), strict=True))
        self._done = len(tree)


@lru_cache(maxsize=1)
def load_writer(name: str, device: str = "auto") -> Writer:
    with quiet():
        return Writer(name, device)
