"""A small network that marks a caption's entities and attributes, and says what joins each two of them.

A predicate is a verb and a preposition, either of which may be empty. The verb is one of the common ones, which a
caption may only imply ("have" in "the cat's tail"), or else is copied from the caption.
"""

import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import exp

import torch
from torch import Tensor, nn

from semlens.language.words import Words, tagged

# A word is outside any name, or begins or goes on with that of an entity or an attribute.
OUTSIDE, ENTITY, MORE_ENTITY, ATTRIBUTE, MORE_ATTRIBUTE = range(5)
UNKNOWN = 0

_CLASSES = (
    "N",
    "NS",
    "MASS",
    "ADJ",
    "ADV",
    "V",
    "VS",
    "VG",
    "VN",
    "NUM",
    "PREP",
    "PARTICLE",
    "COLOUR",
    "K",
    "KN",
    "KNS",
)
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
            caption.lower().replace("\u2019", "'"),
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

    def encode(self, captions: Sequence[Words]) -> tuple[Tensor, Tensor, Tensor]:
        """The words, endings and word classes of captions that have one length."""
        return (
            torch.tensor([[self._index.get(word, UNKNOWN) for word in words] for words in captions]),
            torch.tensor([[zlib.crc32(ascii(word[-3:]).encode()) % _ENDINGS for word in words] for words in captions]),
            torch.tensor(
                [
                    [[exp(-tags[c]) if c in tags else 0.0 for c in _CLASSES] for tags in tagged(words)]
                    for words in captions
                ]
            ),
        )


class Network(nn.Module):
    def __init__(self, tables: Tables) -> None:
        super().__init__()
        self.words, self.endings = nn.Embedding(len(tables.words) + 1, 64), nn.Embedding(_ENDINGS, 16)
        self.classes = nn.Linear(len(_CLASSES), 32)
        self.reader = nn.LSTM(112, _WIDTH, num_layers=2, batch_first=True, bidirectional=True, dropout=0.25)
        self.marks = nn.Linear(2 * _WIDTH, 5)
        self.subject, self.object = nn.Linear(2 * _WIDTH, 2 * _WIDTH), nn.Linear(2 * _WIDTH, 2 * _WIDTH)
        self.distances = nn.Embedding(2 * _REACH + 1, 2 * _WIDTH)
        self.pair = nn.Linear(4 * _WIDTH, 2 * _WIDTH)
        self.outputs = nn.Linear(2 * _WIDTH, 1 + len(tables.prepositions) + len(tables.verbs))
        self.pointer = nn.Linear(2 * _WIDTH, 2 * _WIDTH)
        self.dropout = nn.Dropout(0.25)
        self._sizes = [1, len(tables.prepositions), len(tables.verbs)]
        for table in (self.words, self.endings, self.distances):
            nn.init.normal_(table.weight, std=0.2)

    def read(self, words: Tensor, endings: Tensor, classes: Tensor) -> tuple[Tensor, Tensor]:
        """Each word's state, and the logits of its mark."""
        inputs = torch.cat([self.words(words), self.endings(endings), self.classes(classes)], dim=-1)
        states = self.dropout(self.reader(self.dropout(inputs))[0])
        return states, self.marks(states)

    def relate(self, states: Tensor, pairs: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """For each (caption, subject's last word, object's last word): logits of a link, its preposition and its verb.

        The verb's logits are those of the common verbs, then one for each word of the caption.
        """
        caption, first, second = pairs.T
        subject, object_ = self.subject(states)[caption, first], self.object(states)[caption, second]
        distance = self.distances((second - first).clamp(-_REACH, _REACH) + _REACH)
        joint = self.pair(torch.cat([(subject + object_ + distance).relu(), subject * object_], dim=-1)).relu()
        link, preposition, verb = self.outputs(joint).split(self._sizes, dim=-1)
        copied = (states[caption] @ self.pointer(joint)[..., None])[..., 0]
        return link[:, 0], preposition, torch.cat([verb, copied], dim=-1)
