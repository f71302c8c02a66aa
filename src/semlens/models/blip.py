"""BLIP-VQA as an answerer. A question is encoded against the image, and a decoder answers from that."""

import re
from collections.abc import Sequence
from functools import cached_property, partial
from string import ascii_uppercase
from typing import Any

import torch
import transformers
from PIL.Image import Image
from torch import Tensor, nn

from semlens.core import ModelError
from semlens.models import cpu_kernels, self_check
from semlens.models.checkpoint import Checkpoint, preprocess, quiet
from semlens.models.logits import LogitReader, likely_openings
from semlens.models.options import SHORT_REPLY_TOKENS, fill
from semlens.models.protocol import Answer, OpenQuestion

_NAMING_PROMPT = "What object is in the picture?"
# Questions are sorted by length, so small batches hold little padding.
BATCH = 16
# BLIP's tokenizer writes "10 : 30" and "men ' s".
_SPACED_MARK = re.compile(r" ([':/-]) |(?<=\d) ?(\.) (?=\d)")


class BlipAnswerer:
    def __init__(self, checkpoint: Checkpoint, may_tune: bool = True) -> None:
        if checkpoint.options.read == "generated":
            raise ModelError(f"{checkpoint.name} answers in one word. Leave out --read generated.")
        self.processor = checkpoint.load_processor()
        self.reader = LogitReader(self.processor.tokenizer)
        self.info = checkpoint.describe(self.processor, "{question}", "logits")
        self._load_weights(checkpoint)
        self.shared = tuned = False
        if checkpoint.options.sharing != "none":
            expected = self._check_logits()
            self.shared = True
            for layer in self.model.text_encoder.encoder.layer:
                layer.crossattention.self = SharedCrossAttention(layer.crossattention.self)
            for layer in self.model.text_decoder.bert.encoder.layer:
                layer.crossattention.self.register_forward_pre_hook(_mask_padding, with_kwargs=True)
            tuned = may_tune and cpu_kernels.can_tune(self.model)
            tune = partial(cpu_kernels.tune, self.model, self.model.text_decoder.get_output_embeddings())
            intact = not tuned or self_check.runs(tune)
            if not (intact and self_check.reproduces(self._check_logits, expected, self.model.dtype)):
                self.shared = tuned = False
                self._load_weights(checkpoint)
        way = "shared cross-attention" if self.shared else "one pass a question"
        self.engine = f"{way}{', tuned kernels' if tuned else ''} on {checkpoint.device}"

    def look(self, image: Image) -> BlipView:
        pixels = preprocess(self.processor.image_processor, image, self.info.image_size)["pixel_values"]
        return BlipView(self, pixels)

    def prompt(self, question: str | OpenQuestion) -> str:
        """For a yes/no question, or any other. Options are read out: "... red, green or blue?"."""
        if isinstance(question, str):
            return fill(self.info.prompt_template, question, self.info.system_prompt)
        text, options = question.text, question.options
        listed = f"{text} {', '.join(options[:-1])} or {options[-1]}?" if options else text
        return fill((not question.free and self.info.open_template) or "{question}", listed, self.info.system_prompt)

    def _load_weights(self, checkpoint: Checkpoint) -> None:
        self.model = checkpoint.load_weights(transformers.BlipForQuestionAnswering)
        self.reader.keep_precise(self.model.text_decoder.get_output_embeddings())

    def _check_logits(self) -> Tensor:
        return self.look(self_check.test_card()).logits(self_check.QUESTIONS)


def _mask_padding(_: nn.Module, args: Any, kwargs: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """transformers hands BLIP's cross-attention its mask under a name that it then ignores."""
    return args, {"encoder_attention_mask": kwargs.get("attention_mask"), **kwargs}


class SharedCrossAttention(nn.Module):
    """Cross-attention from a batch of questions to one image, whose keys and values are computed once."""

    def __init__(self, original: Any) -> None:
        super().__init__()
        self.query, self.key, self.value = original.query, original.key, original.value
        self._heads = original.num_attention_heads
        self._image: Tensor | None = None

    def forward(self, states: Tensor, *, encoder_hidden_states: Tensor, **_: Any) -> tuple[Tensor, None]:
        if encoder_hidden_states is not self._image:
            self._image = encoder_hidden_states
            self._keys, self._values = (
                self._split(self.key(self._image)),
                self._split(self.value(self._image)),
            )
        # Tokens attend to the image independently, so the batch can pass as one long question.
        queries = self._split(self.query(states))
        weights = (queries * queries.shape[-1] ** -0.5 @ self._keys.mT).softmax(-1)
        return (weights @ self._values).transpose(0, 1).reshape(states.shape), None

    def _split(self, states: Tensor) -> Tensor:
        return states.reshape(-1, self._heads, states.shape[-1] // self._heads).transpose(0, 1).contiguous()


class BlipView:
    def __init__(self, owner: BlipAnswerer, pixels: Tensor) -> None:
        self._owner, self._model = owner, owner.model
        self._pixels = pixels

    def ask(self, questions: Sequence[str]) -> list[Answer]:
        prompts = list(map(self._owner.prompt, questions))
        return self._owner.reader.answers(self.logits(prompts)) if prompts else []

    def reply(self, questions: Sequence[OpenQuestion]) -> list[str | None]:
        unlisted = [self._owner.prompt(question) for question in questions if not question.options]
        size, words = BATCH if self._owner.shared else 1, list[str]()
        with torch.inference_mode(), quiet():
            for start in range(0, len(unlisted), size):
                words += self._words(self._generated(*self._encoded(unlisted[start : start + size])))
            replies = iter(words)
            return [self._weighed_options(own)[0][0] if own.options else next(replies) for own in questions]

    def weigh(self, questions: Sequence[OpenQuestion]) -> list[list[tuple[str, float]]]:
        results = []
        with torch.inference_mode(), quiet():
            for question in questions:
                if question.options:
                    results.append(self._weighed_options(question))
                    continue
                start, states, mask = self._encoded([self._owner.prompt(question)])
                [likely] = likely_openings(self._decoded(start, states, mask)[:, -1])
                answers = torch.tensor([[int(start), token] for token in likely], device=start.device)
                tokens = self._generated(answers, states.repeat(len(likely), 1, 1), mask.repeat(len(likely), 1))
                results.append(list(zip(self._words(tokens), likely.values(), strict=True)))
        return results

    def suggest(self, names: Sequence[str], count: int) -> list[str]:
        return self._owner.reader.likeliest(self.logits([_NAMING_PROMPT])[0], names, count)

    def logits(self, prompts: Sequence[str]) -> Tensor:
        """The logits of the first token of each answer."""
        with torch.inference_mode(), quiet():
            if not self._owner.shared:
                return torch.cat([self._plain(prompt) for prompt in prompts])
            order = torch.tensor([len(prompt) for prompt in prompts]).argsort(stable=True)
            batches = [self._shared([prompts[i] for i in batch.tolist()]) for batch in torch.split(order, BATCH)]
            return torch.cat(batches)[order.argsort()]

    def _tokens(self, prompts: list[str]) -> dict[str, Tensor]:
        tokens = self._owner.processor.tokenizer(
            prompts, padding=True, truncation=True, return_token_type_ids=False, split_special_tokens=True,
            max_length=self._model.config.text_config.max_position_embeddings, return_tensors="pt",
        )  # fmt: skip
        return dict(tokens.to(self._model.device))

    def _plain(self, prompt: str) -> Tensor:
        output = self._model.generate(
            **self._tokens([prompt]),
            pixel_values=self._pixels.to(self._model.device, self._model.dtype),
            max_new_tokens=1,
            output_logits=True,
            return_dict_in_generate=True,
        )
        logits: Tensor = output.logits[0]
        return logits

    @cached_property
    def image(self) -> Tensor:
        states: Tensor = self._model.vision_model(self._pixels.to(self._model.device, self._model.dtype))[0]
        return states

    def _shared(self, prompts: list[str]) -> Tensor:
        return self._decoded(*self._encoded(prompts))[:, -1]

    def _encoded(self, prompts: list[str]) -> tuple[Tensor, Tensor, Tensor]:
        """The start of each answer, the questions' states, and their mask."""
        model, tokens = self._model, self._tokens(prompts)
        start = torch.full((len(prompts), 1), model.decoder_start_token_id, device=model.device)
        return start, model.text_encoder(**tokens, encoder_hidden_states=self.image)[0], tokens["attention_mask"]

    def _decoded(self, answers: Tensor, states: Tensor, mask: Tensor) -> Tensor:
        logits: Tensor = self._model.text_decoder(
            input_ids=answers, encoder_hidden_states=states, encoder_attention_mask=mask, use_cache=False
        ).logits
        return logits

    def _generated(self, answers: Tensor, states: Tensor, mask: Tensor) -> list[list[int]]:
        """The greedy answers. They are a word or two long, so a cache would save nothing."""
        stop = self._model.config.text_config.sep_token_id
        for _ in range(SHORT_REPLY_TOKENS + 1 - answers.shape[1]):
            if not (going := answers[:, -1] != stop).any():
                break
            following = torch.full_like(answers[:, 0], stop)
            following[going] = self._decoded(answers[going], states[going], mask[going])[:, -1].argmax(-1)
            answers = torch.cat([answers, following[:, None]], dim=1)
        tokens: list[list[int]] = answers[:, 1:].tolist()
        return tokens

    def _words(self, tokens: list[list[int]]) -> list[str]:
        words = self._owner.processor.tokenizer.batch_decode(tokens, skip_special_tokens=True)
        return [_SPACED_MARK.sub(r"\1\2", text) for text in words]

    def _weighed_options(self, question: OpenQuestion) -> list[tuple[str, float]]:
        """BLIP knows no letters, so each option is scored as the whole answer."""
        start, states, mask = self._encoded([self._owner.prompt(question)])
        options, count = self._tokens(list(question.options)), len(question.options)
        answers = torch.cat([start.expand(count, 1), options["input_ids"][:, 1:]], dim=1)
        logits = self._decoded(answers[:, :-1], states.repeat(count, 1, 1), mask.repeat(count, 1))
        steps = logits.float().log_softmax(-1).gather(-1, answers[:, 1:, None])[..., 0]
        shares = (steps * options["attention_mask"][:, 1:]).sum(-1).softmax(0).tolist()
        return sorted(zip(ascii_uppercase, shares, strict=False), key=lambda letter: -letter[1])
