"""Writers, one module a format. docs/exports.md describes what each writes."""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from semlens.augmentation.exports.writer import Writer
from semlens.core import InputError

__all__ = ["FORMATS", "Writer", "named_format", "open_writer"]

# By name, so that only a Parquet export loads Arrow.
_WRITERS = {
    "imagefolder": ("imagefolder", "Imagefolder"),
    "parquet": ("parquet", "Parquet"),
    "llava": ("llava", "Llava"),
    "vqa": ("vqa", "Vqa"),
    "trl-sft": ("trl_sft", "TrlSft"),
    "trl-dpo": ("trl_dpo", "TrlDpo"),
    "inspect": ("inspect_task", "InspectTask"),
    "lmms-eval": ("lmms_eval_task", "LmmsEvalTask"),
}
FORMATS = tuple(_WRITERS)


def named_format(asked: str) -> str:
    if (format := asked.strip().lower().replace("_", "-")) not in FORMATS:
        raise InputError(f"--format cannot be {asked!r}. Choose from: {', '.join(FORMATS)}.")
    return format


def open_writer(format: str, folder: Path, splits: Sequence[str]) -> Writer:
    """`folder` is empty, and may be moved afterwards. `splits` are some of train, validation and test, in order."""
    module, name = _WRITERS[named_format(format)]
    writer: Writer = getattr(import_module(f"{__name__}.{module}"), name)(folder, splits)
    return writer
