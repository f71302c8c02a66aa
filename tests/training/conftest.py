import random

import pytest
import tiny_models as tiny
import torch
import toy_world

from semlens.models import ModelOptions, Turn
from semlens.models.learning import load_learner
from semlens.models.tuning import Tuning

NAMES = ["dog", "cat", "umbrella"]


@pytest.fixture(scope="session")
def untaught(tmp_path_factory):
    return tiny.save(tiny.idefics, tmp_path_factory.mktemp("untaught"))


@pytest.fixture(scope="session")
def world(tmp_path_factory):
    """A COCO file of 24 pictures, each with one or two of three things."""
    return toy_world.write_coco(tmp_path_factory.mktemp("world"), 24, NAMES, most=2)


@pytest.fixture(scope="session")
def seeing(untaught, tmp_path_factory):
    """A model that answers "Is there a dog?" rightly, and has met no other question."""
    learner = load_learner(untaught, ModelOptions(dtype="float32", read="logits", image_size=32), training=True)
    tuning, rng = Tuning(learner, None, 2), random.Random(0)
    adam = torch.optim.Adam(tuning.weights.values(), 3e-3)
    turns = [Turn(learner.prompt(f"Is there {name}?")) for name in ("a dog", "a cat", "an umbrella")]
    shown = [rng.sample(NAMES, rng.randint(1, 2)) for _ in range(24)]
    features = [learner.encode(toy_world.picture(things, shade)) for shade, things in enumerate(shown)]
    for step in range(80):
        adam.zero_grad()
        for index in rng.sample(range(24), 3):
            yes, no = learner.reader.sides(learner.recall(features[index]).follow(turns).log_softmax(-1))
            (-torch.where(torch.tensor([name in shown[index] for name in NAMES]), yes, no).mean()).backward()
        adam.param_groups[0]["lr"] = 3e-3 * (1 - step / 80)
        adam.step()
    tuning.save(folder := tmp_path_factory.mktemp("seeing"))
    return folder
