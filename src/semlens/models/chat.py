"""Any transformers image-text-to-text model as an answerer."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import torch
import transformers
from PIL.Image import Image
from torch import Tensor

from semlens.core import ImageError, ModelError
from semlens.models import cpu_kernels, self_check
from semlens.models.checkpoint import EXAMPLE, Checkpoint, quiet
from semlens.models.decoding import Decoder, PlainDecoder, PrefixDecoder, TreeDecoder, stop_tokens
from semlens.models.logits import LogitReader, likely_openings
from semlens.models.options import YES_NO_TEMPLATE, fill, open_prompt, reply_tokens
from semlens.models.prompting import Prompter
from semlens.models.protocol import Answer, OpenQuestion, Turn
from semlens.models.replies import is_thinking, read_reply

_NAMING_PROMPT = "Name one object in this image. Answer with a single word."
_DECODERS: dict[str, type[Decoder]] = {"tree": TreeDecoder, "prefix": PrefixDecoder, "none": PlainDecoder}
_ENGINES = {"tree": "token tree", "prefix": "prefix cache", "none": "one pass a question"}
# One tile for models that tile, so that the check at load is quick.
CHECK_SIZE = 336


class ChatAnswerer:
    def __init__(self, checkpoint: Checkpoint, may_tune: bool = True) -> None:
        if type(checkpoint.config) not in transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING:
            raise ModelError(
                f"{checkpoint.name} is a {checkpoint.config.model_type!r} model, which cannot answer questions "
                f"about images: it is text-only, or writes no text. Give a vision-language model such as {EXAMPLE}."
            )
        options, processor = checkpoint.options, checkpoint.load_processor()
        self._checkpoint = checkpoint
        self.prompter = Prompter(processor, options.system_prompt)
        self.reader = LogitReader(self.prompter.tokenizer)
        self._checks = [fill(options.prompt_template or YES_NO_TEMPLATE, q) for q in self_check.QUESTIONS]
        self._load_weights()
        record = self_check.Record(checkpoint, may_tune)
        with torch.inference_mode():
            if (found := record.read()) and found.sharing in _DECODERS:
                sharing, tuned, read = found
                if tuned:
                    cpu_kernels.tune(self.model, self.model.get_output_embeddings())
                self._decoder = _DECODERS[sharing]
            else:
                sharing, tuned = self._choose_path(self._expected, may_tune)
                self._decoder = _DECODERS[sharing]
                read = self._choose_reading(self._expected) if options.read == "auto" else options.read
                record.write(self_check.Verdict(sharing, tuned, read))
        self.info = checkpoint.describe(processor, YES_NO_TEMPLATE, read)
        self.engine = f"{_ENGINES[sharing]}{', tuned kernels' if tuned else ''} on {checkpoint.device}"

    def look(self, image: Image) -> ChatView:
        return ChatView(self, self._decoder(self.model, self.prompter, image, self.info.image_size))

    def prompt(self, question: str | OpenQuestion) -> str:
        """For a yes/no question, or any other."""
        if isinstance(question, str):
            return fill(self.info.prompt_template, self.prompter.as_text(question))
        return self.prompter.as_text(open_prompt(question, self.info.open_template))

    def words(self, tokens: list[int]) -> str:
        # Some chat templates open the thought themselves.
        opening = "<think>" if is_thinking(self.prompter.ending) else ""
        ended = tokens[-1] in stop_tokens(self.model, self.prompter)
        return opening + str(self.prompter.tokenizer.decode(tokens[: len(tokens) - ended]))

    def read_generated(self, tokens: list[int]) -> Answer:
        return read_reply(self.words(tokens))

    def _load_weights(self) -> None:
        self.model = self._checkpoint.load_weights(transformers.AutoModelForImageTextToText)
        if isinstance(head := self.model.get_output_embeddings(), torch.nn.Linear):
            self.reader.keep_precise(head)

    def _on_test_card(self, kind: type[Decoder]) -> Decoder:
        return kind(self.model, self.prompter, self_check.test_card(), CHECK_SIZE)

    def _check_logits(self, sharing: str) -> Tensor:
        return self._on_test_card(_DECODERS[sharing]).logits(self._checks)

    @cached_property
    def _expected(self) -> Tensor:
        try:
            return self._check_logits("none").float()
        except (ImageError, ValueError, TypeError) as error:
            raise ModelError(
                f"{self._checkpoint.name} failed on a test question: {error}. Check that it has a chat "
                "template, or wrap it in a function and pass --model file.py:function."
            ) from error

    def _choose_path(self, expected: Tensor, may_tune: bool) -> tuple[str, bool]:
        """The fastest way of sharing that passes the check, and whether it does so on the tuned kernels."""
        asked = self._checkpoint.options.sharing
        candidates = list(_DECODERS) if asked == "auto" else [asked]

        def passes(sharing: str) -> bool:
            return self_check.reproduces(partial(self._check_logits, sharing), expected, self.model.dtype)

        if may_tune and asked != "none" and cpu_kernels.can_tune(self.model):
            tuned = self_check.runs(partial(cpu_kernels.tune, self.model, self.model.get_output_embeddings()))
            if tuned and (sharing := next(filter(passes, candidates), None)):
                return sharing, True
            del self.model
            self._load_weights()
        if sharing := next((name for name in candidates if name == "none" or passes(name)), None):
            return sharing, False
        raise ModelError(f"--sharing {asked} is not exact for {self._checkpoint.name}. Use --sharing auto.")

    def _choose_reading(self, logits: Tensor) -> str:
        """Logits, unless the model thinks first, or reaches its answer only after other words."""
        openings = [self.prompter.tokenizer.decode([token]) for token in logits.argmax(-1).tolist()]
        if any(is_thinking(self.prompter.ending + opening) for opening in openings):
            return "generated"
        if any((answer.mass or 0) > 0.5 for answer in self.reader.answers(logits)):
            return "logits"
        replies = self._on_test_card(self._decoder).generate(self._checks, self._checkpoint.options.max_new_tokens)
        answers = map(self.read_generated, replies)
        texts = map(self.prompter.tokenizer.decode, replies)
        useful = any(answer.yes is not None for answer in answers) or any(map(is_thinking, texts))
        return "generated" if useful else "logits"


@dataclass(frozen=True)
class ChatView:
    owner: ChatAnswerer
    decoder: Decoder

    def ask(self, questions: Sequence[str]) -> list[Answer]:
        owner, info = self.owner, self.owner.info
        prompts = list(map(owner.prompt, questions))
        distinct = list(dict.fromkeys(prompts))
        if not distinct:
            return []
        with torch.inference_mode(), quiet():
            if info.max_new_tokens is None:
                answers = owner.reader.answers(self.decoder.logits(distinct))
            else:
                answers = list(map(owner.read_generated, self.decoder.generate(distinct, info.max_new_tokens)))
        by_prompt = dict(zip(distinct, answers, strict=True))
        return [by_prompt[prompt] for prompt in prompts]

    def reply(self, questions: Sequence[OpenQuestion]) -> list[str | None]:
        owner, info = self.owner, self.owner.info
        prompts = list(map(owner.prompt, questions))
        with torch.inference_mode(), quiet():
            return list(map(owner.words, self.decoder.generate(prompts, reply_tokens(questions, info))))

    def weigh(self, questions: Sequence[OpenQuestion]) -> list[list[tuple[str, float]]]:
        owner = self.owner
        if owner.info.read == "generated" or not isinstance(self.decoder, PrefixDecoder):
            return [[(text or "", 1.0)] for text in self.reply(questions)]
        prompts = list(map(owner.prompt, questions))
        with torch.inference_mode(), quiet():
            openings = likely_openings(self.decoder.logits(prompts))
            turns = [Turn(prompt, (token,)) for prompt, own in zip(prompts, openings, strict=True) for token in own]
            words = map(owner.words, self.decoder.finish(turns, reply_tokens(questions, owner.info)))
            return [[(next(words), share) for share in own.values()] for own in openings]

    def suggest(self, names: Sequence[str], count: int) -> list[str] | None:
        if self.owner.info.read == "generated":
            return None
        with torch.inference_mode(), quiet():
            return self.owner.reader.likeliest(self.decoder.logits([_NAMING_PROMPT])[0], names, count)
