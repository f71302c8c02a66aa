"""Coverage and speed of `negate`, and how well the parser recovers compositions of real questions.

    python benchmarks/language.py QUESTIONS.json ANNOTATIONS.json [--sample 200]

The files are in VQA's layout, gzipped or not. `--sample` prints negations to judge, and the questions that were split.
"""

import argparse
import gzip
import json
import random
import time
from collections import Counter, defaultdict
from pathlib import Path

from semlens.core import Atom, Formula
from semlens.knowledge import everyday
from semlens.language import WORDINGS, compose, negate, parse, question, sense
from semlens.probes.forms import FORMS


def read(path: Path) -> dict:
    return json.loads(gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes())


def recovered(formula: Formula[str], text: str) -> bool:
    return parse(text).substitute(sense) == formula.substitute(sense)


def compositions(by_image: list[list[str]], wording: str, rng: random.Random) -> list[tuple[Formula[str], str]]:
    """Ten forms an image, over its own questions and, for three operands, one from elsewhere."""
    made = []
    for questions in by_image:
        for form in rng.sample(FORMS, 10):
            texts = [*rng.sample(questions, 2), rng.choice(rng.choice(by_image))]
            formula = form.formula.substitute(dict(zip(form.slots, texts, strict=False)).__getitem__)
            if len(set(map(sense, texts))) == 3 and (text := compose(formula, wording)):
                made.append((formula, text))
    return made


def about_things(wording: str, rng: random.Random) -> list[tuple[Formula[str], str]]:
    made = []
    for form in rng.choices(FORMS, k=10_000):
        formula = form.formula.substitute(dict(zip(form.slots, rng.sample(everyday().vocabulary, 3), strict=False)).get)
        made.append((formula.substitute(lambda name: question(Atom(name))), question(formula, wording)))
    return made


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("questions", type=Path)
    parser.add_argument("annotations", type=Path)
    parser.add_argument("--sample", type=int, default=0)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    rng = random.Random(args.seed)
    answers = {a["question_id"]: a["multiple_choice_answer"] for a in read(args.annotations)["annotations"]}
    asked = [q for q in read(args.questions)["questions"] if answers[q["question_id"]] in ("yes", "no")]
    texts = list(dict.fromkeys(q["question"] for q in asked))

    started = time.perf_counter()
    negations = {text: negation for text in texts if (negation := negate(text))}
    seconds = time.perf_counter() - started
    kinds = Counter(negation.startswith(("Is it false that", "Is it true that")) for negation in negations.values())
    print(f"{len(texts):,} distinct yes/no questions, {len(texts) / seconds:,.0f} a second with loading")
    print(f"negated: {len(negations) / len(texts):.1%}, in place {kinds[False] / len(texts):.1%}")
    split = [text for text in texts if len(parse(text).atoms()) > 1]
    print(f"split, rightly or wrongly: {len(split)} ({len(split) / len(texts):.2%})")

    by_image = defaultdict(list)
    for item in asked:
        by_image[item["image_id"]].append(item["question"])
    groups = [group for group in by_image.values() if len(group) > 1]
    for wording in WORDINGS:
        for name, made in (
            ("real questions", compositions(groups, wording, rng)),
            ("things", about_things(wording, rng)),
        ):
            started = time.perf_counter()
            missed = [text for formula, text in made if not recovered(formula, text)]
            rate = len(made) / (time.perf_counter() - started)
            print(
                f"{wording}, {name}: {1 - len(missed) / len(made):.2%} of {len(made):,} recovered, {rate:,.0f} a second"
            )
            for text in rng.sample(missed, min(len(missed), args.sample // 5)):
                print(f"  missed: {text}\t{parse(text)}")
    for text in split if args.sample else ():
        print(f"  split: {text}\t{parse(text)}")
    for text in rng.sample(sorted(negations), args.sample):
        print(f"  negated: {text}\t{negations[text]}")


if __name__ == "__main__":
    main()
