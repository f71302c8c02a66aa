"""`ask --explain` beside the bare model on open questions, and with noise put into its triples and its knowledge.

    python benchmarks/answers.py DATA --model NAME [--image-size 512] [--half tuning|held-out] [--plot noise.png]

DATA holds vqa/coco, vqa/gqa and reasoning/psl/vqa-demo. Photos with an even id are the tuning half. Yes/no questions
are left out, since `--explain` does not change their answers.
"""

import argparse
import json
import random
import re
import time
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np

import semlens
from semlens.auditing.intervals import paired_difference
from semlens.formats.images import as_picture
from semlens.knowledge.sources import load_knowledge
from semlens.knowledge.store import Knowledge, concept
from semlens.language import is_yes_no
from semlens.models import normalise, score
from semlens.reasoning.explaining.questions import asked_about, question_triples
from semlens.reasoning.explaining.running import Case, Explainer, priors_of, seen_in
from semlens.reasoning.explaining.weighing import weighed

SHARES = (0, 0.25, 0.5, 0.75, 1)


class Item(NamedTuple):
    source: str
    image: Path
    references: list[str]
    case: Case


def questions(data: Path) -> dict[Path, list[tuple[str, str, list[str]]]]:
    found = defaultdict(list)
    for version in ("v1", "v2"):
        asked, answered = (
            json.loads((data / f"coco/vqa_{version}_{part}.json").read_text())[part]
            for part in ("questions", "annotations")
        )
        texts = {own["question_id"]: own["question"] for own in asked}
        for own in answered:
            answers = [each["answer"] for each in own.get("answers", ())] or [own["multiple_choice_answer"]]
            found[data / f"coco/images/{own['image_id']:012}.jpg"].append(("VQA", texts[own["question_id"]], answers))
    for own in json.loads((data / "gqa/questions.json").read_text()).values():
        found[data / f"gqa/images/{own['imageId']}.jpg"].append(("GQA", own["question"], [own["answer"]]))
    return {image: [each for each in own if not is_yes_no(each[1])] for image, own in found.items()}


def gathered(args: argparse.Namespace) -> list[Item]:
    """All that the model says, so that the reasoning can be run on it many times."""
    model, items = semlens.load_model(args.model, image_size=args.image_size), []
    explainer = Explainer(describer=args.describer)
    for image, own in list(questions(args.data / "vqa").items())[: args.limit]:
        if own and args.half in (None, ("tuning", "held-out")[int(image.stem) % 2]):
            picture = as_picture(image)
            cases = explainer.cases(picture, model.look(picture), [question for _, question, _ in own])
            for (source, _, answers), case in zip(own, cases, strict=True):
                items.append(Item(source, image, list(map(normalise, answers)), case))
    return items


def compare(items: list[Item]) -> None:
    explainer, rows, seconds = Explainer(), [], []
    explainer.likeness.near(["dog"], ["cat"])
    for item in items:
        started = time.perf_counter()
        result = explainer.answer(item.case._replace(asked=question_triples(item.case.question)))
        seconds.append(time.perf_counter() - started)
        rows.append((item, *(score(result[key], item.references) for key in ("model_answer", "answer")), result))
    print("Reasoning, ms a question: mean {:.1f}, median {:.1f}, 99th percentile {:.1f}".format(
        *1000 * np.array([np.mean(seconds), *np.percentile(seconds, [50, 99])])))  # fmt: skip
    for name in ("all", "VQA", "GQA", "colour"):
        chosen = [row for row in rows if name in ("all", row[0].source, "colour" * ("color" in row[0].case.question))]
        if len({item.image for item, *_ in chosen}) < 2:
            continue
        sums = defaultdict(lambda: np.zeros(3))
        for item, bare, reasoned, _ in chosen:
            sums[item.image] += bare, reasoned, 1
        d = paired_difference(*([(own[at], int(own[2])) for own in sums.values()] for at in (0, 1)))
        changed, better, worse, shown = np.sum(
            [(r["answer"] != r["model_answer"], b > a, b < a, bool(r["evidence"])) for _, a, b, r in chosen], axis=0
        )
        print(
            f"{name} ({len(chosen)}): bare {d['first']:.3f}, reasoned {d['second']:.3f} "
            f"({d['low']:+.3f} to {d['high']:+.3f}); "
            f"{changed} changed, {better} for the better and {worse} for the worse; {shown} with evidence"
        )


def accuracy(items: list[Item], noise: float, contradiction: float) -> float:
    """Noise gives a share of the triples a wrong value: a wrong candidate of the model's, or one seen elsewhere.
    Contradiction, for a share of the questions, denies what is asked of the right answer and asserts it of the others.
    """
    rng, likeness, scores = random.Random(0), Explainer().likeness, []
    seen = [seen_in(item.case.captions) for item in items]
    values = defaultdict(list)
    for _, relation, value in (
        triple for item, own in zip(items, seen, strict=True) for triple in own | item.case.measured
    ):
        values[relation].append(value)

    def noisy(triples: dict, wrong: list[str]) -> dict:
        def changed(relation: str, value: str) -> str:
            others = [other for other in values[relation] if other != value] or ["thing"]
            return rng.choice(wrong if wrong and rng.random() < 0.5 else others)

        return {(a, r, changed(r, b) if rng.random() < noise else b): share for (a, r, b), share in triples.items()}

    for (*_, references, case), own in zip(items, seen, strict=True):
        priors, answer = priors_of(case.question, case.replies), None
        wrong = [word for word in priors if word not in references]
        about = asked_about(case.asked)
        false = [(word, "IsA", name, 3.0 if word in wrong else -3.0) for word in priors for name in about]
        likeness.knowledge = Knowledge.of(false) if rng.random() < contradiction else load_knowledge()
        if priors:
            result = weighed(priors, case.asked, noisy(own, wrong), likeness, noisy(case.measured, wrong))
            answer = result["candidates"][0]["answer"]
        scores.append(score(answer, references))
    return float(np.mean(scores))


def plot(items: list[Item], out: Path) -> None:
    from matplotlib.figure import Figure
    from matplotlib.ticker import PercentFormatter

    bare = np.mean([score(next(iter(priors_of(i.case.question, i.case.replies)), None), i.references) for i in items])
    curves = {
        "Triples with a wrong value": [accuracy(items, share, 0) for share in SHARES],
        "Questions with knowledge against the right answer": [accuracy(items, 0, share) for share in SHARES],
    }
    figure = Figure((9, 3.6), layout="constrained")
    for axes, (label, curve) in zip(figure.subplots(1, 2, sharey=True), curves.items(), strict=True):
        print(label, dict(zip(SHARES, np.round(curve, 3).tolist(), strict=True)))
        axes.plot(SHARES, curve, "o-", color="#0072B2", label="ask --explain")
        axes.axhline(bare, linestyle="--", color="#555555", label="The bare model")
        axes.set(xlabel=label, xticks=SHARES)
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        axes.yaxis.set_major_formatter(PercentFormatter(1, 1))
        axes.locator_params(axis="y", steps=[1, 2, 5])
    figure.axes[0].set_ylabel(f"Accuracy on {len(items):,} open questions")
    figure.axes[0].legend(frameon=False, loc="lower left")
    figure.savefig(out, dpi=100)


def worked_example(folder: Path) -> None:
    rows = [line.split("\t") for line in (folder / "facts.tsv").read_text().splitlines()]
    story = (
        [re.sub(r"-\d+$", "", part) for part in row[1].split(",")] + row[2:] for row in rows if row[0] == "has_story"
    )
    seen = {(concept(first), relation, concept(second)): float(value) for first, relation, second, value in story}
    asked = [tuple(row[1].split(",")) for row in rows if row[0] == "has_q"]
    result = weighed({row[1]: 1 for row in rows if row[0] == "word"}, asked, seen, Explainer().likeness)
    print("The paper's example:", ", ".join(f"{own['answer']} {own['score']:.3f}" for own in result["candidates"]))
    print(
        "  because of",
        [own["triple"] for own in result["evidence"] if own["answer"] == result["candidates"][0]["answer"]],
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", required=True)
    parser.add_argument("--image-size", type=int)
    parser.add_argument("--describer")
    parser.add_argument("--half", choices=["tuning", "held-out"])
    parser.add_argument("--limit", type=int)
    parser.add_argument("--plot", type=Path)
    args = parser.parse_args()
    worked_example(args.data / "reasoning/psl/vqa-demo")
    compare(items := gathered(args))
    if args.plot:
        plot(items, args.plot)


if __name__ == "__main__":
    main()
