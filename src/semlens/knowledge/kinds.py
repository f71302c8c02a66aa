"""Whether a thing in a picture is of a kind: by the lexicon, as `data/kinds.toml` corrects it."""

from functools import cache, lru_cache

from semlens.knowledge.everyday import everyday
from semlens.knowledge.naming import is_person
from semlens.language import lexicon, noun
from semlens.language.data_files import toml
from semlens.language.nouns import noun_list
from semlens.language.rewriting.vocabulary import among


@lru_cache(maxsize=1 << 18)
def is_kind(name: str, kind: str) -> bool:
    """Whether whatever has the first name also has the second, in their usual senses.

    >>> is_kind("puppy", "animal"), is_kind("boy", "people"), is_kind("hot dog", "dog"), is_kind("sign", "stop sign")
    (True, True, False, False)
    """
    return not kinds_of(name).isdisjoint(meanings_of(kind))


@lru_cache(maxsize=1 << 16)
def is_in_doubt(name: str, kind: str) -> bool:
    """Whether other likely senses would turn the answer of `is_kind`.

    >>> is_in_doubt("bat", "animal"), is_in_doubt("paper dog", "animal"), is_in_doubt("baby elephant", "animal")
    (True, True, False)
    """
    own, kind = noun(name).lemma, noun(kind).lemma
    if kind in (own, head := _head(own)):
        return False
    # The lexicon has a person for many a word, such as "red".
    if kind == "person" and is_kind(own, kind) and not _is_listed_person(head):
        return True
    if is_kind(own, kind) and head not in _listed("two_things"):
        return head != own and kind in ("person", "animal") and own.rpartition(" ")[0] not in _listed("of_beings")
    likely = _senses(head)[: None if head in _listed("two_things") else 2]
    return any(lexicon().ancestry(sense).intersection(lexicon().words.get(kind, ())[:3]) for sense in likely)


@lru_cache(maxsize=1 << 16)
def kinds_of(name: str) -> frozenset[str | int]:
    """The names and senses of everything that it is a kind of."""
    own = noun(name).lemma
    names = {own, _head(own)}
    names |= {everyday().category_of(noun(each)).lemma for each in names}
    names |= {"person" for each in names if is_person(noun(each))}
    senses = (lexicon().ancestry(sense) for each in names for sense in _senses(each)[:1])
    return frozenset[str | int](names).union(*senses, *(_under("kinds", each) for each in names))


def meanings_of(name: str) -> set[str | int]:
    own = noun(name).lemma
    if own in _listed("wide"):
        return {own, *lexicon().words[own][:3]}
    return {own, *(_senses(own)[:1] if own in lexicon().words else ())}


def _is_listed_person(lemma: str) -> bool:
    named = lemma in among("persons", "male", "female") or "person" in _under("kinds", lemma)
    return named or everyday().category_of(noun(lemma)).lemma == "person"


def _head(lemma: str) -> str:
    """A "red bus" is a bus, and a "hot dog" is no dog."""
    return lemma if lemma in lexicon().words or _under("not_kinds", lemma) else noun(lemma.rpartition(" ")[2]).lemma


@lru_cache(maxsize=1 << 16)
def _senses(lemma: str) -> list[int]:
    """Those that a label may have: no plant if it is also a food, and no person if it can be anything else."""
    known = lexicon()
    barred = {known.words[kind][0] for kind in _under("not_kinds", lemma)}
    senses = [sense for sense in known.senses(lemma) if barred.isdisjoint(known.ancestry(sense))]
    if any(known.fields[sense] == "food" for sense in senses):
        senses = [sense for sense in senses if known.fields[sense] != "plant"]
    return senses if is_person(noun(lemma)) else [sense for sense in senses if known.fields[sense] != "person"]


@cache
def _listed(name: str) -> set[str]:
    return {own.lemma for own in noun_list(toml("kinds", __package__)[name])}


@lru_cache(maxsize=1 << 16)
def _under(table: str, lemma: str) -> list[str]:
    """The kinds that a table lists it under."""
    rows = toml("kinds", __package__)[table].items()
    return [kind for kind, names in rows if noun(lemma) in noun_list(names)]
