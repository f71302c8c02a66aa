"""How often the labels made from a detector's scenes agree with COCO's annotations, and the time for an image.

    python benchmarks/detection.py DATA --limit 100

DATA holds images/ and instances.json. Annotations miss things too, so each figure is nearer a floor than a ceiling.
"""

import argparse
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from semlens.auditing.intervals import ClusteredRate
from semlens.core import Atom, Probe, Scene
from semlens.formats import Photo, read_input
from semlens.knowledge import everyday
from semlens.knowledge.presence import MIN_CONFIDENCE
from semlens.language import Noun, noun, question
from semlens.probes import ProbeMaker, Tools
from semlens.probes.detection import DEFAULT_DETECTOR, detected_scene


def counts(scene: Scene) -> Counter[Noun]:
    return Counter(noun(entity.name) for entity in scene.entities)


def rows_right(probes: list[Probe], truths: dict[str, bool]) -> Iterator[bool]:
    for probe in probes:
        answers = [truths.get(query.text) for query in probe.queries]
        for rule in probe.constraint.rules:
            answers[rule.target] = rule.formula.evaluate(answers.__getitem__)
        yield from ((query.label == "yes") == answer for query, answer in zip(probe.queries, answers, strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--detector", default=DEFAULT_DETECTOR)
    parser.add_argument("--limit", type=int, default=100, help="how many images")
    args = parser.parse_args()
    annotated, tools = read_input(args.data / "instances.json").samples[: args.limit], Tools(args.detector)
    detected_scene(Photo(annotated[0].read()), tools)
    started = time.process_time()
    samples = [replace(sample, scene=detected_scene(Photo(sample.read()), tools)) for sample in annotated]
    print(f"{(time.process_time() - started) / len(samples):.2f} s of one core for each of {len(samples)} images")
    print(f"{sum(not sample.scene.entities for sample in samples)} have nothing sure in them")

    maker, rates = ProbeMaker(samples, 0, "clear", None, tools), defaultdict(ClusteredRate)
    for index, sample in enumerate(samples):
        evidence, true, seen = (
            maker.pairing.evidence(index),
            counts(annotated[index].scene),
            counts(sample.scene),
        )
        names = list(map(noun, sample.scene.searched))
        doubted = {noun(entity.name) for entity in sample.scene.entities if entity.confidence < MIN_CONFIDENCE}
        counted = [name for name in evidence.shows if name not in doubted | everyday().overlooked and seen[name] <= 5]
        probes = maker.make(index, Photo(sample.read()), None, ["logic"], 48, Counter())
        for label, verdicts in {
            "present": [name in true for name in evidence.shows],
            "absent": [name not in true for name in names if name not in seen and evidence.lacks(name)],
            "counts": [seen[name] == true[name] for name in counted],
            "logic rows": list(rows_right(probes, {question(Atom(name)): name in true for name in names})),
        }.items():
            if verdicts:
                rates[label].add(sum(verdicts), len(verdicts))
    for label, rate in rates.items():
        print(
            "{}: {count:.0f} of {total}, {value:.1%} ({low:.1%} to {high:.1%}), on {images} images".format(
                label, **rate.estimate()
            )
        )


if __name__ == "__main__":
    main()
