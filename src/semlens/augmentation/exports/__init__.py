"""Writers, one module a format. docs/exports.md describes what each writes."""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from semlens.augmentation.exports.writer import Writer
from semlens.core import InputError

__all__ = ["FORMATS", "Writer", "open_writer"]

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


def open_writer(format: str, folder: Path, splits: Sequence[str]) -> Writer:
    """`folder` is empty, and may be moved afterwards. `splits` are some of train, validation and test, in order."""
    if format not in _WRITERS:
        raise InputError(f"--format cannot be {format!r}. Choose from: {', '.join(FORMATS)}.")
    module, name = _WRITERS[format]
    writer: Writer = getattr(import_module(f"{__name__}.{module}"), name)(folder, splits)
    return writer
