"""Train the shipped caption parser on FACTUAL's training split.

    python scripts/train_graph_parser.py train.csv.gz

The last 1,500 captions of a seeded shuffle are held out to follow progress. About three minutes on two cores.
"""

import argparse
import csv
import gzip
import json
import random
from collections import Counter, defaultdict
from dataclasses import asdict
from pathlib import Path

import torch
from align_graphs import Example, aligned, joined, split_predicate
from safetensors.numpy import save_file
from torch import Tensor
from torch.nn import functional

from semlens.language.graphs import read_triples, triples
from semlens.language.graphs.network import OUTSIDE, UNKNOWN, Network, Tables, caption_words
from semlens.language.graphs.parser import WEIGHTS, Parser, lemma
from semlens.language.words import likeliest

TARGET = Path(__file__).parents[1] / "src/semlens/language" / WEIGHTS
HELD_OUT = 1500
JOINED = 10_000
BATCH = 64
# Words are hidden this often, and rare ones oftener, so that the network learns to read unknown ones.
HIDDEN = 0.03


def make_tables(examples: list[Example]) -> Tables:
    words = Counter(word for example in examples for word in example.words)
    predicates = [split_predicate(predicate) for example in examples for predicate in example.links.values()]
    spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for example in examples:
        for written, name in example.spellings:
            spellings[written][name] += 1
    usual = {written: names.most_common(1)[0] for written, names in spellings.items()}
    return Tables(
        sorted(word for word, count in words.items() if count >= 2),
        sorted(verb for verb, count in Counter(verb for verb, _ in predicates).items() if count >= 12),
        sorted(rest for rest, count in Counter(rest for _, rest in predicates).items() if count >= 4),
        {written: name for written, (name, count) in sorted(usual.items()) if name != written and count >= 2},
    )


def longer(examples: list[Example], rng: random.Random) -> list[Example]:
    """FACTUAL's captions average six words, and people's have ten or more, so some are also joined in pairs."""
    by_subject = defaultdict(list)
    for example in examples:
        if example.entities and example.entities[0] + 1 < len(example.words):
            subject = example.entities[0]
            bare = all(mark == OUTSIDE for mark in example.marks[:subject])
            if bare and likeliest(example.words[subject + 1]) in ("PREP", "WITH", "VG", "VN"):
                by_subject[example.words[subject]].append(example)
    made = []
    for first in rng.sample(examples, JOINED):
        last = max(first.entities)
        going_on = by_subject.get(first.words[last]) if first.words[last + 1 :] in ((), (".",)) else None
        if going_on and rng.random() < 0.7:
            made.append(joined(first, rng.choice(going_on), (), chained=True))
        else:
            made.append(
                joined(first, rng.choice(examples), rng.choice([("while",), ("as",), (",", "and")]), chained=False)
            )
    return made


def targets(example: Example, tables: Tables) -> tuple[Tensor, ...]:
    """For each pair of names: its words, whether it is linked, its preposition, and the choices that give its verb."""
    choices = [*tables.verbs, *map(lemma, example.words)]
    pairs = [(a, b) for a in example.entities for b in (*example.entities, *example.attributes) if a != b]
    prepositions, verbs = [], torch.zeros(len(pairs), len(choices), dtype=torch.bool)
    for row, pair in enumerate(pairs):
        verb, rest = split_predicate(example.links[pair]) if pair in example.links else (None, None)
        prepositions.append(tables.prepositions.index(rest) if rest in tables.prepositions else -100)
        verbs[row, [index for index, choice in enumerate(choices) if choice == verb] if verb is not None else []] = True
    linked = torch.tensor([float(pair in example.links) for pair in pairs])
    return (
        torch.tensor(pairs, dtype=torch.long).view(-1, 2),
        linked,
        torch.tensor(prepositions, dtype=torch.long),
        verbs,
    )


def first_weights(tables: Tables) -> dict[str, Tensor]:
    """Embeddings are normal, and the rest is drawn as torch's layers draw it."""
    shapes, weights = tables.shapes(), {}
    for name, shape in shapes.items():
        layer = name.partition(".")[0]
        bound = shapes["reader.weight_hh_l0" if layer == "reader" else f"{layer}.weight"][1] ** -0.5
        embeds = layer in ("words", "endings", "distances")
        weights[name] = torch.randn(shape) * 0.2 if embeds else torch.empty(shape).uniform_(-bound, bound)
    return {name: own.requires_grad_() for name, own in weights.items()}


def loss(network: Network, batch: list[tuple[Tensor, ...]], hiding: Tensor) -> Tensor:
    columns = list(zip(*batch, strict=True))
    words, endings, classes, marks = map(torch.cat, columns[:4])
    pairs, linked, prepositions, verbs = map(torch.cat, columns[4:])
    states, marked = network.read(words.masked_fill(torch.rand(words.shape) < hiding[words], UNKNOWN), endings, classes)
    owners = torch.repeat_interleave(torch.tensor([len(own) for own in columns[4]]))
    joint, link = network.link(states, torch.cat([owners[:, None], pairs], dim=1))
    preposition, verb = network.name(states[owners], joint)
    known = verbs.any(-1)
    return (
        functional.cross_entropy(marked.flatten(0, 1), marks.flatten(), reduction="sum")
        + functional.binary_cross_entropy_with_logits(link, linked, reduction="sum")
        + functional.cross_entropy(preposition, prepositions, reduction="sum")
        - verb[known].log_softmax(-1).masked_fill(~verbs[known], -1e9).logsumexp(-1).sum()
    ) / BATCH


def exact_match(parser: Parser, rows: list[dict[str, str]]) -> float:
    scenes = parser.scenes([caption_words(row["caption"]) for row in rows])
    gold = ({parts for parts in read_triples(row["scene_graph"]) if len(parts) == 3} for row in rows)
    return sum(set(map(tuple, triples(scene))) == own for scene, own in zip(scenes, gold, strict=True)) / len(rows)


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("train", type=Path)
    arguments.add_argument("--epochs", type=int, default=12)
    arguments.add_argument("--out", type=Path, default=TARGET)
    args = arguments.parse_args()
    rng = random.Random(0)
    torch.manual_seed(0)
    with gzip.open(args.train, "rt", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    rng.shuffle(rows)
    rows, held_out = rows[:-HELD_OUT], rows[-HELD_OUT:]
    examples = list(filter(None, (aligned(caption_words(r["caption"]), read_triples(r["scene_graph"])) for r in rows)))
    print(f"{len(examples):,} of {len(rows):,} graphs aligned with their captions", flush=True)

    tables = make_tables(examples)
    by_length = defaultdict(list)
    for example in examples + longer(examples, rng):
        item = (*map(torch.tensor, (*tables.encode([example.words]), [example.marks])), *targets(example, tables))
        by_length[len(example.words)].append(item)
    counts = Counter(word for example in examples for word in example.words)
    hiding = torch.tensor([0.0] + [HIDDEN + 1 / (2 + counts[word]) for word in tables.words])

    weights = first_weights(tables)
    network = Network(tables, weights, torch.nn.Dropout(0.25))
    steps = args.epochs * sum(-(-len(alike) // BATCH) for alike in by_length.values())
    optimiser = torch.optim.AdamW(weights.values(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, total_steps=steps, pct_start=0.1)
    for epoch in range(1, args.epochs + 1):
        shuffled = [rng.sample(alike, len(alike)) for alike in by_length.values()]
        batches = [alike[start : start + BATCH] for alike in shuffled for start in range(0, len(alike), BATCH)]
        for batch in rng.sample(batches, len(batches)):
            optimiser.zero_grad()
            loss(network, batch, hiding).backward()
            torch.nn.utils.clip_grad_norm_(weights.values(), 5.0)
            optimiser.step()
            schedule.step()
        saved = {name: tensor.detach().half().numpy() for name, tensor in weights.items()}
        print(f"epoch {epoch}: exact match {exact_match(Parser(tables, saved), held_out):.3f}", flush=True)
        save_file(saved, args.out, {"format": "1", "tables": json.dumps(asdict(tables))})


if __name__ == "__main__":
    main()
