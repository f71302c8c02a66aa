"""What captions, and the answers to the user's questions, say about a thing. They can only cast doubt on its labels."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from semlens.formats import Sample
from semlens.knowledge.naming import category
from semlens.language import Noun, noun
from semlens.models.normalising import with_digits

_WORD = re.compile(r"[^\W_]+")
_BEFORE = 4
_VAGUE = {"group", "herd", "flock", "several", "few", "row", "line", "family", "multiple", "various", "assorted"}
_COUNTLESS = {"crowd", "crowded", "many", "lots", "bunch", "numerous", "pile", "stack", "full", "dozen"}
_ENDS_PHRASE = {"with", "on", "in", "at", "near", "by", "to", "behind", "beside", "under", "is", "are", "has"}
_MIRRORING = re.compile(r"\b(?:mirror|reflect|shadow|collage)", re.I)


class _Mention(NamedTuple):
    before: list[str]
    many: bool
    # "Two men" may stand beside a woman.
    narrower: bool


class Testimony:
    def __init__(self, sample: Sample) -> None:
        self._sample = sample
        self._captions = [_WORD.findall(with_digits(caption)) for caption in sample.captions]

    def disputes(self, name: Noun, count: int) -> bool:
        """Whether anyone saw more than `count`, or was asked and saw fewer."""
        for words in self._captions:
            for before, many, narrower in _mentions(words, name):
                stated = next((int(word) for word in reversed(before) if word.isdecimal() and len(word) < 4), None)
                if many and stated is not None and (stated > count or (stated < count and not narrower)):
                    return True
                if many and count < (2 if _VAGUE.isdisjoint(before) else 3):
                    return True
                if many and not _COUNTLESS.isdisjoint(before):
                    return True
        for question in self._sample.questions:
            words = _WORD.findall(question.text.lower())
            if words[:2] == ["how", "many"] and any(_mentions(words[2:6], name)):
                answers = [with_digits(answer) for answer in question.answers]
                if answers.count(str(count)) < 0.7 * len(answers):
                    return True
        return False

    def describing(self, name: Noun) -> set[str]:
        """The words that come just before it, and the answers to questions about its colour."""
        said = {word for words in self._captions for mention in _mentions(words, name) for word in mention.before}
        for question in self._sample.questions:
            words = _WORD.findall(question.text.lower())
            if words[:2] in (["what", "color"], ["what", "colour"]) and any(_mentions(words[2:6], name)):
                said.update(_WORD.findall(" ".join(question.answers).lower()))
        return said

    def mirrors(self) -> bool:
        """Whether a thing's likeness may be counted too, or stay behind when it is gone."""
        labels = [entity.name for entity in self._sample.scene.entities] if self._sample.scene else []
        return any(map(_MIRRORING.search, (*self._sample.captions, *labels)))


def _mentions(words: list[str], name: Noun) -> Iterator[_Mention]:
    """A name of two words is also known by its last: "mice", "bears"."""
    short = name.lemma.rpartition(" ")[2]
    for end, word in enumerate(words):
        for said in (noun(" ".join(words[max(end - 1, 0) : end + 1])), noun(word)):
            if category(said) == category(name) or said.lemma == short:
                before = words[max(end - _BEFORE, 0) : end]
                start = max((at + 1 for at, other in enumerate(before) if other in _ENDS_PHRASE), default=0)
                before = before[start:]
                counted = word in ("sheep", "fish", "deer") and any(
                    other.isdecimal() or other in _VAGUE | _COUNTLESS for other in before
                )
                yield _Mention(before, said.number == "plural" or counted, said.lemma not in (name.lemma, short))
                break
