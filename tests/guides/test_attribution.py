import shutil
from pathlib import Path

import torch
from PIL import Image
from skimage import data
from toy_generator import generator_code

from semlens.attribution.generators.source import as_bytes

GENERATOR = generator_code(64)


def test_watermarks(guide, capsys):
    Path("downloads").mkdir()
    for name in ("made.png", "found.jpg", "downloads/a.png"):
        Image.fromarray(data.coffee()).save(name)
    printed, _ = guide("watermarks.md")
    assert "found.jpg" in printed[-1]
    assert capsys.readouterr().out.startswith("studio ")


def test_tuned_generators(guide):
    Path("gan.py").write_text(GENERATOR)
    exec(GENERATOR, names := {})
    Path("real").mkdir()
    for number, pixels in enumerate(as_bytes(names["load"]()(torch.randn(200, 64)))[:, 0].numpy()):
        Image.fromarray(pixels).save(f"real/{number}.png")
    shutil.copy("real/0.png", "made.png")
    printed, _ = guide("tuned-generators.md", {"*.safetensors": "studio.safetensors"})
    assert "After jpeg" in printed[2] and "made.png: no owner" in printed[3]
