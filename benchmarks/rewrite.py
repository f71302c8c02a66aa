"""Coverage by transformation, and speed, of `rewrite`.

    python benchmarks/rewrite.py FILE [FILE ...] [--half odd] [--sample 20] [--seed 0] [--no-speed]

A file is NLVR2's JSON Lines, COCO's captions or plain lines, gzipped or not. `--half` keeps the NLVR2 sentences whose
CRC-32 is odd or even. `--sample` prints that many rewrites of each transformation to judge, in equal shares from each
file where it has enough.

Each edit is timed beside those of nlpaug and TextAttack that are installed, with NLTK's WordNet and tagger. An editor
warms up on half of the sentences and is timed on the other half. Our caches of words are emptied before each warm-up.
"""

import argparse
import gc
import json
import random
import sys
import time
import zlib
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from semlens.formats.text import read_lines, read_text
from semlens.language.rewriting import TRANSFORMATIONS, Rewrite, rewrite
from semlens.language.rewriting.vocabulary import table

Found = dict[str, list[tuple[str, Rewrite]]]
Editor = Callable[[str], list]

# Our transformations for each edit. The peers make at most one rewrite of a sentence, and are set to change one word.
EDITS = {
    "synonym": ("noun_synonym", "verb_synonym", "comparative_synonym"),
    "antonym": ("noun_antonym", "verb_antonym", "comparative_antonym"),
    "number": ("number_inverting", "number_preserving"),
    "word list": ("noun_synonym",),
    "all 13": TRANSFORMATIONS,
}
SECONDS, REPEATS = 0.5, 3


def sentences_in(path: Path, half: str | None) -> list[str]:
    if ".jsonl" in path.suffixes:
        texts = {json.loads(line)["sentence"] for line in read_lines(path)}
        texts = {text for text in texts if half in (None, ("even", "odd")[zlib.crc32(text.encode()) % 2])}
    elif ".json" in path.suffixes:
        texts = {row["caption"] for row in json.loads(read_text(path))["annotations"]}
    else:
        texts = set(read_lines(path))
    return sorted({" ".join(text.split()) for text in texts} - {""})


def peers() -> dict[str, dict[str, Editor]]:
    found: dict[str, dict[str, Editor]] = defaultdict(dict)
    with suppress(ImportError, LookupError):
        from nlpaug.augmenter import word

        pairs = {frozenset(pair) for pair in table("noun_synonyms").items() if " " not in pair[1]}
        listed = sorted(map(sorted, pairs))
        found["word list"]["nlpaug ReservedAug"] = word.ReservedAug(listed, aug_max=1).augment
        found["synonym"]["nlpaug SynonymAug"] = word.SynonymAug(aug_max=1).augment
        found["antonym"]["nlpaug AntonymAug"] = word.AntonymAug(aug_max=1).augment
    with suppress(ImportError, LookupError):
        from textattack.augmentation import Augmenter
        from textattack.transformations import WordSwapChangeNumber, WordSwapWordNet

        for edit, swap in (("number", partial(WordSwapChangeNumber, n=1)), ("synonym", WordSwapWordNet)):
            made = swap()
            found[edit][f"TextAttack {type(made).__name__}"] = Augmenter(made, pct_words_to_swap=0).augment
    return found


def one_pass(editor: Editor, sentences: list[str], seconds: float) -> tuple[list[list], float]:
    """What it makes of as many sentences as it has time for, and the processor time taken."""
    start, results = time.process_time(), []
    for first in range(0, len(sentences), 50):
        results += map(editor, sentences[first : first + 50])
        if time.process_time() - start > seconds:
            break
    return results, time.process_time() - start


def forget_words() -> None:
    """Empty the caches that grow with the text read. Those that hold the package's data have no size limit."""
    modules = [module for name, module in sys.modules.items() if name.startswith("semlens.language")]
    for value in (value for module in modules for value in vars(module).values()):
        if hasattr(value, "cache_info") and (value.cache_info().maxsize or 0) > 1000:
            value.cache_clear()


def rates(editor: Editor, sentences: list[str]) -> tuple[float, float]:
    """Sentences and rewrites a second, in the best of several timings. An unchanged sentence is no rewrite."""
    warming, timed, timings = sentences[::2], sentences[1::2], []
    for _ in range(REPEATS):
        forget_words()
        one_pass(editor, warming, SECONDS)
        results, seconds = one_pass(editor, timed, SECONDS)
        pairs = [(old, new) for old, made in zip(timed, results, strict=False) for new in made]
        changed = sum(letters(old) != letters(new if isinstance(new, str) else new["text"]) for old, new in pairs)
        timings.append((len(results) / seconds, changed / seconds))
    return max(timings)


def letters(text: str) -> list[str]:
    return list(filter(str.isalnum, text.lower()))


def speed(path: Path, sentences: list[str], others: dict[str, dict[str, Editor]]) -> None:
    sentences = random.Random(0).sample(sentences, len(sentences))
    print(f"{path.name}: sentences and rewrites a second, then ours over the peer's")
    for edit, names in EDITS.items():
        ours = rates(partial(rewrite, transformations=names), sentences)
        print(f"  {edit:10} {'rewrite':32} {ours[0]:8,.0f} {ours[1]:8,.0f}")
        for name, editor in others[edit].items():
            theirs = rates(editor, sentences)
            ratios = " ".join(f"{a / b:6.2f}x" if b else "      -" for a, b in zip(ours, theirs, strict=True))
            print(f"  {'':10} {name:32} {theirs[0]:8,.0f} {theirs[1]:8,.0f} {ratios}")


def coverage(path: Path, sentences: list[str], seed: int) -> Found:
    print(f"{path.name}: {len(sentences):,} sentences")
    found: Found = defaultdict(list)
    for sentence in sentences:
        for made in rewrite(sentence, seed=seed):
            found[made["transformation"]].append((sentence, made))
    for name in TRANSFORMATIONS:
        print(f"  {name:20} {len(found[name]) / len(sentences):6.1%} {len(found[name]):6,}")
    rows = [row for rows in found.values() for row in rows]
    covered = len({sentence for sentence, _ in rows})
    print(f"  {'any':20} {covered / len(sentences):6.1%}, {len(rows) / len(sentences):.2f} rewrites a sentence")
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--half", choices=["even", "odd"])
    parser.add_argument("--sample", type=int, default=0)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--no-speed", action="store_true")
    options = parser.parse_args()
    files = {path: sentences_in(path, options.half) for path in options.files}
    if not options.no_speed:
        others = peers()
        print("Peers:", ", ".join(name for editors in others.values() for name in editors) or "none installed")
        for editor in (rewrite, *(editor for editors in others.values() for editor in editors.values())):
            editor("Two tall men are on the sofa.")  # Loads the data.
        gc.freeze()  # Or whoever makes the most objects would pay to scan those of torch, which TextAttack imports.
        for path, sentences in files.items():
            speed(path, sentences, others)
    results = [coverage(path, sentences, options.seed) for path, sentences in files.items()]
    rng = random.Random(options.seed)
    for name in TRANSFORMATIONS if options.sample else ():
        ranked = [pair for found in results for pair in enumerate(rng.sample(found[name], len(found[name])))]
        print(f"\n{name}")
        for _, (sentence, made) in sorted(ranked, key=lambda pair: pair[0])[: options.sample]:
            print(f"{made['relation']}\t{sentence}\t{made['text']}")


if __name__ == "__main__":
    main()
