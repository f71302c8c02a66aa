import json
import random
import re
from itertools import product

import pytest
import toy_world
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import semlens
from semlens.core import Entity, InputError, Relation, Scene
from semlens.formats.clevr import BLOCK_VALUES
from semlens.reasoning.whatif import answering
from semlens.reasoning.whatif.parsing import keywords

KINDS = ("size", "color", "material", "shape")


def clevr(*objects):
    listed = [{**dict(zip(KINDS, words.split(), strict=True)), "3d_coords": [x, y, 0.5]} for words, x, y in objects]
    return {"objects": listed, "directions": {"right": [1, 0, 0], "behind": [0, 1, 0]}}


BLOCKS = clevr(
    ("small green rubber sphere", -3, -2),
    ("large yellow metal cube", -2, 1),
    ("large purple rubber cylinder", 0, 2),
    ("small red metal cylinder", 1, -3),
    ("large blue metal sphere", 2, 0),
    ("large gray rubber cube", 3, -1),
)
NAMES = ["table", "cup", "coffee cup", "plate", "fork", "woman", "napkins", "orange"]
TRAITS = [["wood"], ["white"], ["dark brown"], ["white", "round"], [], ["smiling"], [], []]
EDGES = [(1, "on", 0), (2, "sitting on", 0), (3, "on top of", 0), (5, "holding", 4), (7, "on", 3)]
THINGS = [Entity(n, 1, dict.fromkeys(TRAITS[i], 1), (10 * i, 0, 10 * i + 9, 9)) for i, n in enumerate(NAMES)]
TABLE = Scene(tuple(THINGS), tuple(Relation(*edge) for edge in EDGES), 80, 10)


def answer(text, scene=BLOCKS):
    return semlens.whatif(scene, text)["answer"]


def lines(text):
    return [tuple(map(str.strip, line.split("=>"))) for line in text.strip().split("\n")]


TALK = """
Paint the small green ball with cyan color. Are there equal number of yellow cubes on left of purple object and cyan spheres? => yes
Add a brown rubber cube behind the blue sphere that inherits its size from the green object. How many things are either brown or small? => 3
John moves the small red cylinder on the large cube that is to the right of purple cylinder. What color is the object that is at the bottom of the small red cylinder? => gray
"""  # noqa: E501
ANSWERS = """
How many things are left the purple cylinder? => 2
What number of other objects are the same size as the red thing? => 1
There is a cube that is behind the blue ball; what is it made of? => metal
What shape is the thing that is both right of the purple thing and in front of the gray cube? => cylinder
How many objects are cubes that are left of the blue ball or red things? => 2
Is the size of the red cylinder the same as the green ball? => yes
Do the yellow cube and the gray cube have the same material? => no
Is there anything else that has the same color as the large ball? => no
Is the number of metal things greater than the number of cubes? => yes
Are there fewer small things than spheres? => no
How many things are neither metal nor small? => 2
How many things are not cubes? => 4
Is there a red cube or a blue sphere? => yes
Are all the cubes large? => yes
Are there at least three cylinders? => no
Is the leftmost thing red or green? => green
Is the red cylinder smaller than the gray cube? => yes
If you removed the cubes, how many things would be left? => 4
How many cubes would there be if all of the spheres became cubes? => 4
After removing the red cylinder, are there any small cylinders? => no
Remove all things except the cubes. How many things remain? => 2
Remove a cube. How many cubes are there? => 1
Remove the objects to the left of the purple cylinder, then add two tiny red balls. Count the spheres. => 3
Add a cylinder left of the green ball. How many cylinders are left of the yellow cube? => 1
Add a cube. Is it small or is it large? => yes
Move the gray cube to the left of the green ball. What shape is the leftmost thing? => cube
Move the green ball behind the purple cylinder and paint it red. How many red things are behind the yellow cube? => 1
Put the red cylinder on the gray cube and put the green ball on the red cylinder. How many things are above the gray cube? => 2
Put the red thing on the gray thing. Put the green thing on the red thing. Remove the red thing. What color is the thing on the gray thing? => green
Put the red thing on the gray thing. Move the gray thing left of the green thing. How many things are left of the green thing? => 2
Change the material of the green ball to metal. Would it be shiny? => yes
Make the red cylinder the same size as the gray cube. How big is it? => large
Shrink every cube. How many small things are there? => 4
Replace the gray cube with a small red ball. How many red things are right of the blue ball? => 1
There is another cube that is the same size as the blue ball and metal; what color is it? => yellow
Is the red thing the same material as the sphere behind the gray cube? => yes
Remove all yellow and purple things. How many things are there? => 4
How many cubes and spheres are left of the purple thing? => 2
Remove the two spheres. Paint the cubes red and the cylinders blue. How many things are blue? => 2
Swap the positions of the green ball and the gray cube. What color is the rightmost thing? => green
Keep only the metal things. Make the blue thing smaller. What shape is the largest thing? => cube
How many things are between the yellow thing and the blue thing? => 2
How many cubes are a different material from the red thing? => 1
If there were another cube, how many cubes would there be? => 3
REMOVE THE CUBES .  how many items are there ? => 4
"""  # noqa: E501
REFUSALS = """
Remove the cube. How many things are there? => 'the cube' is ambiguous: it matches the large yellow metal cube (#1) and
Remove the red cube. How many things are there? => 'the red cube' matches nothing
Add a cube. How many red things are there? => depends on the color of the new cube
Add a cube behind the red thing. How many things are left of the blue thing? => depends on where exactly
Remove a cube. Is there a yellow thing? => depends on which
Replace the gray cube with a red ball. How many rubber things are there? => depends on the material
Are there two metal things? => can be read in two ways
How many cubs are there? => Did you mean 'cubes'?
How many remove the cube? => Cannot parse
Remove the => ends too soon
Paint it red. => nothing before it
Change the color of the red thing to small. => gives no color
Put the red thing on the red thing. => by itself
Move the red thing left of the green thing and right of the gray thing. => No place
How many cubes are there? Remove the red thing. => put it last
Add a ball behind each cube. => for each thing
If the gray cube is metal, remove the spheres. => depend on a condition
If the cubes became spheres and the spheres became cylinders, how many spheres would there be? => two ways
Remove the cubes. How many cubes were there? => in the present
Remove some cubes. => Say how many
Remove the yellow cubes and balls. => hold of 'balls' too
Are both large things metal? => matches 4 things
? => empty
"""
ON_THE_TABLE = """
If the cups were removed, how many things would be on the table? => 1
How many things are on the table? => 3
Put the fork on the table. How many things are on the table? => 4
Move the plate to the left of the table. What is on the plate? => [{'id': 7, 'name': 'orange', 'attributes': []}]
Move the white cup onto the plate. How many things are on the table? => 2
Add two dogs under the table. How many animals are there? => 2
How many people are holding a fork? => 1
What color is the coffee cup? => dark brown
Paint the plate orange. How many things are orange? => 1
Is there a brown cup on the wooden table? => yes
What is the woman holding? => [{'id': 4, 'name': 'fork', 'attributes': []}]
Who is holding the fork? => [{'id': 5, 'name': 'woman', 'attributes': ['smiling']}]
Add a person and a bus. Is there a vehicle? => yes
Move the plate to the left of the table. Is the orange left of the table? => yes
Move the fork behind the woman. Is the fork in front of the woman? => no
Add a bat. How many animals are there? => whether the bat is an animal
Take the fork off the table. => matches nothing
Remove the cup. => is ambiguous
What color is the fork? => does not give the color
How many napkins are there? => as one group
Add a bowl. How many things are on the table? => depends on where exactly the bowl is put
How many flurbs are there? => Its things are: coffee cup, cup
"""


@pytest.mark.parametrize(("text", "expected"), lines(TALK + ANSWERS[1:]))
def test_answers(text, expected):
    assert str(answer(text)) == expected


@pytest.mark.parametrize(("text", "message"), lines(REFUSALS))
def test_what_would_be_a_guess_gets_a_message(text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        answer(text)


@pytest.mark.parametrize(("text", "expected"), lines(ON_THE_TABLE))
def test_a_scene_graph_brings_its_own_words(text, expected):
    try:
        assert str(answer(text, TABLE)) == expected
    except InputError as error:
        assert len(expected) > 11 and expected in str(error)


def test_a_stored_scene_may_be_stacked_and_use_synonyms():
    scene = clevr(("big grey shiny block", 0, 0), ("tiny red matte ball", 0.1, 0))
    scene["objects"][1]["3d_coords"][2] = 1.75
    assert answer("What color is the thing on the large gray metal cube?", [scene]) == "red"
    assert answer("Add a pink cone. Count the pink cones.", clevr(("small Pink rubber cone", 0, 0))) == 2


def test_a_source_without_attributes_or_relations_is_not_taken_to_deny_them(eyes):
    picture = toy_world.picture(["dog", "pizza"])
    assert answer("Add a cat. Remove the pizza right of the dog. How many animals are there?", picture) == 2
    for text, cause in (
        ("Is the dog brown?", "attributes"),
        ("What is on the pizza?", "which things"),
        ("Is there a lamp?", "look for"),
    ):
        with pytest.raises(InputError, match=cause):
            answer(text, picture)


@given(st.randoms(use_true_random=False))
def test_random_actions_and_questions_agree_with_plain_python(rng):
    def described():
        wanted = {kind: rng.choice(BLOCK_VALUES[kind]) for kind in KINDS if rng.random() < 0.35}
        words = " ".join([*wanted.values(), *["thing"] * ("shape" not in wanted)])
        return f"{words}s", lambda own: wanted.items() <= own.items()

    xs = rng.sample(range(-20, 20), rng.randint(0, 9))
    scene = clevr(*((" ".join(rng.choice(BLOCK_VALUES[kind]) for kind in KINDS), x, x * 7 % 41) for x in xs))
    things, text = [dict(own) for own in scene["objects"]], ""
    for _ in range(rng.randint(0, 3)):
        (words, fits), new = described(), {kind: rng.choice(BLOCK_VALUES[kind]) for kind in KINDS}
        kind, action = rng.choice(KINDS[:3]), rng.randrange(3)
        text += (f"Remove all {words}. ", f"Make the {words} {new[kind]}. ", f"Add two {' '.join(new.values())}s. ")[
            action
        ]
        changed = [own | {kind: new[kind]} if fits(own) else own for own in things]
        things = ([own for own in things if not fits(own)], changed, [*things, new, new])[action]
    (first, a), (second, b) = described(), described()
    assert answer(f"{text}How many things are either {first} or {second}?", scene) == sum(a(o) or b(o) for o in things)
    more = sum(map(a, things)) > sum(map(b, things))
    assert answer(f"{text}Are there more {first} than {second}?", scene) == ("yes" if more else "no")


@pytest.mark.parametrize(("side", "other"), list(product(("left of", "right of"), range(6))))
def test_an_open_place_gives_an_answer_just_where_every_place_agrees(side, other):
    colour, x = BLOCKS["objects"][other]["color"], BLOCKS["objects"][other]["3d_coords"][0]
    text = f"Add a brown thing {side} the purple thing. Is the brown thing left of the {colour} thing?"
    possible = {at + 0.5 < x for at in (range(-5, 0) if side == "left of" else range(5))}
    if len(possible) == 1:
        assert answer(text) == ("yes" if possible.pop() else "no")
    else:
        with pytest.raises(InputError, match="depends"):
            answer(text)


def test_garbled_texts_and_programs_are_answered_or_refused_and_never_crash():
    rng, results = random.Random(0), []
    texts = [text.split() for text, _ in lines(ANSWERS + ON_THE_TABLE[1:])]
    words = [*keywords(), *(word for text in texts for word in text)]
    steps = [step for text, _ in lines(TALK) for step in semlens.whatif(BLOCKS, text)["steps"]]
    for _ in range(500):
        text = list(rng.choice(texts))
        text[(at := rng.randrange(len(text))) : at + rng.randrange(2)] = rng.sample(words, rng.randrange(2))
        program = [{"type": "scene"}] + [
            rng.choice(steps) | {"inputs": rng.choices(range(n), k=rng.randrange(3))} for n in (1, 2)
        ]
        for own in (" ".join(text), program):
            try:
                results.append(answer(own, rng.choice((BLOCKS, TABLE))))
            except InputError:
                results.append(None)
    assert 30 < sum(own is not None for own in results) < 500


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Add 1000 cubes. How many things are red or not red?", "takes over"),
        ("Add 1000 cubes. How many things are left of a thing?", "takes over"),
        ("Add 1000 cubes. " * 2, "2,000 new things"),
        (f"How many things are {' or '.join(['red and small'] * 14)}?", "too many ways"),
        (f"[{'9' * 5000}]", "not valid JSON"),
    ],
    ids=["cases", "pairs", "things", "parses", "digits"],
)
def test_what_would_take_too_long_gets_a_message(monkeypatch, text, message):
    monkeypatch.setattr(answering, "MOST_SECONDS", 0.2)
    with pytest.raises(InputError, match=message):
        answer(text)


def test_clevr_programs_run_in_both_spellings_and_steps_are_programs():
    program = [
        {"function": "scene", "inputs": [], "value_inputs": []},
        {"type": "filter_shape", "inputs": [0], "side_inputs": ["cube"]},
        {"type": "transform_color", "inputs": [0, 1], "value_inputs": ["red"]},
        {"type": "filter_color", "inputs": [2], "value_inputs": ["red"]},
        {"type": "count", "inputs": [3]},
    ]
    assert answer(program) == answer(json.dumps(program)) == 3
    for text, expected in lines(TALK):
        assert str(answer(semlens.whatif(BLOCKS, text)["steps"])) == expected
    for node, message in (({"type": "_init__"}, "no known"), ({"type": "count", "inputs": [4]}, "wrong inputs")):
        with pytest.raises(InputError, match=message):
            answer([*program, node])


def test_the_command_prints_steps_and_draws_over_nothing_but_its_own_picture(command, tmp_path):
    (scene := tmp_path / "scene.json").write_text("\ufeff" + json.dumps(BLOCKS))
    drawing = tmp_path / "out.png"
    for text, _ in lines(TALK)[1:]:
        status, printed, _ = command("whatif", scene, text, "--draw", drawing)
    assert status == 0 and printed.startswith("gray\n") and "#5 large gray rubber cube" in printed
    assert Image.open(drawing).width > 1000
    semlens.whatif(TABLE, "Remove the plate and put a bowl on the table.", draw=tmp_path / "table.svg")
    assert "semlens whatif" in (tmp_path / "table.svg").read_text()
    Image.new("RGB", (4, 4)).save(drawing)
    assert "did not write it" in command("whatif", scene, "Count the cubes.", "--draw", drawing)[2]


def test_a_batch_keeps_a_line_for_every_item(command, tmp_path):
    named = [BLOCKS | {"image_filename": "a.png"}, clevr() | {"image_filename": "b.png"}]
    (tmp_path / "many.json").write_text(json.dumps({"scenes": named}))
    graph = {"width": 9, "height": 9, "objects": {"7": {"name": "cup", "x": 0, "y": 0, "w": 1, "h": 1}}}
    items = [
        {"scene": BLOCKS, "action": "Remove the red thing .", "question": "How many items are there ?"},
        {"scene": "many.json", "image": "b.jpg", "text": "Add a cube."},
        {"scene": "many.json", "text": "Count the cubes."},
        {"scene": graph, "text": "Count the cups."},
        {"text": "Remove the cube."},
        {"id": 7, "scene": BLOCKS, "actions": ["Remove the cubes", "Add a cube"], "text": "Count the cubes."},
    ]
    (tmp_path / "items.jsonl").write_text("\n".join(map(json.dumps, items)))
    status, printed, error = command("whatif", "--batch", tmp_path / "items.jsonl", "--json")
    results = list(map(json.loads, printed.splitlines()))
    cube = {"id": 0, "color": None, "size": None, "shape": "cube", "material": None}
    assert [own["answer"] for own in results] == [5, [cube], None, 1, None, 1] and results[5]["id"] == 7
    assert status == 2 and "line 3" in error and "has 2 scenes" in error
    assert results[4]["steps"][-1]["type"] == "remove" and "error" not in results[4]
