"""The `semlens` command. Each command imports its work when it runs, so `--help` stays quick."""

import gc
import io
import sys
from contextlib import suppress
from typing import Annotated

import typer

import semlens
from semlens.cli.asking import AskCommand, ask
from semlens.cli.auditing import audit, compare
from semlens.cli.augmenting import augment
from semlens.cli.captioning import caption
from semlens.cli.commonsense import commonsense
from semlens.cli.describing import describe, find, index
from semlens.cli.graphs import graph
from semlens.cli.imagining import whatif
from semlens.cli.knowing import knowledge, riddle
from semlens.cli.language import negate, parse
from semlens.cli.navigating import nav
from semlens.cli.resplitting import resplit
from semlens.cli.rewriting import rewrite
from semlens.cli.serving import serve
from semlens.cli.softlogic import psl
from semlens.cli.training import train
from semlens.cli.watermarking import watermark
from semlens.core.errors import writing

app = typer.Typer(rich_markup_mode=None, add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False,
                  context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})  # fmt: skip
for command in (audit, compare, train, augment, resplit, ask, negate, parse, rewrite, graph,
                describe, index, find, riddle, whatif, psl, serve):  # fmt: skip
    app.command(cls=AskCommand if command is ask else None)(command)
app.add_typer(caption, name="caption")
app.add_typer(commonsense, name="commonsense")
app.add_typer(knowledge, name="knowledge")
app.add_typer(nav, name="nav")
app.add_typer(watermark, name="watermark")


@app.command(hidden=True, context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def repair() -> None:
    raise semlens.InputError("Repair is a way of answering. Use `semlens ask`, or `semlens audit --repair`.")


def _print_version(asked: bool) -> None:
    if asked:
        print(f"semlens {semlens.__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Find where a vision-language model contradicts itself on your own images.

    \b
    Example:
      semlens audit photos/ --model HuggingFaceTB/SmolVLM-256M-Instruct --out run/
    """


def _run() -> None:
    try:
        app(prog_name="semlens")
    except RuntimeError as error:
        if (torch := sys.modules.get("torch")) and isinstance(error, torch.OutOfMemoryError):
            advice = "Free it, or give a smaller model, a lower --image-size or --device cpu"
            raise semlens.ModelError(f"The device ran out of memory. {advice}.") from error
        raise
    finally:
        try:
            sys.stdout.flush()
        except OSError as error:  # Left open, it would fail again at exit, with a traceback.
            with suppress(OSError):
                sys.stdout.close()
            if not isinstance(error, BrokenPipeError):
                raise


def main() -> None:
    gc.set_threshold(100_000)  # At the usual threshold, loading torch and transformers spends seconds collecting.
    if isinstance(sys.stdout, io.TextIOWrapper):  # A file's name may not fit the terminal's encoding.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with writing("the output"):
            _run()
    except semlens.SemlensError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
