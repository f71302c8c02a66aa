import gzip
import json
import os

import pytest

from semlens.core import InputError, Relation
from semlens.formats import read_input, read_vocabulary
from semlens.formats.coco import read_coco


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def coco(**changes):
    return {
        "images": [{"id": 1, "file_name": "a.jpg", "width": 10, "height": 10}],
        "annotations": [{"image_id": 1, "category_id": 7, "bbox": [1, 2, 3, 4], "area": 0, "segmentation": [[1]]}],
        "categories": [{"id": 7, "name": "mouse", "supercategory": "electronic"}, {"id": 8, "name": "cat"}],
    } | changes


def read(folder, data, encoding="utf-8"):
    touch(folder, "images/a.jpg")
    (folder / "labels.json").write_text(data if isinstance(data, str) else json.dumps(data), encoding)
    return read_input(folder / "labels.json")


def test_a_folder_is_read_in_depth_whatever_the_names(tmp_path):
    touch(tmp_path, "b.JPG", "été/猫.webp", "notes.txt", "._b.JPG", ".thumbs/c.png", os.fsdecode(b"\xff.png"))
    (tmp_path / "été" / "loop").symlink_to(tmp_path)
    assert [sample.name for sample in read_input(tmp_path).samples] == ["\\xff.png", "b.JPG", "été/猫.webp"]


def test_an_empty_or_missing_folder_is_named(tmp_path):
    with pytest.raises(InputError, match="holds no images"):
        read_input(tmp_path)
    with pytest.raises(InputError, match="does not exist"):
        read_input(tmp_path / "nope")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_coco(tmp_path, encoding):
    (sample,) = read(tmp_path, coco(), encoding).samples
    (entity,) = sample.scene.entities
    assert sample.path == tmp_path / "images/a.jpg"
    assert (entity.name, entity.xyxy, sample.scene.coverage(entity)) == ("computer mouse", (1, 2, 4, 6), 0.12)
    assert sample.scene.searched == {"computer mouse"}


def test_coco_ids_may_be_text(tmp_path):
    data = coco(annotations=[{"image_id": "1", "category_id": "8", "bbox": ["1", 2, 3, 4]}])
    assert read(tmp_path, data).samples[0].scene.entities[0].name == "cat"


def test_lvis_vouches_only_for_its_negative_categories(tmp_path):
    image = {"id": 1, "coco_url": "http://host/val2017/a.jpg", "width": 9, "height": 9, "neg_category_ids": [8]}
    assert read(tmp_path, coco(images=[image])).samples[0].scene.searched == {"cat"}


def test_cocos_own_layout_is_found(tmp_path):
    touch(tmp_path, "val2017/a.jpg", "annotations/instances_val2017.json")
    (path := tmp_path / "annotations/instances_val2017.json").write_text(json.dumps(coco()))
    assert read_input(path).samples[0].path.is_file()
    with pytest.raises(InputError, match=r"None of the images .* 'a\.jpg'.*--images"):
        read_input(path, tmp_path)


def test_gqa(tmp_path):
    box = {"x": 1, "y": 1, "w": 2, "h": 3}
    objects = {
        "5": {"name": "cup", "attributes": ["red"], "relations": [{"name": "on", "object": "6"}], **box},
        "6": {"name": "table", **box},
    }
    scene = read(tmp_path, {"a": {"width": 10, "height": 10, "objects": objects}}).samples[0].scene
    assert (scene.entities[0].attributes, scene.entities[0].xyxy) == ({"red": 1.0}, (1, 1, 3, 4))
    assert (scene.relations, scene.searched) == ((Relation(0, "on", 1),), None)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ('{"images": [', "truncated"),
        ([1], "record 1 is not an object"),
        ({"questions": []}, "neither COCO's"),
        ({"images": [], "annotations": []}, "captions file"),
        (coco(annotations=[{"image_id": 1, "category_id": 3}]), r"category_id 3 .*annotations\[0\]"),
        (coco(annotations=[{"image_id": 1, "category_id": 7, "bbox": [1]}]), r"bbox .*annotations\[0\]"),
        (coco(annotations=[{"image_id": 2, "category_id": 7}]), "no annotation's image_id"),
        (coco(images=coco()["images"] * 2), "same id"),
        (coco(images=[{"id": 1, "file_name": "a.jpg"}]), r"`width`.*images\[0\]"),
        ({"a": {"width": 1, "height": 1, "objects": {"1": {"name": "x"}}}}, "`x`.* of image 'a'"),
    ],
)
def test_a_bad_annotation_file_is_named_with_the_place(tmp_path, data, message):
    with pytest.raises(InputError, match=f"labels.json.*{message}"):
        read(tmp_path, data)


@pytest.mark.parametrize(
    "text",
    [
        "valve\nsteel pipe\nrust",
        "\ufeffvalve\r\n\r\n steel pipe \r\nrust\r\n",
        "valve, steel pipe, rust",
        "valve;steel pipe;rust;",
        '# plant\n"valve",\n"steel pipe",\n,\nrust,',
        "Inspection 2024\n\nName\nvalve\nsteel pipe\nrust",
        "Parts list,,\n,,\nid;Class name;notes\n1;valve;\n2;steel pipe;long\n3;rust",
        "Things to find:\n- valve\n- steel pipe\n3. rust",
    ],
)
def test_a_vocabulary_file_as_people_save_it(tmp_path, text):
    (tmp_path / "words.txt").write_bytes(text.encode())
    assert read_vocabulary(str(tmp_path / "words.txt")) == ["valve", "steel pipe", "rust"]


def test_label_is_a_header_only_in_a_spreadsheet(tmp_path):
    for name, expected in (("a.txt", ["label", "cap"]), ("a.csv", ["cap"])):
        (tmp_path / name).write_text("label\ncap\n")
        assert read_vocabulary(tmp_path / name) == expected


def test_gzip_is_unpacked_up_to_the_limit(tmp_path):
    (path := tmp_path / "a.txt.gz").write_bytes(gzip.compress(b"valve\n"))
    assert read_vocabulary(path) == ["valve"]
    for data, message in (
        (gzip.compress(b"valve\n" * 10**6), "over the limit"),
        (path.read_bytes()[:-9], "Cannot read"),
    ):
        path.write_bytes(data)
        with pytest.raises(InputError, match=message):
            read_vocabulary(path)


def test_a_vocabulary_may_be_typed_or_listed():
    assert read_vocabulary("valve, rust") == read_vocabulary(["valve", " rust", ""]) == ["valve", "rust"]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("words.txt", "Cannot read"),
        (" , ", "0 names"),
        ("1,dog\n2,cat", "several columns"),
        ("Is it red?", "not the name"),
    ],
)
def test_a_bad_vocabulary_is_refused(source, message):
    with pytest.raises(InputError, match=message):
        read_vocabulary(source)


def test_lvis_vouches_for_the_classes_that_it_labelled_exhaustively():
    image = {"id": 1, "file_name": "a.jpg", "width": 9, "height": 9, "neg_category_ids": [0]}
    data = {
        "images": [image | {"not_exhaustive_category_ids": [2]}],
        "annotations": [{"image_id": 1, "category_id": own} for own in (1, 2)],
        "categories": [{"id": at, "name": name} for at, name in enumerate(["cat", "dog", "apple", "bus"])],
    }
    assert read_coco(json.dumps(data))["a.jpg"].searched == {"cat", "dog"}
