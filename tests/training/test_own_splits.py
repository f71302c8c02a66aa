import pytest

import semlens
from semlens.probes import Tools
from semlens.training.data import Reader, Source

READER = Reader(None, (), None, None, None, "clear", 0, Tools(), False)


@pytest.mark.parametrize("format", ["imagefolder", "parquet", "trl-sft"])
def test_an_exports_splits_are_kept(coco, tmp_path, format):
    semlens.augment(coco, tmp_path, probes="logic", format=format, splits="train=0.5,validation=0.25,test=0.25")
    parts, _ = READER.parts(Source(tmp_path, None, None, None, None), [])
    assert list(parts) == ["train", "validation", "test"]
    for name, part in parts.items():
        assert all(name in str(own.path.relative_to(tmp_path)) for own in part.images.samples)

    others, _ = READER.parts(Source(tmp_path, None, 0.5, None, None), [])
    assert {*others["train"].images.digests, *others["test"].images.digests} == set(parts["train"].images.digests)
