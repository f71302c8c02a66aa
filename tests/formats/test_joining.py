import json

import pytest

from semlens.core import InputError
from semlens.formats import read_input
from semlens.formats.joining import joined

IMAGES = [{"id": 1, "file_name": "a.jpg", "width": 8, "height": 8}]
INSTANCES = {
    "images": IMAGES,
    "annotations": [{"image_id": 1, "category_id": 1}],
    "categories": [{"id": 1, "name": "cat"}],
}
CAPTIONS = {"images": IMAGES, "annotations": [{"image_id": 1, "caption": "A cat."}]}
CUBE = {"shape": "cube", "size": "large", "color": "red", "material": "metal", "pixel_coords": [240, 160, 10]}


def join(source, *files, **options):
    return joined(read_input(source), source, files, **options)


@pytest.mark.parametrize(
    ("files", "listed", "expected"),
    [
        (["1.jpg", "x/1.jpg"], ["1.jpg"], {"1.jpg": "1.jpg"}),
        (["x/1.jpg", "y/1.jpg", "x/2.jpg"], ["1.jpg", "2.jpg"], {"x/2.jpg": "2.jpg"}),
        (["1.jpg", "2.jpg"], ["train/1.jpg", "val/1.jpg", "train/2.jpg"], {"1.jpg": "val/1.jpg"}),
        (["1.jpg", "2.jpg"], ["../val/1.png", "2.png", "2.gif"], {"1.jpg": "../val/1.png"}),
        (["1.jpg", "1.png"], ["1.png"], {"1.png": "1.png"}),
        (
            ["train2017/000000000009.jpg", "000000000019.jpg"],
            ["val2014/COCO_val2014_000000000009.jpg"],
            {"train2017/000000000009.jpg": "val2014/COCO_val2014_000000000009.jpg"},
        ),
    ],
)
def test_labels_go_only_to_the_image_that_they_surely_name(write, tmp_path, files, listed, expected):
    for name in files:
        write(f"val/{name}")
    labels = write("elsewhere/labels.jsonl", [{"image": name, "caption": name} for name in listed])
    assert {s.name: s.captions[0] for s in join(tmp_path / "val", labels).samples if s.captions} == expected


def test_coco_companions_find_each_other(write):
    sources = write("instances_val.json", INSTANCES), write("captions_val.json.gz", CAPTIONS)
    for source in sources:
        (sample,) = join(source).samples
        assert (sample.scene.entities[0].name, sample.captions) == ("cat", ("A cat.",))
        assert join(source, companion=False) == read_input(source)
    assert join(*sources, write("more.csv", "image,caption\na.jpg,Tea.")).samples[0].captions == ("A cat.", "Tea.")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"images": [', "truncated"),
        ('{"image": "z.jpg", "caption": "Tea."}', "none of the input's images: it names 'z.jpg'"),
        ('{"image": "a.jpg", "question": "Why?"}', "holds questions"),
    ],
)
def test_an_unusable_file_is_fatal_only_if_it_was_named(write, content, message):
    source, other = write("instances.json", INSTANCES), write("captions.json", content)
    assert join(source).left_out == {"captions.json, which cannot be joined": 1}
    with pytest.raises(InputError, match=message):
        join(source, other)


@pytest.mark.parametrize("layout", ["official", "one", "list", "lines", "lines named json"])
def test_clevr_is_recognised_with_its_images_as_png_or_jpeg(write, layout):
    write("images/val/CLEVR_val_000000.jpg")
    write("images/val/CLEVR_val_000001.png")
    scenes = [{"image_filename": f"CLEVR_val_00000{n}.png", "objects": [CUBE]} for n in range(2)]
    content = {"official": {"info": {}, "scenes": scenes}, "one": scenes[0], "list": scenes}.get(layout)
    name = "scenes/CLEVR_val_scenes.json" + "l" * (layout == "lines")
    dataset = read_input(write(name, content or "\n".join(map(json.dumps, scenes))))
    assert (dataset.kind, len(dataset.samples)) == ("CLEVR", 1 if layout == "one" else 2)
    assert all(sample.exists() and sample.scene.entities[0].name == "cube" for sample in dataset.samples)
