import json
import pickle
import shutil
import subprocess
import sys
from itertools import groupby

import numpy as np
import pytest
import toy_world
from torch.utils.data import DataLoader

import semlens
from semlens.augmentation import dataset
from semlens.augmentation.dataset import ProbeDataset
from semlens.core import InputError

pytestmark = pytest.mark.filterwarnings("ignore:This DataLoader will create")


def probes(coco, **options):
    return ProbeDataset(coco, probes="logic", questions_per_image=12, **options)


def asked(rows):
    return [(row["parent_image"], row["question"]) for row in rows]


def images(rows):
    return {row["parent_image"] for row in rows}


def are_right(rows):
    truths = [(toy_world.understand(r["question"], toy_world.seen(r["image"])), r["answer"] == "yes") for r in rows]
    return bool(truths) and all(truth == label for truth, label in truths)


def test_unshuffled_it_yields_the_rows_of_an_export_and_writes_nothing(coco, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    before = sorted(coco.parent.rglob("*"))
    rows = list(probes(coco, shuffle=False))
    assert (list(tmp_path.iterdir()), sorted(coco.parent.rglob("*"))) == ([], before)
    assert are_right(rows)
    semlens.augment(coco, "out", probes="logic", questions_per_image=12, progress=False)
    exported = list(map(json.loads, (tmp_path / "out" / "metadata.jsonl").read_bytes().splitlines()))
    assert [{name: row[name] for name in row if name != "image"} for row in rows] == exported


def test_the_seed_and_the_epoch_fix_the_rows_and_images_are_mixed(coco):
    data = probes(coco)
    first = asked(data)
    assert first == asked(data) == asked(probes(coco)) != asked(probes(coco, seed=1))
    assert len(list(groupby(image for image, _ in first))) > len(first) / 2
    data.set_epoch(1)
    assert len(set(asked(data)) - set(first)) > len(first) / 3
    assert are_right(data)


def test_splits_share_no_image_in_any_epoch(coco):
    train, test = (probes(coco, splits="train=0.5,test=0.5", split=split) for split in ("train", "test"))
    test.set_epoch(3)
    assert images(train) and images(test) and images(train).isdisjoint(images(test))


@pytest.mark.parametrize("kept", [0, 10**6])
def test_changing_one_rows_picture_leaves_the_others_alone(coco, kept, monkeypatch):
    monkeypatch.setattr(dataset, "_MIXED_PIXELS", kept)
    for row in probes(coco):
        assert are_right([row])
        row["image"].paste("black", (0, 0, 80, 40))


def test_transformed_rows_collate_by_default(coco):
    batch = next(iter(DataLoader(probes(coco, transform=np.array), batch_size=4)))
    assert (batch["image"].shape, batch["edit"]) == ((4, 40, 80, 3), [""] * 4)


def test_ranks_and_forked_workers_share_out_the_images(coco):
    loaders = [
        DataLoader(probes(coco, shard=(rank, 2)), batch_size=None, num_workers=2, multiprocessing_context="fork")
        for rank in (0, 1)
    ]
    one, other = map(list, loaders)
    assert images(one).isdisjoint(images(other))
    assert images(one + other) == images(probes(coco))
    assert len({row["id"] for row in one + other}) == len(one + other)


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_a_persistent_worker_follows_the_epoch_and_reads_pictures_inside_a_table(coco, start, tmp_path):
    semlens.augment(coco, tmp_path / "table", probes="logic", format="parquet", limit=4, progress=False)
    data = probes(tmp_path / "table")
    loader = DataLoader(data, batch_size=None, num_workers=1, persistent_workers=True, multiprocessing_context=start)
    epochs = []
    for epoch in (0, 1):
        data.set_epoch(epoch)
        epochs.append(asked(loader))
        assert epochs[-1] == asked(data)
    assert epochs[0] != epochs[1]


def test_the_rank_comes_from_torch_distributed_and_travels_to_a_spawned_worker(coco, monkeypatch):
    data = probes(coco)
    with monkeypatch.context() as patched:
        patched.setattr(dataset.distributed, "is_initialized", lambda: True)
        patched.setattr(dataset.distributed, "get_rank", lambda: 1)
        patched.setattr(dataset.distributed, "get_world_size", lambda: 3)
        here, sent = asked(data), pickle.dumps(data)
    assert here == asked(pickle.loads(sent)) == asked(probes(coco, shard=(1, 3))) != asked(data)


@pytest.mark.parametrize("length", [1, 301])
def test_with_a_length_every_rank_yields_as_many_even_one_with_no_image(coco, length):
    for rank in range(3):
        data = probes(coco, length=length, limit=2, shard=(rank, 3))
        rows = list(DataLoader(data, batch_size=None, num_workers=2 * (rank == 2)))
        assert len(rows) == len(data) == length
        assert are_right(rows)


def test_damaged_images_are_skipped_with_a_warning_and_cannot_make_an_endless_loop(coco, tmp_path):
    shutil.copytree(coco.parent, tmp_path / "copy")
    (tmp_path / "copy" / "images" / "000.png").write_bytes(b"broken")
    with pytest.warns(UserWarning, match="000.png is skipped"):
        assert images(probes(tmp_path / "copy" / coco.name, limit=2)) == {"001.png"}
        with pytest.raises(InputError, match="no probes"):
            list(probes(tmp_path / "copy" / coco.name, limit=1, length=5))


@pytest.mark.parametrize("options", [{"split": "test"}, {"length": 0}, {"shard": (2, 2)}])
def test_a_bad_option_is_refused_at_once(coco, options):
    with pytest.raises(InputError, match=next(iter(options))):
        probes(coco, **options)


def test_exports_load_neither_torch_nor_arrow():
    code = "import sys, semlens.augmentation.exports; sys.exit(bool({'torch', 'pyarrow'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
