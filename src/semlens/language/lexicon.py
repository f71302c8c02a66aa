"""The nouns of WordNet that name visible things: their senses, kinds and parts.

`scripts/build_lexicon.py` builds the data. Its terms are in `data/WORDNET-NOTICE`.
"""

from functools import cache

import msgspec

from semlens.language.data_files import packed


class Lexicon(msgspec.Struct, frozen=True):
    """Senses are numbers. `words` lists each word's, commonest first; the three lists are indexed by them."""

    words: dict[str, tuple[int, ...]]
    plurals: dict[str, str]
    fields: list[str]
    kinds: list[tuple[int, ...]]
    parts: list[tuple[int, ...]]

    def senses(self, name: str) -> tuple[int, ...]:
        """The senses of a singular name, or else of its longest known ending ("hydrant" in "red hydrant")."""
        words = name.split()
        for start in range(len(words)):
            if senses := self.words.get(" ".join(words[start:])):
                return senses
        return ()

    def ancestry(self, sense: int) -> set[int]:
        """A sense and everything that it is a kind of."""
        return {sense}.union(*map(self.ancestry, self.kinds[sense]))


@cache
def lexicon() -> Lexicon:
    return packed("lexicon", Lexicon)
