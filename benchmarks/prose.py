"""Whether trained adapters still write captions, in plain transformers and PEFT.

    python benchmarks/prose.py DATA tuned/ other-tuned/

DATA has images/ and COCO's captions.json. The adapters must share a base model. "In the references" is the share of a
caption's words of four letters or more that the photo's own captions use too.
"""

import argparse
import json
import re
from collections import defaultdict
from pathlib import Path
from typing import Any

import peft
import torch
import transformers
from PIL import Image

from semlens.auditing.intervals import ClusteredRate
from semlens.models.hardware import choose_dtype

PROMPT = "Give a short caption of this photo."


def words(text: str) -> set[str]:
    return set(re.findall("[a-z]{4,}", text.lower()))


def report(name: str, model: Any, inputs: list[Any], processor: Any, references: list[set[str]]) -> None:
    outputs = (model.generate(**each, max_new_tokens=32, do_sample=False)[0] for each in inputs)
    captions = [
        processor.decode(tokens[each["input_ids"].shape[1] :], skip_special_tokens=True).strip()
        for tokens, each in zip(outputs, inputs, strict=True)
    ]
    shared, lengths = ClusteredRate(), [len(caption.split()) for caption in captions]
    for caption, reference in zip(captions, references, strict=True):
        shared.add(len(words(caption) & reference), len(words(caption)))
    rate = shared.estimate()
    print(
        f"{name}: {sum(lengths) / len(lengths):.1f} words, the shortest {min(lengths)}; "
        f"{rate['value']:.0%} ({rate['low']:.0%} to {rate['high']:.0%}) in the references"
    )
    print(*(f"  {caption!r}" for caption in captions[:4]), sep="\n", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("adapters", nargs="+")
    parser.add_argument("--limit", type=int, default=20, help="how many images")
    args = parser.parse_args()
    coco, references = json.loads((args.data / "captions.json").read_bytes()), defaultdict(set)
    for caption in coco["annotations"]:
        references[caption["image_id"]] |= words(caption["caption"])
    images = coco["images"][: args.limit]

    processor = transformers.AutoProcessor.from_pretrained(args.adapters[0])
    chat = [{"role": "user", "content": [{"type": "image"}, {"type": "text", "text": PROMPT}]}]
    text = processor.apply_chat_template(chat, add_generation_prompt=True)
    pictures = (Image.open(args.data / "images" / image["file_name"]).convert("RGB") for image in images)
    inputs = [processor(images=[picture], text=[text], return_tensors="pt") for picture in pictures]
    expected = [references[image["id"]] for image in images]
    for adapter in args.adapters:
        model = peft.AutoPeftModel.from_pretrained(adapter, dtype=choose_dtype("auto", torch.device("cpu")))
        if adapter == args.adapters[0]:
            with model.disable_adapter():
                report("before", model, inputs, processor, expected)
        report(adapter, model, inputs, processor, expected)


if __name__ == "__main__":
    main()
