"""Three ways to run many prompts about one image through a chat model. They give the same logits.

| Class | Encodes the image | Passes through the language model |
|---|---|---|
| `TreeDecoder` | once | one for the prefix, one for all prompts under a tree-shaped attention mask |
| `PrefixDecoder` | once | one for the prefix, then one a prompt on a copy of its cache |
| `PlainDecoder` | for every prompt | one a prompt, through the model's own `generate` |
"""

import copy
from collections.abc import Sequence
from functools import cached_property
from itertools import batched
from typing import Any

import torch
from PIL.Image import Image
from torch import Tensor
from transformers.cache_utils import DynamicLayer

from semlens.models.cpu_attention import additive_mask
from semlens.models.prompting import NotShareable, Prompter
from semlens.models.protocol import Turn
from semlens.models.token_tree import TokenTree

# These bound the size of the mask and the cache, however many prompts there are.
_TREE_TOKENS = 1024
_GENERATED_TOGETHER = 16


def stop_tokens(model: Any, prompter: Prompter) -> set[int | None]:
    stops = model.generation_config.eos_token_id
    return {*(stops if isinstance(stops, list) else [stops]), prompter.tokenizer.eos_token_id}


def on_device(model: Any, inputs: dict[str, Any]) -> dict[str, Any]:
    return {
        name: value.to(model.device, model.dtype if value.is_floating_point() else None)
        if isinstance(value, Tensor)
        else value
        for name, value in inputs.items()
    }


class Decoder:
    """Construction only preprocesses. The model first runs when logits or tokens are asked for."""

    def __init__(self, model: Any, prompter: Prompter, image: Any, size: int | None) -> None:
        self.model, self.prompter = model, prompter
        self._prepare(image, size)

    def logits(self, prompts: Sequence[str]) -> Tensor:
        """The logits of the first token of each reply."""
        return self.follow(list(map(Turn, prompts)))

    def follow(self, turns: Sequence[Turn]) -> Tensor:
        """A row of logits for each token of each turn's reply. Gradients pass through it."""
        raise NotImplementedError

    def generate(self, prompts: Sequence[str], limit: int) -> list[list[int]]:
        """The greedy reply to each prompt, up to `limit` tokens."""
        raise NotImplementedError

    def _prepare(self, image: Image, size: int | None) -> None:
        raise NotImplementedError

    @cached_property
    def _stops(self) -> set[int | None]:
        return stop_tokens(self.model, self.prompter)


class PlainDecoder(Decoder):
    def _prepare(self, image: Image, size: int | None) -> None:
        self._image, self._size = image, size

    def logits(self, prompts: Sequence[str]) -> Tensor:
        return torch.cat([self._run(prompt, 1).logits[0] for prompt in prompts])

    def follow(self, turns: Sequence[Turn]) -> Tensor:
        rows = []
        for prompt, reply in turns:
            inputs = on_device(self.model, self.prompter.inputs(self._image, self._size, prompt))
            inputs.pop("labels", None)  # PaliGemma's processor adds them.
            output = self.model(**inputs, use_cache=True, logits_to_keep=1)
            rows.append(output.logits[0, -1:])
            if reply[:-1]:  # In a pass of its own, since a prompt's tokens may see each other both ways.
                ids = torch.tensor([reply[:-1]], device=self.model.device)
                rows.append(self.model(input_ids=ids, cache=output.cache, use_cache=True).logits[0])
        return torch.cat(rows)

    def generate(self, prompts: Sequence[str], limit: int) -> list[list[int]]:
        outputs = (self._run(prompt, limit) for prompt in prompts)
        return [output.sequences[0, -len(output.logits) :].tolist() for output in outputs]

    def _run(self, prompt: str, limit: int) -> Any:
        return self.model.generate(
            **on_device(self.model, self.prompter.inputs(self._image, self._size, prompt)),
            max_new_tokens=limit,
            do_sample=False,
            num_beams=1,
            repetition_penalty=1.0,
            eos_token_id=list(self._stops - {None}) or None,
            output_logits=True,
            return_dict_in_generate=True,
        )


class PrefixDecoder(Decoder):
    def _prepare(self, image: Image | dict[str, Any], size: int | None) -> None:
        """In place of the image, it takes the inputs of the prefix."""
        self._inputs = self.prompter.prefix(image, size) if isinstance(image, Image) else image

    def follow(self, turns: Sequence[Turn]) -> Tensor:
        suffix = self.prompter.suffix
        return torch.cat([self._step([*suffix(t.prompt), *t.reply[:-1]], self._fork(), t.rows) for t in turns])

    def generate(self, prompts: Sequence[str], limit: int) -> list[list[int]]:
        return self.finish(list(map(Turn, prompts)), limit)

    def finish(self, turns: Sequence[Turn], limit: int) -> list[list[int]]:
        """Each turn's reply, continued greedily."""
        replies = []
        for turn in turns:
            cache, tokens, reply = self._fork(), [*self.prompter.suffix(turn.prompt), *turn.reply], list(turn.reply)
            while self._goes_on(reply, limit):
                tokens = [int(self._step(tokens, cache).argmax())]
                reply += tokens
            replies.append(reply)
        return replies

    def _goes_on(self, reply: list[int], limit: int) -> bool:
        return len(reply) < limit and self._stops.isdisjoint(reply[-1:])

    @cached_property
    def _prefix(self) -> tuple[Any, int, int]:
        """The prefix's cache, its length in tokens, and the position of the token after it."""
        length = self._inputs["input_ids"].shape[1]
        cache = self.model(**on_device(self.model, self._inputs), use_cache=True, logits_to_keep=1).cache
        del self._inputs
        # Under multimodal rotary positions, as in Qwen-VL, an image takes fewer positions than tokens.
        shift = getattr(self.model.base_model, "rope_deltas", None)
        return cache, length, length + (0 if shift is None else int(shift))

    def _fork(self) -> Any:
        cache = self._prefix[0]
        # deepcopy refuses a tensor that has a gradient to pass on, so it is handed clones.
        held = [value for layer in cache.layers for value in vars(layer).values() if isinstance(value, Tensor)]
        return copy.deepcopy(cache, {id(value): value.clone() for value in held})

    def _step(self, tokens: list[int], cache: Any, rows: int = 1) -> Tensor:
        _, length, position = self._prefix
        first = position + cache.get_seq_length() - length
        return self._forward(tokens, range(first, first + len(tokens)), cache, logits_to_keep=rows)

    def _forward(self, tokens: Sequence[int], positions: Sequence[int], cache: Any, **inputs: Any) -> Tensor:
        ids, places = torch.tensor([[tokens], [positions]], device=self.model.device)
        logits: Tensor = self.model(input_ids=ids, position_ids=places, cache=cache, use_cache=True, **inputs).logits
        return logits[0]


class TreeDecoder(PrefixDecoder):
    def follow(self, turns: Sequence[Turn]) -> Tensor:
        results, tree, ends = [], TokenTree(), []
        for index, (prompt, reply) in enumerate(turns, 1):
            ends.append(tree.add(self.prompter.suffix(prompt)))
            for token in reply[:-1]:
                ends.append(tree.add([token], ends[-1]))
            if len(tree) >= _TREE_TOKENS or index == len(turns):
                results.append(self._run(tree, 0, ends))
                tree, ends = TokenTree(), []
        return torch.cat(results)

    def finish(self, turns: Sequence[Turn], limit: int) -> list[list[int]]:
        replies = [list(turn.reply) for turn in turns]
        going = [index for index, reply in enumerate(replies) if self._goes_on(reply, limit)]
        for batch in batched(going, _GENERATED_TOGETHER, strict=False):
            tree, done = TokenTree(), 0
            ends = {index: tree.add([*self.prompter.suffix(turns[index].prompt), *replies[index]]) for index in batch}
            while ends:
                tokens = self._run(tree, done, list(ends.values())).argmax(-1).tolist()
                done = len(tree)
                for (index, end), token in zip(list(ends.items()), tokens, strict=True):
                    replies[index].append(token)
                    if self._goes_on(replies[index], limit):
                        ends[index] = tree.add([token], end)
                    else:
                        del ends[index]
        return replies

    def _run(self, tree: TokenTree, done: int, ends: list[int]) -> Tensor:
        """Run the nodes after the first `done`, which the cache holds. Returns the logits at `ends`."""
        cache, length, position = self._prefix
        # A sliding window or a recurrent state runs along the packed order, and so would mix the branches.
        # A short check at load could miss that.
        if any(type(layer) is not DynamicLayer for layer in cache.layers):
            raise NotShareable
        cache.crop(length + done - cache.get_seq_length())
        allowed = torch.nn.functional.pad(torch.from_numpy(tree.visible(done)), (length, 0), value=True)
        device = self.model.device
        return self._forward(
            tree.tokens[done:],
            [position + depth for depth in tree.depths[done:]],
            cache,
            attention_mask=additive_mask(allowed.to(device), self.model.dtype)[None, None],
            logits_to_keep=torch.tensor(ends, device=device) - done,
        )
