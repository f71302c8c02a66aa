"""Whether a thing in a photo is of a kind. A name has several senses, so the answer may be unsure."""

from functools import lru_cache

from semlens.knowledge import everyday
from semlens.language import lexicon, noun
from semlens.language.rewriting.vocabulary import among
from semlens.reasoning.whatif import words


@lru_cache(maxsize=1 << 16)
def is_a(name: str, kind: str) -> bool | None:
    """
    >>> [is_a(*own) for own in [("bus", "vehicle"), ("mangoes", "fruit"), ("mangoes", "tree"), ("coffee cup", "cup")]]
    [True, True, False, True]
    >>> [is_a(*own) for own in [("bat", "animal"), ("poster", "person"), ("girl", "woman"), ("hot dog", "dog")]]
    [None, False, False, False]
    """
    own, known = noun(name).lemma, lexicon().words
    if own == kind or own in words.table("kinds").get(kind, ()):
        return True
    if own in words.table("not_kinds").get(kind, ()):
        return False
    if own not in known and " " in own:
        modifier, _, head = own.rpartition(" ")
        return (
            is_a(head, kind)
            if kind not in ("person", "animal") or modifier in words.listed("of_beings")
            else (None if is_a(head, kind) is not False else False)
        )
    category = everyday().category.get(noun(own))
    if category and category.lemma == kind:
        return True
    wanted = set(known.get(kind, ())[:3])
    fits = [not wanted.isdisjoint(lexicon().ancestry(sense)) for sense in _senses(own)]
    if kind == "person":
        return True if _is_person(own) else None if fits[:1] == [True] else False
    if own in words.listed("two_things"):
        return None if any(fits) else False
    return True if fits[:1] == [True] else None if any(fits[:2]) else False


def _is_person(lemma: str) -> bool:
    return lemma in among("persons", "male", "female") or lemma in words.table("kinds")["person"]


def _senses(lemma: str) -> list[int]:
    """Those that a label may have: no plant if it is also a food, and no person if it can be anything else."""
    senses, fields = list(lexicon().words.get(lemma, ())), lexicon().fields
    for dropped, beside in (("plant", {"food"}), ("person", set(fields) - {"person"})):
        if any(fields[sense] in beside for sense in senses) and not _is_person(lemma):
            senses = [sense for sense in senses if fields[sense] != dropped]
    return senses
