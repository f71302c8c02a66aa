from unittest import mock

import numpy as np
import pytest
from PIL import Image
from skimage import data

import semlens


@pytest.fixture(scope="session")
def seeded_keygen():
    def keygen(path, names):
        with mock.patch("secrets.token_bytes", np.random.default_rng(0).bytes):
            semlens.watermark_keygen(path, names)
        return path

    return keygen


@pytest.fixture(scope="session")
def registry(tmp_path_factory, seeded_keygen):
    return seeded_keygen(tmp_path_factory.mktemp("keys") / "keys.sqlite", ["ann", "bob", *map(str, range(998))])


@pytest.fixture(scope="session")
def photo():
    return Image.fromarray(np.asarray(data.astronaut())[:384])
