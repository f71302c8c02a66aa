import gzip
import json

import numpy as np
import pytest
import safetensors.torch
import torch
from PIL import Image
from toy_generator import generator_code

import semlens
from semlens.attribution.generators.edits import EDITS, edited
from semlens.attribution.generators.planes import read_planes
from semlens.attribution.generators.source import as_bytes
from semlens.attribution.registry import opened
from semlens.core import InputError
from semlens.formats.stacks import read_stack

CODE = generator_code(4)


@pytest.fixture
def setting(tmp_path, seeded_keygen):
    (tmp_path / "made.py").write_text(CODE)
    exec(CODE, names := {})
    np.save(tmp_path / "data.npy", as_bytes(names["load"]()(torch.randn(2000, 4))).numpy())
    seeded_keygen(tmp_path / "keys", list("abc"))
    return names["load"](), tmp_path / "keys", tmp_path / "data.npy"


def planes(registry):
    with opened(registry) as database:
        return np.array([own.key.ravel() for own in read_planes(database).values()])


def test_tuned_generators_are_told_apart(tmp_path, setting, command):
    (generator, registry, data), seen = setting, []
    options = ["--generator", f"{tmp_path}/made.py:load", "--data", data, "--latent", "4"]
    for name in "abc":
        out = tmp_path / f"{name}.safetensors"
        assert command("watermark", "tune", registry, name, *options, "--rate", "0.01", "--out", out)[0] == 0
        seen.append(planes(registry))
    assert np.array_equal(seen[2][:2], seen[1]) and np.allclose(seen[2] @ seen[2].T, np.eye(3), atol=1e-5)
    result = json.loads(command("watermark", "check", registry, *tmp_path.glob("*.safetensors"), *options, "--json")[1])
    assert result["attributability"] >= 0.99 and result["distinguishability"] >= 0.99
    assert 0.5 < result["conditions"]["attributability_at_least"] <= result["attributability"]

    def image():
        return Image.fromarray(as_bytes(generator(torch.zeros(1, 4)))[0, 0].numpy())

    authentic = image()
    safetensors.torch.load_model(generator, tmp_path / "b.safetensors")
    found = semlens.watermark_detect(registry, [authentic, image()], tuned=True)
    assert [own["owner"] for own in found] == [None, "b"] and found[1]["p_value"] == pytest.approx(3 / 201)


def test_an_untuned_generator_gets_no_bound(tmp_path, setting):
    generator, registry, data = setting
    result = semlens.watermark_tune(registry, "a", generator, data, tmp_path / "a.safetensors", latent=4, steps=1)
    assert not result["conditions"]["hold"] and result["distinguishability"] < 0.6


@pytest.mark.parametrize(
    ("change", "message"),
    [(lambda own: (own,), "returns a tuple"), (lambda own: own * 255, "not from -1"), (torch.detach, "No gradient"),
     (lambda own: own * torch.nan, "not from -1"), (lambda own: (own + 1) / 2, "--low 0")],
)  # fmt: skip
def test_an_unfit_generator_uses_up_no_plane(tmp_path, setting, change, message):
    generator, registry, data = setting
    generator.register_forward_hook(lambda module, inputs, made: change(made))
    with pytest.raises(semlens.SemlensError, match=message):
        semlens.watermark_tune(registry, "a", generator, data, tmp_path / "a.safetensors", latent=4)
    assert not len(planes(registry))


def test_robust_training_outlasts_blur(tmp_path, setting):
    (generator, registry, data), found = setting, []
    for name, robust in (("a", None), ("b", "blur")):
        out = tmp_path / f"{name}.safetensors"
        semlens.watermark_tune(registry, name, generator, data, out, latent=4, robust=robust, rate=0.02)
        found.append(semlens.watermark_check(registry, [out], generator, data, latent=4, edit="blur", count=200))
    assert found[0]["distinguishability"] < 0.8 < 0.95 < found[1]["distinguishability"]


def test_data_with_no_compliant_key_is_refused(tmp_path, setting):
    noise = torch.randint(256, (500, 1, 20, 20), dtype=torch.uint8)
    with pytest.raises(InputError, match="No plane"):
        semlens.watermark_tune(
            setting[1], "a", setting[0], torch.cat([noise, 255 - noise]), tmp_path / "a.safetensors", latent=4
        )
    assert not len(planes(setting[1]))


@pytest.mark.parametrize("name", EDITS)
def test_an_edit_changes_images_and_passes_gradients(name):
    images = torch.rand(2, 3, 16, 20, generator=torch.Generator().manual_seed(0)).requires_grad_()
    (changed := edited(images, name, np.random.default_rng(0))).sum().backward()
    assert changed.shape == images.shape and not torch.allclose(changed, images) and images.grad.sum() > 0


def test_a_stack_reads_alike_from_each_kind_of_file(tmp_path):
    stack = np.random.default_rng(0).integers(256, size=(3, 4, 5), dtype=np.uint8)
    (tmp_path / "a.GZ").write_bytes(
        gzip.compress(idx := b"\0\0\x08\x03" + np.array([3, 4, 5], ">u4").tobytes() + stack.tobytes())
    )
    np.save(tmp_path / "a.npy", stack)
    for index, own in enumerate(stack):
        Image.fromarray(own).save(tmp_path / f"{index}.png")
    for path in (tmp_path / "a.GZ", tmp_path / "a.npy", tmp_path):
        assert np.array_equal(read_stack(path, (1, 4, 5)), stack[:, None])
    for length in range(len(idx)):
        (tmp_path / "cut").write_bytes(idx[:length])
        with pytest.raises(InputError):
            read_stack(tmp_path / "cut", (1, 4, 5))


def test_a_stopped_tuning_continues_to_the_same_weights(tmp_path, setting, monkeypatch):
    (generator, registry, data), steps = setting, []

    def tune(name):
        semlens.watermark_tune(registry, "a", generator, data, tmp_path / name, latent=4, steps=9, robust="noise")
        return (tmp_path / name).read_bytes()

    def stop_once(*arguments):
        steps.append(1)
        if len(steps) == 6:
            raise KeyboardInterrupt
        return edited(*arguments)

    whole = tune("whole.safetensors")
    monkeypatch.setattr("semlens.attribution.generators.continuing.SECONDS", 0)
    monkeypatch.setattr("semlens.attribution.generators.tuning.edited", stop_once)
    with pytest.raises(KeyboardInterrupt):
        tune("stopped.safetensors")
    assert tune("stopped.safetensors") == whole and len(steps) == 10
    assert not list(tmp_path.glob(".*"))
