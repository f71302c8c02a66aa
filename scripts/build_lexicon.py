"""Build the shipped lexicon from WordNet 3.0's database files (Debian's `wordnet-base`).

    python scripts/build_lexicon.py /usr/share/wordnet

Only nouns for things that can be seen are kept, without glosses.
"""

import gzip
import json
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

TARGET = Path(__file__).parents[1] / "src/semlens/language/data/lexicon.json.gz"
# WordNet's lexicographer files, by number (see lexnames(5WN)).
FIELDS = {
    3: "top", 5: "animal", 6: "artifact", 8: "body", 13: "food", 15: "location", 17: "object", 18: "person",
    20: "plant", 27: "substance",
}  # fmt: skip
SENSES_PER_WORD = 4


def records(path: Path) -> Iterator[list[str]]:
    for line in path.read_text("ascii").splitlines():
        if not line.startswith(" "):
            yield line.partition("|")[0].split()


def main(wordnet: Path) -> None:
    field, pointers = {}, {}
    for offset, lexfile, _, word_count, *rest in records(wordnet / "data.noun"):
        count, *links = rest[2 * int(word_count, 16) :]
        field[offset] = FIELDS.get(int(lexfile))
        pointers[offset] = [(links[4 * i], links[4 * i + 1]) for i in range(int(count))]

    def linked(offset: str, *symbols: str) -> list[str]:
        return [target for symbol, target in pointers[offset] if symbol in symbols]

    @cache
    def kept(offset: str) -> bool:
        return field[offset] is not None and not linked(offset, "@i")

    number = {offset: index for index, offset in enumerate(filter(kept, field))}
    words = {}
    for lemma, _, sense_count, *rest in records(wordnet / "index.noun"):
        if senses := [number[offset] for offset in rest[-int(sense_count) :] if kept(offset)]:
            words[lemma.replace("_", " ")] = senses[:SENSES_PER_WORD]
    plurals = {
        plural: singular
        for plural, singular, *_ in records(wordnet / "noun.exc")
        if singular in words and plural not in words and "_" not in plural
    }
    lexicon = {
        "format": 1,
        "words": words,
        "plurals": plurals,
        "fields": [field[offset] for offset in number],
        "kinds": [[number[t] for t in linked(offset, "@") if kept(t)] for offset in number],
        "parts": [[number[t] for t in linked(offset, "%p", "%s") if kept(t)] for offset in number],
    }
    TARGET.write_bytes(gzip.compress(json.dumps(lexicon, separators=(",", ":")).encode(), mtime=0))
    print(f"{len(words)} words, {len(number)} senses, {TARGET.stat().st_size} bytes")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
