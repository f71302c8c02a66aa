import shutil
from pathlib import Path

import torch
from PIL import Image
from skimage import data

from semlens.attribution.generators.source import as_bytes

GENERATOR = """
import torch
from torch import nn

def load():
    torch.manual_seed(0)
    model = nn.Sequential(nn.Linear(64, 400), nn.Tanh(), nn.Unflatten(1, (1, 20, 20)))
    model[0].weight.data *= 0.3
    model[0].bias.data -= 0.8
    return model
"""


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
