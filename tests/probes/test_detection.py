import io
from types import SimpleNamespace

import numpy as np
import pytest
import torch
import transformers
from PIL import Image

from semlens.core import ModelError
from semlens.formats import Photo
from semlens.formats.classes import class_names
from semlens.models import detector
from semlens.models.detector import Detection, Detections
from semlens.probes import Tools
from semlens.probes.detection import detected_scene, pack, unpack

COCO = {0: "N/A", 1: "person", 17: "cat", 18: "dog", 26: "hat", 74: "mouse", 85: "clock", 90: "toothbrush"}
LEFT, RIGHT = (-3, 0, 30, 40), (40, 0, 70, 40)


def photo(grey=False):
    pixels = np.random.default_rng(0).integers(0, 256, (48, 80) if grey else (48, 80, 3), np.uint8)
    Image.fromarray(pixels).save(buffer := io.BytesIO(), "PNG")
    return Photo(buffer.getvalue())


@pytest.fixture
def scene_of(monkeypatch):
    def scene(*found, softmax=True, grey=False):
        seen = Detections((80, 48), [Detection(*detection) for detection in found], softmax)
        fake = SimpleNamespace(classes=COCO, detect=lambda picture, least: seen)
        monkeypatch.setattr(detector, "load_detector", lambda name, device: fake)
        return detected_scene(photo(grey), Tools())

    return scene


def beliefs(scene):
    return [(entity.name, entity.confidence) for entity in scene.entities]


def test_only_classes_that_were_taught_are_searched():
    assert set(class_names(COCO).values()) == {"person", "cat", "dog", "computer mouse", "clock", "toothbrush"}
    panoptic = {57: "sofa", 79: "toothbrush", 100: "road", 131: "wall-other-merged", 132: "LABEL_132"}
    assert class_names(panoptic) == {57: "couch", 79: "toothbrush"}
    assert class_names({12: "mouse", 13: "guinea_pig"}) == {12: "mouse", 13: "guinea pig"}


def test_doubts_are_kept_and_second_guesses_are_not(scene_of):
    scene = scene_of(({18: 0.3, 17: 0.2}, LEFT), ({18: 0.99}, LEFT), ({18: 0.2}, RIGHT), ({1: 0.95}, RIGHT))
    assert beliefs(scene) == [("dog", 0.99), ("person", 0.89), ("cat", 0.2), ("dog", 0.2)]
    assert scene.upright and scene.entities[0].xyxy == (0, 0, 30, 40)
    assert unpack(pack(scene)) == scene


def test_a_picture_with_nothing_sure_proves_nothing(scene_of):
    assert scene_of(({18: 0.95}, LEFT)).entities == scene_of().entities == ()
    assert beliefs(scene_of(({18: 0.95}, LEFT), softmax=False)) == [("dog", 0.95)]


def test_in_a_grey_picture_only_striking_things_are_believed(scene_of):
    assert beliefs(scene_of(({85: 0.999}, LEFT), ({17: 0.99}, RIGHT), grey=True)) == [("clock", 0.89), ("cat", 0.99)]


def tiny(kind):
    """A random model whose last layer is sure of a valve, and its processor."""
    stages = ["stage1", "stage2", "stage3", "stage4"]
    backbone = transformers.ResNetConfig(embedding_size=8, hidden_sizes=[32] * 4, depths=[1] * 4, out_features=stages)
    common = {"backbone_config": backbone, "id2label": {0: "valve", 1: "pipe"}, "num_queries": 4}
    common |= {"encoder_layers": 1, "decoder_layers": 2}
    torch.manual_seed(0)
    if kind == "mask2former":
        sizes = {"feature_size": 32, "mask_feature_size": 32, "hidden_dim": 32, "dim_feedforward": 32}
        model = transformers.Mask2FormerForUniversalSegmentation(transformers.Mask2FormerConfig(**common, **sizes))
        head, processor = model.class_predictor, transformers.Mask2FormerImageProcessor
    elif kind == "conditional":
        config = transformers.ConditionalDetrConfig(**common, d_model=256, encoder_ffn_dim=32, decoder_ffn_dim=32)
        model = transformers.ConditionalDetrForObjectDetection(config)
        head, processor = model.class_labels_classifier, transformers.ConditionalDetrImageProcessor
    else:
        config = transformers.DetrConfig(**common, d_model=128, encoder_ffn_dim=32, decoder_ffn_dim=32)
        model = (transformers.DetrForSegmentation if kind == "panoptic" else transformers.DetrForObjectDetection)(
            config
        )
        head, processor = getattr(model, "detr", model).class_labels_classifier, transformers.DetrImageProcessor
    head.bias.data.fill_(-9)[0] = 9
    return model, processor(size={"shortest_edge": 64, "longest_edge": 128})


@pytest.mark.parametrize("kind", ["detr", "conditional", "panoptic", "mask2former"])
def test_a_checkpoint_gives_boxes_and_masks_that_survive_packing_on_any_number_of_threads(kind, tmp_path):
    for part in tiny(kind):
        part.save_pretrained(tmp_path)
    tools, threads = Tools(str(tmp_path), device="cpu"), torch.get_num_threads()
    scene = detected_scene(photo(), tools)
    torch.set_num_threads(threads + 2)
    try:
        assert pack(detected_scene(photo(), tools)) == pack(scene)
    finally:
        torch.set_num_threads(threads)
    assert (scene.width, scene.height, scene.searched) == (80, 48, {"valve", "pipe"})
    assert {entity.name for entity in scene.entities} == {"valve"}
    for entity, stored in zip(scene.entities, unpack(pack(scene)).entities, strict=True):
        assert stored == entity and (entity.mask is not None) == (kind in ("panoptic", "mask2former"))
        if entity.mask is not None:
            mask = np.asarray(stored.mask)
            assert mask.shape == (48, 80) and mask.sum() == entity.area
            assert Image.fromarray(mask).getbbox() == entity.xyxy


def test_a_model_that_detects_nothing_is_refused(tmp_path):
    transformers.ViTConfig().save_pretrained(tmp_path)
    with pytest.raises(ModelError, match="Give --detector an object detector"):
        detected_scene(photo(), Tools(str(tmp_path)))
