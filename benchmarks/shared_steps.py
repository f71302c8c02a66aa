"""What the benchmarks have in common."""

import argparse
import json
import tempfile
from pathlib import Path
from typing import Any

import semlens

SMOLVLM = "HuggingFaceTB/SmolVLM-256M-Instruct"


def arguments(description: str | None, limit: int) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="a folder with images/ and, for labels, instances.json")
    parser.add_argument("--model", default=SMOLVLM)
    parser.add_argument("--image-size", type=int)
    parser.add_argument("--limit", type=int, default=limit, help="how many images")
    parser.add_argument("--unlabelled", action="store_true", help="ignore instances.json")
    parser.add_argument("--questions", help="a file of questions in DATA, to audit instead")
    return parser


def run_audit(args: argparse.Namespace, **options: Any) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """A fresh audit's summary and rows."""
    labels = args.data / "instances.json"
    source = labels if labels.exists() and not args.unlabelled else args.data / "images"
    source = args.data / args.questions if args.questions else source
    with tempfile.TemporaryDirectory() as out:
        summary = semlens.audit(source, args.model, out, limit=args.limit, image_size=args.image_size, **options)
        return summary, [json.loads(line) for line in Path(out, "answers.jsonl").read_text("utf-8").splitlines()]
