"""Tiny random checkpoints of real architectures, built without any download."""

import itertools

import tokenizers
import torch
import transformers as t

WORDS = "Is it true that there is a no dog cat red square and or Answer yes no Yes No USER ASSISTANT hmm Well"
TEMPLATE = (
    "{% for m in messages %}{{ m.role | upper }}: {% for part in m.content %}"
    "{% if part.type == 'image' %}IMAGE\n{% else %}{{ part.text }}{% endif %}{% endfor %}\n{% endfor %}ASSISTANT:"
)
TEXT = {
    "hidden_size": 64, "intermediate_size": 96, "num_hidden_layers": 2, "num_attention_heads": 4,
    "num_key_value_heads": 2, "initializer_range": 0.2, "pad_token_id": 0, "bos_token_id": 1, "eos_token_id": 2,
}  # fmt: skip
VISION = {
    "hidden_size": 32, "intermediate_size": 48, "num_hidden_layers": 2, "num_attention_heads": 2, "image_size": 32,
    "patch_size": 8,
}  # fmt: skip


def tokenizer(*extra, **named):
    bpe = tokenizers.ByteLevelBPETokenizer()
    words = WORDS.split()
    controls = ["<pad>", "<bos>", "<eos>", "<think>", "</think>", *extra, *named.values()]
    bpe.train_from_iterator([" " + WORDS, *words] * 3, vocab_size=600, special_tokens=controls, show_progress=False)
    return t.PreTrainedTokenizerFast(
        tokenizer_object=tokenizers.Tokenizer.from_str(bpe.to_str()),
        pad_token="<pad>", bos_token="<bos>", eos_token="<eos>", extra_special_tokens=named,
    )  # fmt: skip


def llama():
    words = tokenizer()
    return t.LlamaForCausalLM(t.LlamaConfig(**TEXT, vocab_size=len(words))), words


def llava(template=TEMPLATE, **text):
    words = tokenizer(image_token="<image>")
    images = t.CLIPImageProcessor(size={"shortest_edge": 32}, crop_size=32)
    processor = t.LlavaProcessor(
        images, words, patch_size=8, vision_feature_select_strategy="default", num_additional_image_tokens=1,
        chat_template=template.replace("IMAGE", "<image>"),
    )  # fmt: skip
    config = t.LlavaConfig(
        vision_config=t.CLIPVisionConfig(**VISION),
        text_config=t.LlamaConfig(**TEXT | text, vocab_size=len(words)),
        image_token_index=words.image_token_id,
    )
    return t.LlavaForConditionalGeneration(config), processor


def qwen():
    words = tokenizer("<|vision_start|>", "<|vision_end|>", image_token="<|image_pad|>", video_token="<|video_pad|>")
    images = t.Qwen2VLImageProcessor(size={"shortest_edge": 56 * 56, "longest_edge": 168 * 168})
    template = TEMPLATE.replace("IMAGE", "<|vision_start|><|image_pad|><|vision_end|>")
    processor = t.Qwen2VLProcessor(images, words, t.Qwen2VLVideoProcessor(), chat_template=template)
    rope = {"rope_type": "default", "rope_theta": 100.0, "mrope_section": [2, 3, 3]}
    config = t.Qwen2VLConfig(
        text_config={**TEXT, "vocab_size": len(words), "rope_parameters": rope},
        vision_config={"depth": 2, "embed_dim": 32, "hidden_size": 64, "num_heads": 2},
        image_token_id=words.image_token_id,
        video_token_id=words.video_token_id,
        vision_start_token_id=words.convert_tokens_to_ids("<|vision_start|>"),
        vision_end_token_id=words.convert_tokens_to_ids("<|vision_end|>"),
    )
    return t.Qwen2VLForConditionalGeneration(config), processor


def idefics():
    words = tokenizer("<fake_token_around_image>", "<image>", "<end_of_utterance>", "<global-img>")
    images = t.Idefics3ImageProcessor(size={"longest_edge": 64}, max_image_size={"longest_edge": 32})
    processor = t.Idefics3Processor(images, words, image_seq_len=4, chat_template=TEMPLATE.replace("IMAGE", "<image>"))
    config = t.Idefics3Config(
        vision_config=VISION,
        text_config={**TEXT, "model_type": "llama", "vocab_size": len(words)},
        image_token_id=processor.image_token_id,
        scale_factor=2,
        pad_token_id=0,
    )
    return t.Idefics3ForConditionalGeneration(config), processor


def gemma():
    """Its sliding window is longer than the questions of the check at load."""
    words = tokenizer(boi_token="<start_of_image>", eoi_token="<end_of_image>", image_token="<image_soft_token>")
    images = t.Gemma3ImageProcessor(size={"height": 32, "width": 32})
    template = TEMPLATE.replace("IMAGE", "<start_of_image>")
    processor = t.Gemma3Processor(images, words, chat_template=template, image_seq_length=4)
    layers = {"head_dim": 16, "sliding_window": 128, "layer_types": ["sliding_attention", "full_attention"]}
    config = t.Gemma3Config(
        text_config={**TEXT, **layers, "vocab_size": len(words)},
        vision_config=VISION,
        mm_tokens_per_image=4,
        boi_token_index=words.boi_token_id,
        eoi_token_index=words.eoi_token_id,
        image_token_index=words.image_token_id,
    )
    model = t.Gemma3ForConditionalGeneration(config)
    torch.nn.init.normal_(model.model.multi_modal_projector.mm_input_projection_weight)
    return model, processor


def paligemma():
    """Its image tokens attend to the question, so nothing can be shared."""
    words = tokenizer(image_token="<image>")
    images = t.SiglipImageProcessor(size={"height": 32, "width": 32})
    images.image_seq_length = 16
    processor = t.PaliGemmaProcessor(images, words)
    config = t.PaliGemmaConfig(
        vision_config={**VISION, "model_type": "siglip_vision_model", "vision_use_head": False},
        text_config={**TEXT, "model_type": "gemma", "head_dim": 16, "vocab_size": len(words)},
        image_token_index=words.image_token_id,
        projection_dim=64,
        hidden_size=64,
    )
    return t.PaliGemmaForConditionalGeneration(config), processor


def blip():
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "?", ",", *sorted(set(WORDS.lower().split()))]
    words = t.BertTokenizer(vocab={piece: index for index, piece in enumerate(pieces)})
    processor = t.BlipProcessor(t.BlipImageProcessor(size={"height": 32, "width": 32}), words)
    text = {**TEXT, "vocab_size": len(words), "sep_token_id": 3}
    config = t.BlipConfig(
        text_config=text, vision_config={**VISION, "hidden_size": 64, "initializer_range": 0.2}, initializer_range=0.2
    )
    return t.BlipForQuestionAnswering(config), processor


def scripted(*tokens, template=TEMPLATE):
    """A LLaVA that says `tokens` whatever it is asked: each token's embedding points at the next one."""
    model, processor = llava(template)
    words = processor.tokenizer
    chain = [words.encode(template.rpartition("%}")[2])[-1], *(words.encode(token)[0] for token in tokens), 2]
    with torch.no_grad():
        for layer in model.model.language_model.layers:
            layer.self_attn.o_proj.weight.zero_()
            layer.mlp.down_proj.weight.zero_()
        model.lm_head.weight.zero_()
        for axis, (token, following) in enumerate(itertools.pairwise(chain)):
            model.get_input_embeddings().weight[token] = torch.eye(64)[axis]
            model.lm_head.weight[following, axis] = 3
    return model, processor


def save(build, folder, *args, **kwargs):
    torch.manual_seed(0)
    for part in build(*args, **kwargs):
        part.save_pretrained(folder)
    return folder
