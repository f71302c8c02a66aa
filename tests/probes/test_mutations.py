import io
import random
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw

from semlens.core import Entity, ModelError, Scene
from semlens.formats import Photo, Question, Sample
from semlens.formats.masks import Outline
from semlens.formats.photo import MISFIT
from semlens.probes import ProbeMaker, Tools, mutations
from semlens.probes.editing.paint import COLOURS, Paint

SIZE = (240, 180)
GRASS, BROWN, RED, WHITE = (70, 130, 60), (150, 90, 30), (200, 25, 25), (240, 240, 240)
SEARCHED = frozenset(
    {"zebra", "bus", "truck", "giraffe", "person", "frisbee", "pizza", "cup", "bottle", "elephant", "toilet"}
)
LEFT, MIDDLE, RIGHT = (15, 20, 65, 65), (95, 110, 145, 155), (175, 20, 225, 65)


def oval(box, size=SIZE):
    image = Image.new("1", size)
    ImageDraw.Draw(image).ellipse(box, fill=1)
    return np.asarray(image)


def thing(name, box, colour=BROWN, **fields):
    return Entity(name, **{"xyxy": box, "mask": Outline.of(oval(box))} | fields), colour


def drawn(things, scale=1):
    """Ovals on rough grass, lit from the top."""
    pixels = np.random.default_rng(0).normal(GRASS, 6, (SIZE[1], SIZE[0], 3))
    for entity, colour in things:
        if colour:
            light = np.interp(np.arange(SIZE[1]), entity.xyxy[1::2], (1, 0.8))[:, None, None]
            pixels = np.where(oval(entity.xyxy)[..., None], light * colour, pixels)
    buffer = io.BytesIO()
    picture = Image.fromarray(pixels.clip(0, 255).astype(np.uint8))
    picture.resize((round(SIZE[0] * scale), round(SIZE[1] * scale))).save(buffer, "BMP")
    return Photo(buffer.getvalue())


def made(things, *, budget=48, seed=0, searched=SEARCHED, photo=None, tools=None, **fields):
    scene = Scene(tuple(entity for entity, _ in things), (), *SIZE, searched=searched)
    maker = ProbeMaker([Sample("a.png", Path("a.png"), scene, **fields)], seed, "clear", None, tools or Tools())
    declined = Counter()
    probes = maker.make(0, photo or drawn(things), None, ["mutations"], budget, declined)
    return probes, declined


def queries(probes):
    return [query for probe in probes for query in probe.queries]


def labels(probes):
    return {(query.edit and query.edit.name, query.text): query.label for query in queries(probes)}


def edits(probes):
    return {query.edit.name: query.edit for query in queries(probes) if query.edit}


def families(probes):
    return {query.family for query in queries(probes)}


def is_grass(picture, box):
    inside = np.asarray(picture.resize(SIZE), float)[oval(box)]
    return np.abs(inside - GRASS).max() < 45


ZEBRAS = [thing("zebra", LEFT), thing("zebra", MIDDLE), thing("zebra", RIGHT)]
MIXED = [thing("zebra", LEFT), thing("bus", MIDDLE, RED), thing("zebra", RIGHT)]


def test_removing_every_instance_turns_yes_to_no_and_leaves_only_ground():
    probes, _ = made(ZEBRAS)
    said = labels(probes)
    assert said[None, "Is there a zebra?"] == "yes"
    assert said["all zebras removed", "Is there a zebra?"] == "no"
    assert said[None, "How many zebras are there?"] == "3"
    assert said["all zebras removed", "How many zebras are there?"] == "0"
    picture = edits(probes)["all zebras removed"].render()
    assert all(is_grass(picture, box) for box in (LEFT, MIDDLE, RIGHT))


def test_the_count_after_a_removal_is_what_the_picture_shows():
    counts = set()
    for seed in range(6):
        probes, _ = made(ZEBRAS, seed=seed)
        for query in queries(probes):
            if query.edit and query.text == "How many zebras are there?":
                picture = query.edit.render()
                assert query.label == str(sum(not is_grass(picture, box) for box in (LEFT, MIDDLE, RIGHT)))
                counts.add(query.label)
    assert counts == {"0", "1", "2"}


def test_the_fill_has_the_texture_of_the_ground():
    probes, _ = made([thing("zebra", MIDDLE)])
    assert np.asarray(edits(probes)["zebra removed"].render())[oval(MIDDLE)].std(axis=0).min() > 3


def test_a_model_that_ignores_the_edit_breaks_a_rule_and_a_right_one_does_not():
    (probe,), _ = made(MIXED)
    right = [query.label == "yes" if query.choices else None for query in probe.queries]
    originals = {query.text: answer for query, answer in zip(probe.queries, right, strict=True) if not query.edit}

    def broken(answers):
        pairs = zip(probe.constraint.rules, probe.constraint.implied(answers), strict=True)
        return {probe.queries[r.target].family for r, must in pairs if must not in (None, answers[r.target])}

    assert broken(right) == set()
    assert broken([originals.get(query.text) for query in probe.queries]) == {"removed", "fewer", "recoloured"}


@pytest.mark.parametrize("budget", [1, 2, 3, 6, 13, 24, 48])
def test_it_keeps_to_the_budget_and_to_its_families(budget):
    probes, _ = made(MIXED, budget=budget)
    assert len(queries(probes)) == len(labels(probes)) <= budget
    assert bool(probes) == (budget > 1)
    assert len(edits(probes)) <= max(budget // 12, 1)
    assert families(probes) <= {"plain", *mutations.FAMILIES}


def test_counts_and_colours_are_yes_as_often_as_no_in_the_very_same_words():
    tally = Counter()
    for query in queries(made(MIXED)[0]):
        if query.choices and query.form != "Is there A?":
            tally[query.text] += 1 if query.label == "yes" else -1
    assert len(tally) == 4
    assert set(tally.values()) == {0}


def test_controls_keep_their_answers_and_have_both():
    probes, _ = made(MIXED)
    said, controls = labels(probes), [query for query in queries(probes) if query.family.startswith("control")]
    assert {query.family for query in controls} == {"control_removed", "control_recoloured"}
    assert {"yes", "no"} <= {query.label for query in controls}
    assert all(query.label == said[None, query.text] for query in controls)


def test_a_thing_that_cannot_be_counted_is_removed_only_as_a_control():
    probes, _ = made([thing("bottle", LEFT), thing("pizza", RIGHT)])
    assert families(probes) == {"plain", "control_removed"}


@pytest.mark.parametrize(("colour", "name"), [(RED, "red"), (WHITE, "white"), (BROWN, None), ((30, 160, 170), None)])
def test_a_recoloured_thing_has_the_named_colour_and_its_shading(colour, name):
    for seed in range(5):
        probes, _ = made([thing("bus", MIDDLE, colour)], seed=seed)
        (query,) = [query for query in queries(probes) if query.edit and query.text == "What color is the bus?"]
        pixels = np.asarray(query.edit.render())
        assert Paint.of(pixels[oval(MIDDLE)]).name() == query.label != name
        assert pixels[116, 120].max() > pixels[149, 120].max() + 10
        assert labels(probes).get((None, query.text)) == name


def test_every_colour_is_named_as_itself():
    assert all(Paint.of(np.full((9, 3), rgb, np.uint8)).name() == name for name, rgb in COLOURS.items())


def test_a_caption_with_another_colour_leaves_the_original_unlabelled():
    said = labels(made([thing("bus", MIDDLE, RED)], captions=("An orange bus on a lawn.",))[0])
    assert (None, "What color is the bus?") not in said
    assert not any("orange" in text for _, text in said)


@pytest.mark.parametrize(
    "things",
    [
        [thing("person", MIDDLE, RED)],
        [thing("bus", MIDDLE, (20, 20, 20))],
        [thing("bus", MIDDLE, RED), thing("bus", LEFT, RED)],
        [thing("bus", MIDDLE, RED), thing("truck", LEFT, RED)],
        [thing("bus", MIDDLE, RED), thing("pizza", (120, 110, 145, 155), (20, 40, 220), mask=None)],
    ],
    ids=["a person", "black", "two", "a look-alike", "two colours"],
)
def test_it_does_not_recolour(things):
    assert not any(name.startswith(("bus made", "person made")) for name in edits(made(things)[0]))


SPLIT = Outline.of(oval(MIDDLE) & (np.abs(np.arange(SIZE[0]) - 120) > 5))


@pytest.mark.parametrize(
    ("things", "fields", "reason"),
    [
        ([*ZEBRAS[:2], thing("zebra", RIGHT, crowd=True)], {}, "a crowd"),
        ([*ZEBRAS[:2], thing("zebra", RIGHT, confidence=0.1)], {}, "an uncertain detection"),
        ([*ZEBRAS[:2], thing("zebra", (200, 20, 208, 28))], {}, "a tiny instance"),
        ([ZEBRAS[0], thing("zebra", (20, 25, 70, 70))], {}, "instances overlap"),
        ([ZEBRAS[0], thing("zebra", MIDDLE, mask=SPLIT)], {}, "a mask is in pieces"),
        ([thing("bus", LEFT), thing("bus", RIGHT), thing("truck", MIDDLE)], {}, "a look-alike is in the picture"),
        (
            [thing("cup", LEFT), thing("cup", RIGHT)],
            {"captions": ("Two cups.",)},
            "a kind of thing that is often left unlabelled",
        ),
        (ZEBRAS, {"captions": ("Four young zebras graze.",)}, "captions or answers give another count"),
        (ZEBRAS[:1], {"captions": ("Zebras graze.",)}, "captions or answers give another count"),
        (ZEBRAS, {"questions": (Question("How many zebras?", ("two",)),)}, "captions or answers give another count"),
        (ZEBRAS, {"captions": ("Zebras reflected in a lake.",)}, "there may be a reflection or a shadow"),
        (ZEBRAS, {"searched": None}, "the labels may not list every instance"),
        ([thing("zebra", (10, 10, 230, 170))], {}, "too large to inpaint"),
        ([ZEBRAS[0], thing("giraffe", (30, 30, 80, 75))], {}, "the edit would damage another object"),
        ([thing("zebra", LEFT, mask=Outline(b"[[1,2,3]]", 180, 240))], {}, "malformed mask"),
        ([thing("zebra", LEFT, mask=oval(RIGHT))], {}, "the mask and the box disagree"),
        ([thing("zebra", (60, 40, 170, 130), None, mask=None)], {}, "no clear outline within the box"),
    ],
)
def test_a_doubtful_count_is_declined_with_its_reason(things, fields, reason):
    probes, declined = made(things, **fields)
    assert declined[reason]
    assert not any(query.family == "fewer" for query in queries(probes))


def test_captions_and_answers_that_agree_cast_no_doubt():
    fields = {"captions": ("Three zebras near 2 trees.",), "questions": (Question("How many zebras?", ("3",)),)}
    assert "fewer" in families(made(ZEBRAS, **fields)[0])


def test_a_detectors_second_guess_at_the_same_thing_casts_no_doubt():
    assert "zebra removed" in edits(made([ZEBRAS[0], thing("zebra", (20, 22, 60, 60), None, confidence=0.1)])[0])


def test_what_a_person_holds_goes_with_them_and_is_no_control():
    frisbee = (140, 100, 172, 132)
    probes, _ = made([thing("person", (90, 70, 145, 155)), thing("frisbee", frisbee, WHITE)])
    assert is_grass(edits(probes)["person removed"].render(), frisbee)
    assert not any(edit == "person removed" and "frisbee" in text for edit, text in labels(probes))


def test_a_box_alone_is_cut_out_and_edited_alike_every_time():
    things = [thing("bus", MIDDLE, RED, mask=None)]
    first, second = (edits(made(things)[0]) for _ in range(2))
    assert len(first) == 2
    assert is_grass(first["bus removed"].render(), MIDDLE)
    assert [edit.render().tobytes() for edit in first.values()] == [edit.render().tobytes() for edit in second.values()]


@pytest.mark.parametrize("scale", [0.5, 1, 9])
def test_an_edit_changes_a_copy_and_only_near_its_object(scale):
    photo = drawn(MIXED, scale)
    before = np.array(photo.picture)
    for name, edit in edits(made(MIXED, photo=photo)[0]).items():
        after = np.asarray(edit.render())
        assert np.array_equal(photo.picture, before)
        changed = np.asarray(Image.fromarray((after != before).any(axis=2)).resize(SIZE))
        assert changed.any()
        assert not (changed[:95] if "bus" in name else changed[85:]).any()


def test_labels_of_another_shape_are_declined():
    buffer = io.BytesIO()
    Image.new("RGB", SIZE[::-1]).save(buffer, "BMP")
    assert made(ZEBRAS, photo=Photo(buffer.getvalue())) == ([], {MISFIT: 1})


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.integers(), st.sampled_from([1 / 60, 0.1, 0.5, 1]))
def test_any_boxes_give_labels_that_keep_their_own_rules(seed, scale):
    rng, things = random.Random(seed), []
    for _ in range(rng.randint(1, 3)):
        left, top = rng.randint(-30, 240), rng.randint(-30, 180)
        box = (left, top, left + rng.choice([0, 3, 40, 70, 300]), top + rng.choice([1, 30, 60, 300]))
        mask = rng.choice([None, oval(box), Outline.of(oval(box)), np.zeros(3)])
        things.append(thing(rng.choice(["zebra", "bus", "person"]), box, rng.choice([RED, WHITE, None]), mask=mask))
    photo = drawn(things, scale)
    things[0] = replace(things[0][0], xyxy=rng.choice([None, *[things[0][0].xyxy] * 5]), area=2000), None
    probes, _ = made(things, photo=photo)
    for probe in probes:
        answers = np.array([query.label == "yes" for query in probe.queries], float)
        assert not probe.constraint.violation(answers).any()
    assert all(edit.render().size == photo.picture.size for edit in edits(probes).values())


def onnx_file(path, gain=1.0, inputs=("image", "mask"), keeps=True):
    """A model that paints the hole white, written out as a protocol buffer."""

    def number(value):
        return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + number(value >> 7)

    def message(*fields):
        parts = [(key, value.encode() if isinstance(value, str) else value) for key, value in fields]
        return b"".join(
            number(key << 3) + number(value)
            if isinstance(value, int)
            else number(key << 3 | 2) + number(len(value)) + value
            for key, value in parts
        )

    def tensor(name, channels):
        shape = message(*((1, message((1, side))) for side in (1, channels, 512, 512)))
        return message((1, name), (2, message((1, message((1, 1), (2, shape))))))

    graph = message(
        (1, message((1, inputs[0]), (1, inputs[1]), (2, "joined"), (4, "Add" if keeps else "Mul"))),
        (1, message((1, "joined"), (1, "gain"), (2, "output"), (4, "Mul"))),
        (2, "tiny"),
        (5, message((1, 1), (2, 1), (8, "gain"), (9, np.float32(gain).tobytes()))),
        (11, tensor(inputs[0], 3)),
        (11, tensor(inputs[1], 1)),
        (12, tensor("output", 3)),
    )
    path.write_bytes(message((1, 8), (7, graph), (8, message((2, 17)))))
    return path


@pytest.mark.parametrize(("gain", "by_folder"), [(1, False), (255, True)])
def test_a_learned_inpainter_fills_the_hole_whatever_its_range(tmp_path, gain, by_folder):
    path, things = onnx_file(tmp_path / "lama.onnx", gain), [thing("zebra", MIDDLE)]
    probes, _ = made(things, tools=Tools(inpainter=str(tmp_path if by_folder else path)))
    pixels = np.asarray(edits(probes)["zebra removed"].render())
    assert pixels[oval(MIDDLE)].min() > 250
    assert np.array_equal(pixels[:90], np.asarray(drawn(things).picture)[:90])


@pytest.mark.parametrize(
    ("name", "write", "fault"),
    [
        ("missing.onnx", lambda path: None, "neither an .onnx file"),
        ("big-lama.pt", lambda path: path.write_bytes(b"PK"), "they can run code"),
        ("text.onnx", lambda path: path.write_text("not a model"), "cannot be read"),
        ("empty.onnx", lambda path: path.write_bytes(b""), "cannot be (read|run)"),
        ("other.onnx", lambda path: onnx_file(path, inputs=("a", "b")), "cannot be run"),
        ("black.onnx", lambda path: onnx_file(path, keeps=False), "does not keep the picture"),
    ],
)
def test_an_unusable_inpainter_is_explained(tmp_path, name, write, fault):
    write(tmp_path / name)
    with pytest.raises(ModelError, match=fault):
        made(ZEBRAS, tools=Tools(inpainter=str(tmp_path / name)))
