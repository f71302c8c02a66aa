"""Questions a second in `train`, beside a plain transformers and PEFT loop over the same questions.

    python benchmarks/training.py DATA --image-size 512

Both adapt the same layers at the same rank and precision. Loading and the audits are outside the timings. semlens is
also timed with all of its preparation, which encodes each image and writes its anchors.
"""

import argparse
import json
import tempfile
import time
from pathlib import Path
from typing import Any
from unittest.mock import patch

import peft
import torch
import transformers
from PIL import Image
from shared_steps import arguments

import semlens
from semlens.training import running

# An image's path, a prompt and its answer.
Example = tuple[Path, str, str]


def ours(args: argparse.Namespace, out: Path) -> tuple[dict[str, Any], float, list[Example]]:
    """The summary, the seconds of preparation, and a sample of the questions from all over the course."""
    real, examples, seconds = running.prepare, [], []

    def prepare(teacher: Any, parts: Any, *rest: Any) -> Any:
        started = time.perf_counter()
        courses = real(teacher, parts, *rest)
        seconds.append(time.perf_counter() - started)
        for number in range(args.peer_questions + args.peer_batch):
            task = (tasks := courses["train"].lesson(number)[0].tasks)[number % len(tasks)]
            path = parts["train"].images.samples[int(task.picture.split("-")[1])].path
            examples.append((path, task.prompt, "Yes" if task.label else "No"))
        return courses

    source = args.data / ("images" if args.unlabelled else "instances.json")
    with patch.object(running, "prepare", prepare):
        summary = semlens.train(source, args.model, out, limit=args.limit, steps=args.steps, image_size=args.image_size)
    return summary, seconds[0], examples


def plain_loop(args: argparse.Namespace, out: Path, examples: list[Example]) -> float:
    """Questions a second. The first batch warms up, and only the answer's logits are computed."""
    device = torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    dtype = getattr(torch, json.loads((out / "training" / "settings.json").read_text())["model_dtype"])
    processor = transformers.AutoProcessor.from_pretrained(out, padding_side="left")
    model = transformers.AutoModelForImageTextToText.from_pretrained(args.model, dtype=dtype, use_kernels=False)
    config = peft.LoraConfig.from_pretrained(out)
    config.inference_mode = False
    model = peft.get_peft_model(model.to(device), config)
    optimizer = torch.optim.AdamW([weight for weight in model.parameters() if weight.requires_grad], 5e-4)

    def step(batch: list[Example]) -> None:
        chats = [[{"role": "user", "content": [{"type": "image"}, {"type": "text", "text": e[1]}]}] for e in batch]
        texts = processor.apply_chat_template(chats, add_generation_prompt=True)
        images = [[Image.open(path).convert("RGB")] for path, _, _ in batch]
        inputs = processor(images=images, text=texts, padding=True, return_tensors="pt").to(device)
        answers = [processor.tokenizer.encode(f" {answer}", add_special_tokens=False)[0] for _, _, answer in batch]
        with torch.autocast(device.type, dtype, enabled=dtype != torch.float32):
            logits = model(**inputs, logits_to_keep=1).logits[:, -1]
        loss = torch.nn.functional.cross_entropy(logits.float(), torch.tensor(answers, device=device))
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        loss.item()

    first, *batches = (examples[start : start + args.peer_batch] for start in range(0, len(examples), args.peer_batch))
    step(first)
    started = time.perf_counter()
    for batch in batches:
        step(batch)
    return sum(map(len, batches)) / (time.perf_counter() - started)


def main() -> None:
    parser = arguments(__doc__, limit=12)
    parser.add_argument("--steps", type=int, default=60)
    parser.add_argument("--peer-questions", type=int, default=32)
    parser.add_argument("--peer-batch", type=int, default=8)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as out:
        summary, preparing, examples = ours(args, Path(out))
        peer = plain_loop(args, Path(out), examples)
    print(f"plain loop                {peer:6.1f} questions a second, in batches of {args.peer_batch}")
    for name, seconds in (
        ("semlens", summary["seconds"]),
        ("semlens with preparation", summary["seconds"] + preparing),
    ):
        print(f"{name:<25} {(rate := summary['questions'] / seconds):6.1f} questions a second, {rate / peer:.1f}x")
    print(f"{summary['questions']:,} questions on {summary['images']} images; {summary['engine']}")


if __name__ == "__main__":
    main()
