"""Build the shipped knowledge and vocabulary from WordNet 3.0's database files and from captions, one a line.

    python scripts/build_knowledge.py /usr/share/wordnet captions.txt

The vocabulary is WordNet's common nouns, verbs and adjectives that BERT's or CLIP's tokeniser keeps whole, commonest
first. The knowledge is WordNet's links between them, and counts of what the captions state.
"""

import gzip
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from build_lexicon import records
from pyarrow import compute
from transformers import AutoTokenizer

from semlens.knowledge.sources import caption_triples
from semlens.knowledge.store import Knowledge
from semlens.language.data_files import toml
from semlens.models.dual_encoder import DEFAULT_ENCODER

TARGET = Path(__file__).parents[1] / "src/semlens/knowledge/data"
FILES = {"n": "noun", "v": "verb", "a": "adj", "s": "adj"}
# By WordNet's pointer symbols (see wninput(5WN)).
POINTERS = {"@": "IsA", "#p": "PartOf", "%s": "MadeOf", "!": "Antonym", "&": "SimilarTo", "+": "RelatedTo"}
# The usage domains "obscenity", "ethnic slur" and "disparagement".
OFFENSIVE = ("obscenity", "ethnic_slur", "disparagement")
SENSES, LEAST_SEEN = 2, 2

type Synset = tuple[str, str]


def read_wordnet(wordnet: Path) -> tuple[dict[Synset, list[str]], dict[Synset, list], dict[str, list[Synset]]]:
    """Each synset's words and pointers, and each word's commonest senses."""
    words, pointers, senses = {}, {}, defaultdict(list)
    for kind in dict.fromkeys(FILES.values()):
        for offset, _, _, word_count, *rest in records(wordnet / f"data.{kind}"):
            size = 2 * int(word_count, 16)
            words[kind, offset] = [re.sub(r"\(\w+\)", "", word) for word in rest[:size:2]]
            links = [rest[size + 1 + 4 * at :][:4] for at in range(int(rest[size]))]
            pointers[kind, offset] = [(mark, (FILES.get(pos), to), ends) for mark, to, pos, ends in links]
        for lemma, _, count, *rest in records(wordnet / f"index.{kind}"):
            senses[lemma] += [(kind, offset) for offset in rest[-int(count) :][:SENSES]]
    return words, pointers, senses


def main(wordnet: Path, captions: Path) -> None:
    words, pointers, senses = read_wordnet(wordnet)
    tagged = Counter[str]()
    for key, _, count in records(wordnet / "cntlist.rev"):
        tagged[key.partition("%")[0]] += int(count)
    bert = AutoTokenizer.from_pretrained("distilbert/distilbert-base-uncased").get_vocab()
    clip = AutoTokenizer.from_pretrained(DEFAULT_ENCODER).get_vocab()
    grammar = {word for listed in toml("grammar")["closed"].values() for word in str(listed).split()}

    def offends(sense: Synset) -> bool:
        return any(mark == ";u" and words[to][0] in OFFENSIVE for mark, to, _ in pointers[sense])

    def is_common(word: str) -> bool:
        own = senses[word]
        plain = re.fullmatch("[a-z]{3,}", word) and word not in grammar and not offends(own[0])
        return bool(plain) and any(word in words[sense] for sense in own) and (word in bert or f"{word}</w>" in clip)

    # Both tokenisers number their pieces by frequency.
    def rank(word: str) -> float:
        return (bert.get(word, 40_000) * clip.get(f"{word}</w>", 60_000)) ** 0.5 / (1 + tagged[word]) ** 0.1

    vocabulary = sorted(filter(is_common, list(senses)), key=rank)
    common = set(vocabulary)

    def links(word: str) -> Iterator[tuple[str, str, str, float]]:
        for sense in (sense for sense in senses[word] if not offends(sense)):
            yield from ((word, "Synonym", other, 1) for other in words[sense] if word < other)
            for mark, to, ends in pointers[sense]:
                source, target = int(ends[:2], 16), int(ends[2:], 16)
                if mark in POINTERS and to in words and (not source or words[sense][source - 1] == word):
                    yield word, POINTERS[mark], words[to][max(target - 1, 0)], 1

    lexical = {link for word in vocabulary for link in links(word) if link[2] in common and link[2] != word}
    counted = Knowledge.of(caption_triples(list(dict.fromkeys(captions.read_text("utf-8").splitlines())), True)).table
    store = Knowledge.of(lexical).overruled(Knowledge(counted.filter(compute.field("weight") >= LEAST_SEEN)))
    (TARGET / "knowledge.parquet").write_bytes(store.to_bytes())
    (TARGET / "vocabulary.txt.gz").write_bytes(gzip.compress("\n".join(vocabulary).encode(), mtime=0))
    print(f"{len(vocabulary):,} words, {len(lexical):,} links, {len(store):,} triples")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
