"""Where a noun phrase ends, and the article that it takes."""

from semlens.language.lexicon import lexicon
from semlens.language.nouns import noun
from semlens.language.words import Words, likeliest, tags

_NOUN_CLASSES = frozenset(["N", "NS", "ADJ", "VN", "VG", "NAME", "OWNER"])


def head_of(words: Words) -> Words:
    """The words of a noun phrase without its article, up to its head: "red bus" in "red bus parked here"."""
    end, nouns = 0, False
    for word in words:
        classes, usual = tags(word), likeliest(word)
        follows = usual not in ("N", "NS", "NAME") and nouns and (usual == "VG" or classes.get("N", 9) > 1.5)
        if follows or _NOUN_CLASSES.isdisjoint(classes) or (nouns and "SHOWN" in classes):
            break
        end, nouns = end + 1, usual in ("N", "NS", "VS", "V")
    return words[:end]


def article(words: Words, counted: bool = False) -> str:
    """What a question puts before a bare noun phrase: "a", "an" or "any". It is `counted` after "a dent or"."""
    name = noun(" ".join(head_of(words) or words))
    # "Any" suits every noun, and a thing that cannot be seen, such as pneumonia, seldom takes "a".
    return name.article if name.article and (counted or lexicon().senses(name.lemma)) else "any"


def is_countable_singular(name: Words) -> bool:
    return noun(" ".join(name)).number == "singular"
