"""A small network that marks a caption's entities and attributes, and says what joins each two of them.

A predicate is a verb and a preposition, either of which may be empty. The verb is one of the common ones, which a
caption may only imply ("have" in "the cat's tail"), or else is copied from the caption.

It is written against the array API: it runs on NumPy, which starts quickly, and is trained on torch.
"""

import re
import unicodedata
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import inf

import numpy as np

from semlens.core.frechet import Array, namespace
from semlens.language.words import Words, tagged

# A word is outside any name, or begins or goes on with that of an entity or an attribute.
OUTSIDE, ENTITY, MORE_ENTITY, ATTRIBUTE, MORE_ATTRIBUTE = range(5)
UNKNOWN = 0

_CLASSES = ("N", "NS", "MASS", "ADJ", "ADV", "V", "VS", "VG", "VN", "NUM", "PREP", "PARTICLE", "COLOUR",
            "K", "KN", "KNS")  # fmt: skip
_ENDINGS = 1024
_REACH = 12
_WIDTH = 128


def caption_words(caption: str) -> Words:
    """
    >>> caption_words("The man's T-shirt, size 2.5.")
    ('the', 'man', "'s", 't-shirt', ',', 'size', '2.5', '.')
    """
    return tuple(
        re.findall(
            r"'s\b|\w+(?=n't\b)|n't\b|\w+(?:(?:-|(?<=\d)[.:](?=\d))\w+)*|[^\w\s]",
            unicodedata.normalize("NFC", caption).lower().replace("\u2019", "'"),
        )
    )


@dataclass(frozen=True)
class Tables:
    """`renamed` holds the names that FACTUAL writes otherwise than captions do, such as "person" for "someone"."""

    words: list[str]
    verbs: list[str]
    prepositions: list[str]
    renamed: dict[str, str]

    @cached_property
    def _index(self) -> dict[str, int]:
        return {word: index for index, word in enumerate(self.words, UNKNOWN + 1)}

    def encode(self, captions: Sequence[Words]) -> tuple[Array, Array, Array]:
        """The words, endings and word classes of captions that have one length."""
        costs = [[[tags.get(tag, inf) for tag in _CLASSES] for tags in tagged(words)] for words in captions]
        return (
            np.array([[self._index.get(word, UNKNOWN) for word in words] for words in captions]),
            np.array([[zlib.crc32(ascii(word[-3:]).encode()) % _ENDINGS for word in words] for words in captions]),
            np.exp(-np.array(costs)).astype(np.float32),
        )

    def shapes(self) -> dict[str, tuple[int, ...]]:
        """The network's weights, named as torch's layers name them."""
        state = 2 * _WIDTH
        embedded = {"words": (len(self.words) + 1, 64), "endings": (_ENDINGS, 16), "distances": (2 * _REACH + 1, state)}
        linear = dict.fromkeys(("subject", "object", "pointer"), (state, state))
        linear |= {"classes": (32, len(_CLASSES)), "marks": (5, state), "pair": (state, 2 * state)}
        linear |= {"outputs": (1 + len(self.prepositions) + len(self.verbs), state)}
        shapes: dict[str, tuple[int, ...]] = {f"{name}.weight": shape for name, shape in (embedded | linear).items()}
        shapes |= {f"{name}.bias": shape[:1] for name, shape in linear.items()}
        for layer, inputs in (("l0", 112), ("l0_reverse", 112), ("l1", state), ("l1_reverse", state)):
            for part, size in (("ih", inputs), ("hh", _WIDTH)):
                shapes[f"reader.weight_{part}_{layer}"] = (4 * _WIDTH, size)
                shapes[f"reader.bias_{part}_{layer}"] = (4 * _WIDTH,)
        return shapes


class Network:
    def __init__(
        self, tables: Tables, weights: Mapping[str, Array], dropout: Callable[[Array], Array] = lambda values: values
    ) -> None:
        self._weights, self._dropout, self._xp = weights, dropout, namespace(weights["words.weight"])
        self._prepositions = len(tables.prepositions)

    def read(self, words: Array, endings: Array, classes: Array) -> tuple[Array, Array]:
        """Each word's state, by a two-layer BiLSTM, and the logits of its mark."""
        xp, weights = self._xp, self._weights
        parts = weights["words.weight"][words], weights["endings.weight"][endings], self._linear("classes", classes)
        states = self._dropout(xp.concat(parts, axis=-1))
        for layer in ("l0", "l1"):
            states = self._dropout(xp.concat([self._lstm(layer + way, states) for way in ("", "_reverse")], axis=-1))
        return states, self._linear("marks", states)

    def link(self, states: Array, pairs: Array) -> tuple[Array, Array]:
        """For each (caption, subject's last word, object's last word): the pair's state, and the logit of a link."""
        xp, (caption, first, second) = self._xp, pairs.T
        subject, object_ = (
            self._linear("subject", states)[caption, first],
            self._linear("object", states)[caption, second],
        )
        distance = self._weights["distances.weight"][(second - first).clip(-_REACH, _REACH) + _REACH]
        joint = xp.concat([(subject + object_ + distance).clip(min=0), subject * object_], axis=-1)
        joint = self._linear("pair", joint).clip(min=0)
        return joint, joint @ self._weights["outputs.weight"][0] + self._weights["outputs.bias"][0]

    def name(self, states: Array, joint: Array) -> tuple[Array, Array]:
        """From pairs' states, each with those of its caption's words: logits of the preposition and of the verb.

        The verb's logits are those of the common verbs, then one for each word of the caption.
        """
        logits = self._linear("outputs", joint)[:, 1:]
        copied = (states @ self._linear("pointer", joint)[..., None])[..., 0]
        return logits[:, : self._prepositions], self._xp.concat([logits[:, self._prepositions :], copied], axis=-1)

    def _linear(self, name: str, inputs: Array) -> Array:
        return _times(inputs, self._weights[f"{name}.weight"]) + self._weights[f"{name}.bias"]

    def _lstm(self, layer: str, inputs: Array) -> Array:
        xp, way = self._xp, -1 if layer.endswith("reverse") else 1
        own = {
            name: self._weights[f"reader.{name}_{layer}"] for name in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
        }
        bias, cell, outputs = own["bias_ih"] + own["bias_hh"], 0.0, list[Array]()
        for given in xp.unstack(_times(inputs, own["weight_ih"]), axis=1)[::way]:
            gates = given + bias
            if outputs:
                gates += outputs[-1] @ own["weight_hh"].T
            enter, keep, new, show = xp.unstack(gates.reshape(-1, 4, _WIDTH), axis=1)
            cell = sigmoid(keep) * cell + sigmoid(enter) * xp.tanh(new)
            outputs.append(sigmoid(show) * xp.tanh(cell))
        return xp.stack(outputs[::way], axis=1)


def sigmoid(logits: Array) -> Array:
    return namespace(logits).tanh(logits * 0.5) * 0.5 + 0.5


def _times(inputs: Array, weight: Array) -> Array:
    """As one product, where NumPy would make one for each caption."""
    return (inputs.reshape(-1, weight.shape[1]) @ weight.T).reshape(*inputs.shape[:-1], weight.shape[0])
