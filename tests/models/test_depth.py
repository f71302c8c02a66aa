"""Tiny random checkpoints of each depth architecture."""

import numpy as np
import pytest
import torch
import transformers as tf
from PIL import Image

from semlens.core import ModelError
from semlens.models.depth import load_depth_model

VIT = {"hidden_size": 8, "num_hidden_layers": 4, "num_attention_heads": 2, "intermediate_size": 8}
TAPS = {"out_indices": [1, 2, 3, 4], "reshape_hidden_states": False}
NECK = {"neck_hidden_sizes": [4, 4, 8, 8], "fusion_hidden_size": 8}
SMALL = {"size": {"height": 32, "width": 32}}


def dino(**more):
    return tf.Dinov2Config(
        hidden_size=8, num_hidden_layers=4, num_attention_heads=2, image_size=32, patch_size=8, **more
    )


def anything(kind):
    config = tf.DepthAnythingConfig(
        backbone_config=dino(**TAPS), patch_size=8, reassemble_hidden_size=8, depth_estimation_type=kind, **NECK
    )
    return config, tf.DPTImageProcessor(**SMALL)


def zoe():
    config = tf.ZoeDepthConfig(
        backbone_config=dino(**TAPS), bottleneck_features=8, num_relative_features=8, bin_embedding_dim=8, **NECK
    )
    return config, tf.ZoeDepthImageProcessor(**SMALL)


def pro():
    config = tf.DepthProConfig(
        image_model_config=dino(), patch_model_config=dino(), patch_size=32, fusion_hidden_size=8,
        intermediate_hook_ids=[1], intermediate_feature_dims=[8], scaled_images_ratios=[0.5, 1.0],
        scaled_images_overlap_ratios=[0.0, 0.25], scaled_images_feature_dims=[8, 8], merge_padding_value=0,
        fov_model_config=dino(),
    )  # fmt: skip
    return config, tf.DepthProImageProcessor(size={"height": 64, "width": 64})


def glpn():
    config = tf.GLPNConfig(hidden_sizes=[8] * 4, depths=[1] * 4, num_attention_heads=[1] * 4, decoder_hidden_size=8)
    return config, tf.GLPNImageProcessor()


def dpt(**backbone):
    return tf.DPTConfig(**backbone, **NECK), tf.DPTImageProcessor(**SMALL)


FAMILIES = {
    "Depth Anything": (lambda: anything("relative"), True),
    "metric Depth Anything": (lambda: anything("metric"), False),
    "DPT": (lambda: dpt(**VIT, image_size=32, patch_size=8, backbone_out_indices=[0, 1, 2, 3]), True),
    "DPT on DINOv2": (lambda: dpt(backbone_config=dino(**TAPS)), False),
    "ZoeDepth": (zoe, False),
    "Depth Pro": (pro, False),
    "GLPN": (glpn, False),
}


@pytest.mark.parametrize("family", FAMILIES)
def test_each_family_gives_a_map_of_the_picture_and_says_which_way_it_runs(tmp_path, family):
    build, inverse = FAMILIES[family]
    config, processor = build()
    torch.manual_seed(0)
    tf.AutoModelForDepthEstimation.from_config(config).save_pretrained(tmp_path)
    processor.save_pretrained(tmp_path)
    model = load_depth_model(str(tmp_path), "cpu")
    depths = model.estimate(Image.new("RGB", (70, 40), "red"))
    assert (depths.shape, model.inverse) == ((40, 70), inverse)
    assert np.isfinite(depths).all()
    assert load_depth_model(str(tmp_path), "cpu") is model


@pytest.mark.parametrize("config", [tf.ViTConfig, tf.PromptDepthAnythingConfig])
def test_a_model_of_unknown_convention_is_refused(tmp_path, config):
    config().save_pretrained(tmp_path)
    with pytest.raises(ModelError, match="not a depth model whose values"):
        load_depth_model(str(tmp_path), "cpu")
