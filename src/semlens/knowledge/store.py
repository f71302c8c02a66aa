"""The store of weighted triples. A weight below 0 denies its triple."""

import io
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import compute, parquet

from semlens.core import InputError
from semlens.formats.triples import RELATIONS, Triple
from semlens.language import noun

FORMAT = 1
MAX_TRIPLES = 20_000_000
_FORMAT_KEY = b"semlens.knowledge"
_SCHEMA = pa.schema([*((name, pa.string()) for name in ("head", "relation", "tail")), ("weight", pa.float32())])
_KEY = ["head", "relation", "tail"]
_SPELLINGS = {name.lower(): name for name in RELATIONS} | {"conceptuallyrelatedto": "RelatedTo", "is": "HasProperty"}
# These say that two concepts differ, so they never make one likelier for the other.
_CONTRASTS = ("Antonym", "DistinctFrom")
_DENIAL = re.compile(
    r"(?:(?:do|does|did|can|ca|wo|will) ?)?(?:not|n't|never)\b|(is|are|was|were|has|have) ?(?:not|n't|no)\b"
)
_SAME = {"": "CapableOf", "are": "HasProperty", "has": "have"}
# These only look like plurals.
_SINGULAR = re.compile(r"physics|politics|\w+(?:mat|let|nom|nast)ics|news|mars|us|series|species")


class Fact(NamedTuple):
    head: str
    relation: str
    tail: str
    weight: float

    def __str__(self) -> str:
        return f"{self.head} {'not ' * (self.weight < 0)}{self.relation} {self.tail}"


@lru_cache(maxsize=1 << 18)
def concept(text: str) -> str:
    """The one spelling under which a thing is stored.

    >>> [concept(text) for text in ("The Dogs", "/c/en/ice_cream/n/wn/food", "people")]
    ['dog', 'ice cream', 'person']
    """
    name = noun((text.split("/")[3] if text.startswith("/c/en/") else text).lower())
    return name.text.lower() if _SINGULAR.fullmatch(name.text.lower()) else name.lemma


@lru_cache(maxsize=1 << 16)
def _relation(text: str) -> tuple[str, int]:
    """Its one spelling, and -1 if it denies, as "NotDesires" does."""
    spaced = re.sub("(?<=[a-z])(?=[A-Z])|_", " ", text.removeprefix("/r/").strip("/ ")).replace("\u2019", "'")
    words, sign = " ".join(spaced.lower().split()), 1
    if words.replace(" ", "").removeprefix("not") in _SPELLINGS and words.startswith("not"):
        words, sign = words.removeprefix("not"), -1
    elif denial := _DENIAL.match(words):
        verb, rest = denial[1] or "", words[denial.end() :].strip()
        # "Is not in" denies "in", and "is not a" denies "is a".
        words, sign = f"{verb} {rest}".strip() if rest in ("", "a") or verb.startswith("ha") else rest, -1
    return _SPELLINGS.get(words.replace(" ", "")) or _SAME.get(words, words), sign


class Knowledge:
    """Triples that are equal once spelled alike are one, whose weight is the sum.

    >>> known = Knowledge.of([("Dogs", "CapableOf", "bark", 2), ("dog", "NotCapableOf", "fly", 1)])
    >>> list(map(str, known.about("a dog"))), known.support("dog"), known.denial("dog", "fly")
    (['dog CapableOf bark', 'dog not CapableOf fly'], {'bark': 0.75}, 0.5)
    """

    def __init__(self, table: Any) -> None:
        self.table = table

    @classmethod
    def of(cls, triples: Iterable[Triple]) -> Knowledge:
        weights = defaultdict[tuple[str, str, str], float](float)
        for head, relation, tail, weight in triples:
            name, sign = _relation(relation)
            # To deny a denial asserts nothing.
            if sign > 0 or weight > 0:
                weights[concept(head), name, concept(tail)] += sign * weight
            if len(weights) > MAX_TRIPLES:
                raise InputError(f"There are over {MAX_TRIPLES:,} triples. Keep those about what you need.")
        kept = sorted(key for key, weight in weights.items() if weight and all(key))
        columns = [[key[place].encode(errors="replace") for key in kept] for place in range(3)]
        return cls(pa.table([*columns, list(map(weights.__getitem__, kept))], schema=_SCHEMA))

    @classmethod
    def stored(cls, path: Path) -> Knowledge | None:
        """None if `to_bytes` did not write this file."""
        try:
            version = (parquet.read_schema(path).metadata or {}).get(_FORMAT_KEY)
        except pa.ArrowException, OSError:
            return None
        if version and version != b"%d" % FORMAT:
            raise InputError(f"{path} was written by a newer semlens (format {version.decode()}). Upgrade semlens.")
        try:
            return cls(parquet.ParquetFile(path).read().cast(_SCHEMA)) if version else None
        except (pa.ArrowException, OSError, ValueError) as error:
            raise InputError(f"Cannot read {path}: {error}. Build it again.") from error

    def to_bytes(self) -> bytes:
        file = io.BytesIO()
        parquet.write_table(self.table.replace_schema_metadata({_FORMAT_KEY: str(FORMAT)}), file, compression="zstd")
        return file.getvalue()

    def __len__(self) -> int:
        return len(self.table)

    def overruled(self, other: Knowledge) -> Knowledge:
        """Both stores as one. Where both have a triple, `other` decides."""
        kept = self.table.join(other.table.select(_KEY), _KEY, join_type="left anti", use_threads=False)
        return Knowledge(pa.concat_tables([kept, other.table]))

    def about(self, name: str) -> list[Fact]:
        """Every triple with that concept at either end, heaviest first."""
        return list(self._links.facts(concept(name)))

    def between(self, first: str, second: str) -> list[Fact]:
        return self._links.by_other(concept(first)).get(concept(second), [])

    def support(self, name: str) -> dict[str, float]:
        """How strongly, from 0 to 1, the asserted triples tie each other concept to this one."""
        sums = {other: _asserted(facts) for other, facts in self._links.by_other(concept(name)).items()}
        return {other: _saturated(weight) for other, weight in sums.items() if weight}

    def denial(self, first: str, second: str) -> float:
        """How strongly, from 0 to 1, triples between two concepts are denied, beyond those that are asserted."""
        facts = self.between(first, second)
        return _saturated(max(-sum(min(fact.weight, 0) for fact in facts) - _asserted(facts), 0))

    def degrees(self, names: Sequence[str]) -> Any:
        """How many triples each concept is in. A general word is in many."""
        return np.array([self._links.degree(concept(name)) for name in names])

    @cached_property
    def _links(self) -> _Links:
        return _Links(self.table)


def _asserted(facts: Iterable[Fact]) -> float:
    return sum(fact.weight for fact in facts if fact.weight > 0 and fact.relation not in _CONTRASTS)


def _saturated(weight: float) -> float:
    """One assertion counts as a half."""
    return float(1 - 0.5**weight)


class _Links:
    """The rows of a table by concept."""

    def __init__(self, table: Any) -> None:
        self._table = table.combine_chunks()
        ends = pa.chunked_array([*table["head"].chunks, *table["tail"].chunks], pa.string()).combine_chunks()
        encoded = compute.dictionary_encode(ends)
        numbers = encoded.indices.to_numpy()
        self._numbers = {name: number for number, name in enumerate(encoded.dictionary.to_pylist())}
        self._rows = np.argsort(numbers, kind="stable") % max(len(table), 1)
        self._starts = np.append(0, np.cumsum(np.bincount(numbers)))
        self.facts, self.by_other = lru_cache(4096)(self._facts), lru_cache(4096)(self._by_other)

    def degree(self, name: str) -> int:
        number = self._numbers.get(name)
        return 0 if number is None else int(self._starts[number + 1] - self._starts[number])

    def _facts(self, name: str) -> tuple[Fact, ...]:
        if (number := self._numbers.get(name)) is None:
            return ()
        rows = self._table.take(np.unique(self._rows[self._starts[number] : self._starts[number + 1]]))
        facts = map(Fact, *(column.to_pylist() for column in rows.columns), strict=True)
        return tuple(sorted(facts, key=lambda fact: (-fact.weight, fact)))

    def _by_other(self, name: str) -> dict[str, list[Fact]]:
        found = defaultdict[str, list[Fact]](list)
        for fact in self.facts(name):
            if fact.head != fact.tail:
                found[fact.tail if fact.head == name else fact.head].append(fact)
        return dict(found)
