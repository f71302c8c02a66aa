"""Tune the adapter that teaches the default language model ATOMIC's way of answering.

    python scripts/train_commonsense.py TRIPLES.tsv.gz TEST.jsonl.gz OUT

No event of TEST is trained on. OUT is what ships in reasoning/commonsense/data/adapter.
"""

import gzip
import json
import random
import sys
from pathlib import Path

import peft
import torch
import transformers

from semlens.formats.atomic import KINDS
from semlens.formats.triples import read_triples
from semlens.models.checkpoint import Checkpoint
from semlens.models.options import ModelOptions
from semlens.reasoning.commonsense.prompts import prompt, tidied

BASE, EPOCHS, BATCH = "HuggingFaceTB/SmolLM2-360M-Instruct", 2, 24
DOERS = ("the person", "the person", "the man", "the woman")


def main(triples: Path, test: Path, out: Path) -> None:
    tested = {json.loads(line)["head"] for line in gzip.decompress(test.read_bytes()).splitlines()}
    rows = [
        (kind, event, tidied(kind, tail))
        for event, relation, tail, _ in read_triples(triples, skip_incomplete=True)
        if (kind := KINDS.get(relation.lower())) and event not in tested
    ]
    checkpoint, rng = Checkpoint(BASE, ModelOptions()), random.Random(0)
    tokenizer, model = checkpoint.load_tokenizer(), checkpoint.load_weights(transformers.AutoModelForCausalLM)
    torch.manual_seed(0)
    settings = peft.LoraConfig(r=4, lora_alpha=8, target_modules=["v_proj", "o_proj", "down_proj"])
    adapter = peft.get_peft_model(model, settings, revision=checkpoint.revision)

    batches = []
    for _ in range(EPOCHS):
        texts = ((prompt(kind, event, rng.choice(DOERS)), f" {tail}.") for kind, event, tail in rows)
        pairs = [tokenizer(list(pair))["input_ids"] for pair in texts]
        pairs.sort(key=lambda pair: sum(map(len, pair)) + 3 * rng.random())
        even = [pairs[start : start + BATCH] for start in range(0, len(pairs), BATCH)]
        batches += rng.sample(even, len(even))
    optimiser = torch.optim.AdamW(own for own in model.parameters() if own.requires_grad)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 2e-3, total_steps=len(batches), pct_start=0.1)
    for step, batch in enumerate(batches):
        longest = max(sum(map(len, pair)) for pair in batch)
        ids = torch.tensor([(cue + tail + [0] * longest)[:longest] for cue, tail in batch], device=model.device)
        targets = ids.new_tensor([([-1] * len(cue[1:]) + tail + [-1] * longest)[:longest] for cue, tail in batch])
        states = model.model(input_ids=ids, use_cache=False).last_hidden_state[targets >= 0]
        loss = torch.nn.functional.cross_entropy(model.lm_head(states).float(), targets[targets >= 0])
        loss.backward()
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
        print(f"step {step + 1} of {len(batches)}, on {len(rows)} triples: loss {loss.item():.2f}", flush=True)
    adapter.half().save_pretrained(out)
    (out / "README.md").unlink(missing_ok=True)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:4]))
