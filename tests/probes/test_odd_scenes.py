"""Every generator on inputs that no careful labeller would write."""

from collections import Counter
from pathlib import Path

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from laid_out import photo
from PIL import Image

from semlens.core import Entity, Scene
from semlens.formats import Question, Sample
from semlens.models import load_model
from semlens.probes import KINDS, ProbeMaker, Tools

NAMES = ["dog", "bus", "zebra", "person", "cube", "DOG", "", "0", "no helmet", "{0}", "dog and cat", "left hand", "狗"]
# In shares of the picture.
BOXES = [(0.1, 0.3, 0.3, 0.6), (0.6, 0.1, 0.9, 0.4), (0.5, 0.5, 0.5, 0.5), (0.2, 0, 0.2, 1), (-1, -1, 2, 2),
         (2, 2, 3, 3), (0, 0, 1e300, 1e300), None]  # fmt: skip
CAPTIONS = [
    "",
    " ",
    "Two dogs on a bed.",
    "A red bus on a street.",
    "0 dogs",
    "²³ dogs",
    "A {0} on a {1}",
    "a dog " * 99,
]
QUESTIONS = [Question("?"), Question("Is the dog on the left?", ("yes",)), Question("What color is the bus?", ("",))]


def some(values, most):
    return st.lists(st.sampled_from(values), max_size=most).map(tuple)


@st.composite
def inputs(draw):
    size = draw(st.sampled_from([(200, 100), (200, 100), (1, 1), (2, 300), (16, 16)]))
    masks = [None, None, np.ones(size[::-1], bool), np.zeros(size[::-1], bool), np.ones(3, bool)]
    entities = []
    for name in draw(some(NAMES[:4] * 3 + NAMES, 4)):
        box = draw(st.sampled_from(BOXES[:2] * 3 + BOXES))
        box = box and tuple(share * side for share, side in zip(box, size * 2, strict=True))
        confidence, mask = draw(st.sampled_from([1, 1, 1, 0.2])), masks[draw(st.integers(0, len(masks) - 1))]
        entities.append(Entity(name, confidence, xyxy=box, mask=mask, depth=draw(st.sampled_from([None, -1, 2, 9]))))
    stated = draw(st.sampled_from([size, size, size, (None, None), (0, 0)]))
    scene = Scene(tuple(entities), (), *stated, draw(st.sampled_from([frozenset(NAMES), None])))
    sample = Sample("a.png", Path("a.png"), scene, draw(some(QUESTIONS, 1)), captions=draw(some(CAPTIONS, 3)))
    return sample, photo(picture=Image.new(draw(st.sampled_from(["RGB", "L", "1"])), size, "white"))


@given(inputs(), st.sampled_from([2, 5, 48]), st.booleans())
def test_labels_keep_their_own_rules_and_the_budget_holds(given_input, budget, asking):
    sample, shown = given_input
    view = load_model(lambda image, text: 0.9).look(shown.picture) if asking else None
    for kind in KINDS:
        probes = ProbeMaker([sample], 0, "clear", None, Tools()).make(0, shown, view, [kind], budget, Counter())
        asked = {(query.text, query.edit) for probe in probes for query in probe.queries}
        assert len(asked) <= budget + len(sample.questions)
        assert all(edit.render().size == shown.size for edit in {edit for _, edit in asked} if edit)
        for probe in probes:
            labels = [{"yes": True, "no": False}.get(query.label) for query in probe.queries]
            for rule, implied in zip(probe.constraint.rules, probe.constraint.implied(labels), strict=True):
                assert None in (implied, labels[rule.target]) or implied == labels[rule.target]
