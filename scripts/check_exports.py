"""Run exports through their real consumers. docs/exports.md says what to install.

    python scripts/check_exports.py {trl,inspect,lmms-eval} INPUT [--probes KINDS] [--model NAME]

An export holds the probes of INPUT's first images, and rows written here that are awkward for a consumer. It is moved
before it is used.
"""

import argparse
import json
import math
import subprocess
import sys
import tempfile
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.metadata import version
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from semlens.augmentation.augmenter import Augmenter, balanced
from semlens.augmentation.examples import Example
from semlens.augmentation.exports import open_writer
from semlens.augmentation.exports.rows import prompt
from semlens.augmentation.job import plan

AWKWARD = [
    {"question": "Does the sign say <image>, or {{ 7 * 7 }}?", "answer": "no", "rejected": "yes", "kind": "yes/no"},
    {"question": "How many dogs are there?", "answer": "2", "rejected": "3", "kind": "open"},
    {"question": "Which?\nA. a cat\nB. a café", "answer": "a café", "rejected": "a cat", "kind": "multiple choice"},
]


def export(format: str, work: Path, options: argparse.Namespace) -> tuple[Path, list[Example]]:
    job = plan(options.input, probes=options.probes, limit=options.images, questions_per_image=6)
    rows: list[Example] = []
    (work / "partial").mkdir()
    with closing(open_writer(format, work / "partial", ["train"])) as writer:
        for made in balanced(map(Augmenter(job), job.todo)):
            if made.examples and not rows:
                made.examples[:0] = [replace(made.examples[0], id=f"x-{n}", **row) for n, row in enumerate(AWKWARD)]
            writer.add(made.examples, made.files)
            rows += made.examples
    (work / "partial" / "augment.json").write_text('{"questions": {}}')
    return (work / "partial").rename(work / format), rows


def expect(what: str, found: Any, wanted: Any) -> None:
    if not (math.isclose(found, wanted, abs_tol=1e-6) if isinstance(wanted, float) else found == wanted):
        sys.exit(f"FAILED {what}: {found}, not {wanted}")
    print(f"ok  {what}: {found}")


def share_of_yes(rows: list[Example]) -> float:
    return sum(row.answer == "yes" for row in rows) / len(rows)


def clustered_error(rows: list[Example]) -> float:
    """Of a model that always says yes, with no correction for few clusters."""
    sums, mean = dict.fromkeys((row.parent_image for row in rows), 0.0), share_of_yes(rows)
    for row in rows:
        sums[row.parent_image] += (row.answer == "yes") - mean
    return math.hypot(*sums.values()) / len(rows)


def check_trl(work: Path, options: argparse.Namespace) -> None:
    import trl
    from datasets import load_dataset
    from peft import LoraConfig
    from transformers import AutoModelForImageTextToText, AutoProcessor

    for format, trainer, config in (
        ("trl-sft", trl.SFTTrainer, trl.SFTConfig),
        ("trl-dpo", trl.DPOTrainer, trl.DPOConfig),
    ):
        folder, rows = export(format, work, options)
        data = load_dataset(str(folder), split="train", cache_dir=str(work / "cache"))
        expect(f"{format} rows", len(data), sum(format == "trl-sft" or bool(row.rejected) for row in rows))
        training = trainer(
            model=AutoModelForImageTextToText.from_pretrained(options.model, dtype="float32"),
            processing_class=AutoProcessor.from_pretrained(options.model, do_image_splitting=False),
            train_dataset=data.select(range(len(AWKWARD) + 1)),
            peft_config=LoraConfig(r=2, target_modules=r".*(text|language)_model.*q_proj"),
            args=config(
                str(work / "out"), max_length=None, max_steps=2, per_device_train_batch_size=2, use_cpu=True,
                bf16=False, logging_steps=1, save_strategy="no", report_to="none", disable_tqdm=True,
            ),
        )  # fmt: skip
        training.train()
        steps = [step for step in training.state.log_history if "loss" in step]
        expect(f"{format} steps with a gradient", sum(0 < step["grad_norm"] < math.inf for step in steps), 2)


def check_inspect(work: Path, options: argparse.Namespace) -> None:
    import inspect_ai
    from inspect_ai.log import read_eval_log
    from inspect_ai.model import ModelOutput, ModelUsage, get_model

    folder, rows = export("inspect", work, options)

    def says_yes(*_: object) -> ModelOutput:
        output = ModelOutput.from_content("mockllm", "Yes.")
        output.usage = ModelUsage()  # Or else the mock downloads a tokenizer to count with.
        return output

    model = get_model("mockllm/model", custom_outputs=says_yes)
    [log] = inspect_ai.eval(str(folder / "task.py"), model=model, log_dir=str(work / "logs"), display="none")
    expect("status", log.status, "success")
    metrics, images = log.results.scores[0].metrics, len({row.parent_image for row in rows})
    expect("rows", log.results.completed_samples, len(rows))
    expect("accuracy of always yes", metrics["accuracy"].value, share_of_yes(rows))
    expect("clustered error", metrics["stderr"].value, clustered_error(rows) * math.sqrt(images / (images - 1)))
    sent = read_eval_log(log.location, resolve_attachments=True).samples
    expect("pictures sent", sum(s.messages[0].content[0].image.startswith("data:image/") for s in sent), len(rows))


def check_lmms_eval(work: Path, options: argparse.Namespace) -> None:
    folder, rows = export("lmms-eval", work, options)
    sent = []

    class SaysYes(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            sent.append(json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"][-1]["content"])
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps({"choices": [{"message": {"role": "assistant", "content": "Yes."}}]}).encode())

        def log_message(self, *_: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), SaysYes) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        model = f"model=yes,base_url=http://127.0.0.1:{server.server_port}/v1,api_key=none,httpx_trust_env=False"
        command = [
            sys.executable, "-m", "lmms_eval", "--include_path", folder, "--tasks", "semlens", "--model", "openai",
            "--model_args", f"{model},num_concurrent=2", "--output_path", work / "out", "--verbosity", "DEBUG",
        ]  # fmt: skip
        done = subprocess.run(command, cwd=work, capture_output=True, text=True)
        server.shutdown()
    if done.returncode:
        sys.exit(done.stdout + done.stderr)
    results = json.loads(next((work / "out").rglob("*results.json")).read_text())["results"]["semlens"]
    expect("pictures sent", sum(parts[0]["image_url"]["url"].startswith("data:image/") for parts in sent), len(rows))
    expect("prompts as written", sorted(parts[1]["text"] for parts in sent) == sorted(map(prompt, rows)), True)
    expect("accuracy of always yes", results["accuracy,none"], share_of_yes(rows))
    expect("has a clustered error", isinstance(results["accuracy_stderr_clustered,none"], float), True)


CHECKS = {"trl": check_trl, "inspect": check_inspect, "lmms-eval": check_lmms_eval}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("consumer", choices=CHECKS)
    parser.add_argument("input", type=Path)
    parser.add_argument("--probes", default="logic")
    parser.add_argument("--images", type=int, default=8)
    parser.add_argument("--model", default="HuggingFaceTB/SmolVLM-256M-Instruct", help="what TRL trains")
    options = parser.parse_args()
    for package in ({"inspect": "inspect-ai"}.get(options.consumer, options.consumer), "datasets", "transformers"):
        print(package, version(package))
    with tempfile.TemporaryDirectory() as work:
        CHECKS[options.consumer](Path(work), options)
