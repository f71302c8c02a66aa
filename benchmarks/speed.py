"""Seconds an image for a whole audit, beside a generate() loop and a llama.cpp server on the same prompts.

    python benchmarks/speed.py DATA --image-size 512
    python benchmarks/speed.py DATA --peer-url http://127.0.0.1:8080 --generate-questions 4

Loading the model is outside every timing. The server must be freshly started, so that its cache is cold.
"""

import argparse
import base64
import json
import mimetypes
import time
import urllib.request
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
import transformers
from PIL import Image
from shared_steps import arguments, run_audit

from semlens.core import yes_or_no
from semlens.models import OpenQuestion, read_reply, read_words
from semlens.models.options import SHORT_REPLY_TOKENS, fill, open_prompt

# Takes an image's path, a prompt and a limit on tokens, and gives the reply and the number of tokens in the prompt.
Peer = Callable[[Path, str, int], tuple[str, int]]


def generate_loop(args: argparse.Namespace, dtype: str) -> Peer:
    """What evaluation harnesses do: preprocess, encode and generate for every question."""
    size = {"size": {"longest_edge": args.image_size}} if args.image_size else {}
    processor = transformers.AutoProcessor.from_pretrained(args.model, **size)
    model = transformers.AutoModelForImageTextToText.from_pretrained(args.model, dtype=dtype, use_kernels=False)
    model.to(torch.accelerator.current_accelerator(check_available=True) or "cpu")

    def ask(path: Path, prompt: str, tokens: int) -> tuple[str, int]:
        messages = [{"role": "user", "content": [{"type": "image"}, {"type": "text", "text": prompt}]}]
        text = processor.apply_chat_template(messages, add_generation_prompt=True)
        inputs = processor(images=[Image.open(path).convert("RGB")], text=[text], return_tensors="pt").to(model.device)
        length = inputs["input_ids"].shape[1]
        return processor.decode(model.generate(**inputs, max_new_tokens=tokens, do_sample=False)[0, length:]), length

    return ask


def server(url: str) -> Peer:
    def ask(path: Path, prompt: str, tokens: int) -> tuple[str, int]:
        image = f"data:{mimetypes.guess_type(path)[0]};base64,{base64.b64encode(path.read_bytes()).decode()}"
        content = [{"type": "image_url", "image_url": {"url": image}}, {"type": "text", "text": prompt}]
        body = {"messages": [{"role": "user", "content": content}], "max_tokens": tokens, "temperature": 0}
        request = urllib.request.Request(
            f"{url.rstrip('/').removesuffix('/v1')}/v1/chat/completions",
            json.dumps(body | {"cache_prompt": True}).encode(),
            {"Content-Type": "application/json"},
        )
        with urllib.request.urlopen(request, timeout=600) as response:
            reply = json.load(response)
        return reply["choices"][0]["message"]["content"], reply["usage"]["prompt_tokens"]

    return ask


def measure(name: str, peer: Peer, rows: list[dict[str, Any]], folder: Path, summary: dict[str, Any]) -> None:
    def ask(row: dict[str, Any]) -> tuple[str | None, int]:
        path, question = folder / row["image"], OpenQuestion(row["question"])
        if row["kind"] != "yes/no":
            text, length = peer(path, open_prompt(question, None), SHORT_REPLY_TOKENS)
            return read_words(question, text), length
        # One token is enough to tell yes from no, and is the peer's best case.
        text, length = peer(path, fill(summary["model"]["prompt_template"], question.text), 1)
        return yes_or_no(read_reply(text).yes), length

    started = time.perf_counter()
    replies = list(map(ask, rows))
    seconds = (time.perf_counter() - started) / len(rows) * summary["questions"]
    same = sum(answer == row["answer"] for (answer, _), row in zip(replies, rows, strict=True))
    print(
        f"{name:<10} {seconds / summary['images']:7.2f} s an image, {seconds / summary['seconds']:5.1f}x semlens; "
        f"{same} of {len(rows)} answers the same; {replies[0][1]} tokens in the first prompt"
    )


def main() -> None:
    parser = arguments(__doc__, limit=8)
    parser.add_argument("--peer-url", help="a llama-server with the same model")
    parser.add_argument(
        "--generate-questions", type=int, default=96, help="time the loop on this many, spread over the images"
    )
    args = parser.parse_args()
    summary, rows = run_audit(args)
    print(
        f"semlens    {summary['seconds'] / summary['images']:7.2f} s an image; {summary['questions']} questions on "
        f"{summary['images']} images; {summary['model']['engine']}, {summary['model']['dtype']}"
    )
    folder = args.data / "images"
    if args.peer_url:
        measure("llama.cpp", server(args.peer_url), rows, folder, summary)
    if args.generate_questions:
        loop = generate_loop(args, summary["model"]["dtype"])
        loop(folder / rows[0]["image"], "Warm up.", 1)
        measure("generate()", loop, rows[:: max(1, len(rows) // args.generate_questions)], folder, summary)


if __name__ == "__main__":
    main()
