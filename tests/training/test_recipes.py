import json
import random
from contextlib import nullcontext

import numpy as np
import pytest
import safetensors.torch
import torch
import toy_eyes
from PIL import Image

import semlens
from semlens.core import InputError, ModelError, RunError
from semlens.models import OpenQuestion, dual_encoder
from semlens.models.small.sight import pyramid
from semlens.training import loop
from semlens.training.recipes.attributes import Attributes
from semlens.training.recipes.pictures import read_pictures

COLOURS = {"dog": "red", "cat": "lime", "pizza": "blue", "clock": "yellow"}
QUICK = {"progress": False, "device": "cpu", "learning_rate": 0.01, "held_out": 0.25}
SMALL = {"width": 32, "levels": "1,2"}


class Encoder(toy_eyes.Encoder):
    """Each thing is a square of its own colour, which any patch may show."""

    def see(self, pictures):
        shown = ({colour for _, colour in own.convert("RGB").getcolors(2**16)} for own in pictures)
        keys = {thing: Image.new("RGB", (1, 1), colour).getpixel((0, 0)) for thing, colour in COLOURS.items()}
        return self.embed([" ".join(thing for thing in keys if keys[thing] in own) or "nothing" for own in shown])


@pytest.fixture(autouse=True)
def encoder(monkeypatch):
    real = dual_encoder.load_dual_encoder
    monkeypatch.setattr(
        dual_encoder, "load_dual_encoder", lambda name, *rest: real(name, *rest) if "student" in name else Encoder()
    )


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    folder, rng, rows = tmp_path_factory.mktemp("squares"), random.Random(0), {"questions": [], "captions": []}
    data = {"images": [], "annotations": [], "categories": [{"id": n, "name": own} for n, own in enumerate(COLOURS)]}
    (folder / "images").mkdir()
    for index in range(48):
        image, things, name = Image.new("RGB", (100, 100), (9, 9, index)), rng.sample(list(COLOURS), 2), f"{index}.png"
        for thing, (x, y) in zip(things, rng.sample([(8, 8), (8, 58), (58, 8), (58, 58)], 2), strict=True):
            image.paste(COLOURS[thing], (x, y, x + 34, y + 34))
            data["annotations"].append(
                {"image_id": index, "category_id": list(COLOURS).index(thing), "bbox": [x, y, 34, 34]}
            )
        image.save(folder / "images" / name)
        data["images"].append({"id": index, "file_name": name, "width": 100, "height": 100})
        rows["questions"] += [
            {"image": name, "question": f"Is there a {own}?", "answer": "yes" if own in things else "no"}
            for own in COLOURS
        ]
        rows["captions"] += [
            {"image": name, "caption": f"A {a} is near a {b}."} for a, b in (things, things[::-1], things)
        ]
    (folder / "instances.json").write_text(json.dumps(data))
    for name, own in rows.items():
        (folder / f"{name}.jsonl").write_text("\n".join(map(json.dumps, own)))
    return folder


@pytest.fixture(scope="module")
def bars(tmp_path_factory):
    """Noisy images of a short bar near the middle, lying or standing."""
    folder, rng = tmp_path_factory.mktemp("bars"), np.random.default_rng(0)
    images, labels = rng.integers(40, size=(300, 16, 16), dtype=np.uint8), np.arange(300, dtype=np.uint8) % 2
    images[0::2, 7:9, 5:11] = images[1::2, 5:11, 7:9] = 255
    np.save(folder / "images.npy", images)
    np.save(folder / "labels.npy", labels)
    return folder / "images.npy"


def log(out, name):
    return [json.loads(line)[name] for line in (out / "training/log.jsonl").read_text().splitlines()]


def falls(out, name, share):
    return np.mean(log(out, name)[-10:]) < share * np.mean(log(out, name)[:10])


def test_lol_learns_logic_and_loads_as_a_model(tmp_path, world, command):
    after = semlens.train(world / "instances.json", out=tmp_path, recipe="lol", settings=SMALL, steps=150, **QUICK)[
        "after"
    ]
    assert (
        after["accuracy"]["plain"] > 0.95
        and after["accuracy"]["composed"] > 0.8
        and falls(tmp_path, "constraints", 0.3)
    )
    view = semlens.load_model(tmp_path).look(Image.new("RGB", (50, 50), "red"))
    together = view.ask(questions := ["Is there a dog?", "Is it true that there is a cat or there is a clock?"])
    assert [own.yes for own in together] == [True, False]
    assert view.ask(questions[:1])[0].probability == pytest.approx(together[0].probability, abs=1e-5)
    assert view.reply([OpenQuestion("What is it?"), OpenQuestion("Is there a dog?", ("No", "Yes"))]) == [None, "Yes"]
    assert command("ask", world / "images/0.png", "Is there a dog?", "--model", tmp_path)[0] == 0
    with pytest.raises(ModelError, match="cannot encode"):
        semlens.load_image_model(tmp_path)


def test_mutant_learns_with_its_heads_and_mutants(tmp_path, world):
    options = {"annotations": world / "instances.json", "recipe": "mutant", "steps": 60, **QUICK}
    both = semlens.train(world / "questions.jsonl", out=tmp_path / "a", settings=SMALL, **options)
    none = semlens.train(
        world / "questions.jsonl", out=tmp_path / "b", settings=SMALL | {"mutations": "none"}, **options
    )
    assert both["after"]["vqa_accuracy"] > 0.9 and falls(tmp_path / "a", "constraints", 0.6)
    assert both["labels"]["data"] > 1.5 * none["labels"]["data"] and not both["labels"]["model"]


def test_weaqa_learns_from_captions_alone(tmp_path, world):
    summary = semlens.train(world / "captions.jsonl", out=tmp_path, recipe="weaqa", settings=SMALL, steps=80, **QUICK)
    assert summary["after"]["accuracy"]["plain"] > 0.8 and falls(tmp_path, "answers", 0.5)


def test_weaqa_never_sees_the_answers_that_test_it(tmp_path, world):
    options = {"recipe": "weaqa", "settings": SMALL, "steps": 20, "probes": "captions", **QUICK}
    alone = semlens.train(world / "captions.jsonl", out=tmp_path / "a", **options)
    joined = semlens.train(
        world / "questions.jsonl", out=tmp_path / "b", annotations=world / "captions.jsonl", **options
    )
    assert joined["labels"] == alone["labels"]


def test_geometry_learns_where_things_are(tmp_path, world):
    summary = semlens.train(
        world / "instances.json", out=tmp_path, recipe="geometry", settings=SMALL, steps=250, **QUICK
    )
    assert summary["after"]["accuracy"]["plain"] > 0.7 and falls(tmp_path, "constraints", 0.3)


def test_adapting_to_the_image_lessens_contradictions(tmp_path, world):
    def rate(name, **settings):
        options = {"recipe": "tta", "settings": SMALL | settings, "steps": 25, "limit": 32, **QUICK}
        return semlens.train(world / "instances.json", out=tmp_path / name, **options)["after"]["contradiction_rate"]

    assert rate("adapted", adapt_steps=15, adapt_rate=0.005) < rate("fixed", adapt_steps=0) - 0.03


def test_agat_learns_to_bear_its_attributes(tmp_path, bars):
    def train(name, **settings):
        settings |= {"attributes": "shift,rotation", "width": 8}
        return semlens.train(
            bars, out=tmp_path / name, recipe="agat", settings=settings, steps=80, batch_size=32, **QUICK
        )

    assert train("agat")["after"]["worst_accuracy"] > train("plain", strength=0)["after"]["worst_accuracy"] + 0.3
    model = semlens.load_image_model(tmp_path / "agat", "cpu")
    logits = model(model.prepare([Image.fromarray(own) for own in np.load(bars)[:2]]))
    assert [model.config.classes[own] for own in logits.argmax(1)] == ["0", "1"]


def test_seeds_student_stands_in_for_its_teacher(tmp_path, world):
    settings = {"size": 16, "width": 8, "queue": 32, "teacher_temperature": 0.05, "student_temperature": 0.1}
    semlens.train(
        world / "images", out=tmp_path / "student", recipe="seed", settings=settings, steps=150, batch_size=16, **QUICK
    )
    student, pictures = (
        dual_encoder.load_dual_encoder(str(tmp_path / "student"), "cpu"),
        list(map(Image.open, (world / "images").iterdir())),
    )
    found, truth = (own.see(pictures) @ own.embed(list(COLOURS)).T for own in (student, Encoder()))
    assert np.corrcoef(found.ravel(), truth.ravel())[0, 1] > 0.8


def test_a_detector_and_depth_maps_label_a_bare_folder_at_the_second_try(tmp_path, photos, eyes):
    def train(name, **options):
        options |= {"recipe": "geometry", "settings": {"levels": "1"}, "steps": 6, **QUICK}
        summary = semlens.train(photos, out=tmp_path / name, **options)
        return summary["labels"]["data"], log(tmp_path / name, "constraints")

    (depth := tmp_path / "depth").mkdir()
    (depth / "depth.json").write_text('{"values": "distance"}')
    for index, path in enumerate(sorted(photos.iterdir())):
        stripes = np.random.default_rng(index).permutation(2.0 ** np.arange(8))
        np.save(depth / f"{path.stem}.npy", np.tile(stripes.repeat(10), (40, 1)))
    with pytest.raises(InputError, match="needs objects with boxes"):
        train("flat", probes="logic", vocabulary="dog,cat")
    flat, deep = train("flat", detector="toy"), train("deep", detector="toy", depth=depth)
    assert eyes.calls and flat[0] and flat[1] != deep[1]
    for name, probes in (("fewer", "logic"), ("more", "logic,geometry,mirror,whatif")):
        assert train(name, detector="toy", depth=depth, probes=probes) == deep


def test_a_data_sets_splits_are_not_taken_for_its_classes(tmp_path, world):
    for index, path in enumerate(sorted((world / "images").iterdir())[:24]):
        (folder := tmp_path / "set" / ("Train" if index % 3 else "val") / ("cat", "train")[index % 2]).mkdir(
            parents=True, exist_ok=True
        )
        path.copy_into(folder)
    options = {"steps": 1, "batch_size": 2, "progress": False}
    with pytest.raises(InputError, match=r"Give .*Train, with --test .*val\."):
        semlens.train(tmp_path / "set", out=tmp_path / "a", recipe="agat", **options)
    summary = semlens.train(
        tmp_path / "set/Train", out=tmp_path / "a", recipe="agat", test=tmp_path / "set/val", **options
    )
    assert summary["classes"] == ["cat", "train"]
    assert (
        "neighbour_accuracy"
        not in semlens.train(tmp_path / "set", out=tmp_path / "b", recipe="seed", **options)["after"]
    )


@pytest.mark.parametrize(
    ("labels", "outcome"),
    [([[0], [1]], ["0", "1"]), (["cat", "dög"], ["cat", "dög"]), ([b"cat", b"dog"], ["cat", "dog"]),
     ([0.0, 1.0], ["0.0", "1.0"]), ([0, np.nan], "nan at index 1"), ([0.5, 1], "0.5 at index 0"),
     (np.eye(2), "one class for each"), ([], "one class for each")],
)  # fmt: skip
def test_labels_are_read_as_people_save_them(tmp_path, labels, outcome):
    np.save(tmp_path / "images.npy", np.zeros((2, 8, 8), np.uint8))
    np.save(tmp_path / "labels.npy", labels)
    with pytest.raises(InputError, match=outcome) if isinstance(outcome, str) else nullcontext():
        assert read_pictures(tmp_path / "images.npy", 8, None, True, {}, False).names == outcome


@pytest.mark.parametrize("recipe", ["lol", "agat"])
def test_a_killed_recipe_continues_to_the_same_weights(tmp_path, monkeypatch, world, bars, recipe):
    def train(name, **changes):
        options = {"recipe": recipe, "steps": 8, "limit": 16, "checkpoint_seconds": 0, **QUICK, **changes}
        semlens.train(bars if recipe == "agat" else world / "instances.json", out=tmp_path / name, **options)
        return safetensors.torch.load_file(tmp_path / name / "model.safetensors")

    step = loop.Loop._step
    with monkeypatch.context() as dying, pytest.raises(ZeroDivisionError):
        dying.setattr(loop.Loop, "_step", lambda own: step(own) if own.record["step"] < 4 else 1 / 0)
        train("killed")
    torch.testing.assert_close(train("killed"), train("whole"))
    with pytest.raises(RunError, match="width"):
        train("whole", settings={"width": 24})


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [("images", "", "either a --model"), ("images", "--recipe lol --model m", "either a --model"),
     ("images", "--recipe rofl", "Choose from"), ("images", "--recipe lol --set depth=1", "Its settings are"),
     ("images", "--recipe lol", "needs labelled objects"), ("images", "--recipe agat", "needs classes"),
     ("instances.json", "--recipe weaqa", "needs captions"),
     ("instances.json", "--recipe mutant --set mutations=none", "takes its labels from the data"),
     ("instances.json", "--recipe lol --rank 4", "--rank has no use"),
     ("images", "--recipe seed --probes logic", "--probes has no use"),
     ("images", "--model m --set a=1", "for a --recipe")],
)  # fmt: skip
def test_bad_recipe_options_get_one_message(tmp_path, world, command, source, options, message):
    status, _, errors = command("train", world / source, "--out", tmp_path, *options.split())
    assert status == 2 and message in errors


def test_attributes_at_zero_change_nothing_and_each_has_a_gradient():
    attributes = Attributes(["rotation", "scale", "shift", "shear", "brightness", "contrast"], 1)
    images, values = torch.rand(2, 3, 12, 20, generator=torch.Generator().manual_seed(0)), torch.zeros(2, 7)
    torch.testing.assert_close(attributes.render(images, values), images)
    attributes.render(images, (moved := (values + 0.1).requires_grad_())).square().sum().backward()
    assert moved.grad.all()
    with pytest.raises(InputError, match="no attribute"):
        Attributes(["smell"], 1)


def test_each_level_of_the_pyramid_tiles_the_picture():
    corners = pyramid([1, 3, 5, 7])
    assert len(corners) == 84 and (corners[:, 2:] - corners[:, :2]).prod(1).sum() == pytest.approx(4)
