"""Build the shipped word classes from WordNet 3.0's database files and from captions, one a line.

    python scripts/build_words.py /usr/share/wordnet captions.txt

WordNet says what a word can be. The captions, tagged by spaCy's en_core_web_sm, say what it usually is when
people talk about pictures. Only counts are kept.
"""

import gzip
import json
import re
import sys
from collections import Counter, defaultdict
from itertools import pairwise
from pathlib import Path

import spacy
from build_lexicon import records

TARGET = Path(__file__).parents[1] / "src/semlens/language/data/words.json.gz"
# By the sense type that a sense key gives (see senseidx(5WN)).
CLASSES = {"1": "noun", "2": "verb", "3": "adj", "4": "adv", "5": "adj"}
TAGS = {
    "NN": "N", "NNS": "NS", "JJ": "ADJ", "JJR": "ADJ", "JJS": "ADJ", "RB": "ADV", "VB": "V", "VBP": "V", "VBZ": "VS",
    "VBG": "VG", "VBN": "VN", "VBD": "VN",
}  # fmt: skip
LEAST_SEEN = 2


def from_wordnet(wordnet: Path) -> dict[str, dict]:
    lemmas: dict[str, dict[str, int]] = {}
    irregular, compounds = {}, set()
    for name in dict.fromkeys(CLASSES.values()):
        entries = [record[0] for record in records(wordnet / f"index.{name}")]
        lemmas[name] = {entry: 0 for entry in entries if re.fullmatch(r"[a-z]+(?:-[a-z]+)*", entry)}
        irregular[name] = {form: base for form, base, *_ in records(wordnet / f"{name}.exc") if base in lemmas[name]}
        if name == "noun":
            compounds = {entry.replace("_", " ") for entry in entries if re.fullmatch("[a-z]+_[a-z]+", entry)}
    for key, _, count in records(wordnet / "cntlist.rev"):
        lemma, _, sense = key.partition("%")
        if lemma in (counts := lemmas[CLASSES[sense[0]]]):
            counts[lemma] += int(count)
    return {"lemmas": lemmas, "irregular": irregular, "compounds": dict.fromkeys(sorted(compounds), 0)}


def main(wordnet: Path, captions: Path) -> None:
    data = from_wordnet(wordnet)
    seen: defaultdict[str, Counter[str]] = defaultdict(Counter)
    pairs: Counter[str] = Counter()
    tagger = spacy.load("en_core_web_sm", enable=["tok2vec", "tagger"])
    for caption in tagger.pipe(dict.fromkeys(captions.read_text("utf-8").lower().splitlines())):
        for token in caption:
            if token.tag_ in TAGS and token.is_alpha:
                seen[token.text][TAGS[token.tag_]] += 1
        for first, second in pairwise(caption):
            if first.tag_ == "NN" and second.tag_ in ("NN", "NNS") and first.is_alpha and second.is_alpha:
                pairs[f"{first} {second}"] += 1
    data["compounds"] |= {pair: count for pair, count in sorted(pairs.items()) if count >= LEAST_SEEN}
    data["seen"] = {word: dict(tags) for word, tags in sorted(seen.items()) if tags.total() >= LEAST_SEEN}
    TARGET.write_bytes(gzip.compress(json.dumps({"format": 1} | data, separators=(",", ":")).encode(), mtime=0))
    print(f"{len(data['seen'])} words seen, {len(data['compounds'])} compounds, {TARGET.stat().st_size} bytes")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
