from importlib.resources import files

import pytest
from toy_world import read_rows

import semlens


@pytest.mark.pretrained
def test_smolvlm_sees_the_cat_and_contradicts_itself(tmp_path):
    photo = files("skimage.data") / "chelsea.png"
    summary = semlens.audit(photo, "HuggingFaceTB/SmolVLM-256M-Instruct", tmp_path, image_size=512, device="cpu")
    assert summary["model"]["engine"].startswith("token tree")
    assert (summary["questions"], summary["answered"], summary["verdict"]["status"]) == (48, 1, "fail")
    assert {row["question"]: row["answer"] for row in read_rows(tmp_path)}["Is there a cat?"] == "yes"
