"""A transformers checkpoint or a PEFT adapter, by name or folder: finding its exact revision, and loading it safely."""

import hashlib
import json
import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import transformers
from PIL.Image import Image

from semlens.core import ImageError, ModelError
from semlens.models.hardware import choose_device, choose_dtype, one_thread
from semlens.models.options import ModelOptions, shrunk
from semlens.models.protocol import ModelInfo

EXAMPLE = "HuggingFaceTB/SmolVLM-256M-Instruct"
# Processors hold several copies of their input, and shrink it far below this anyway.
_MAX_PIXELS = 32_000_000
ADAPTER_CONFIG, ADAPTER_WEIGHTS = "adapter_config.json", "adapter_model.safetensors"
# These merge into the base, and read no other file. X-LoRA, for one, loads whatever its config names.
_ADAPTER_KINDS = ("LORA", "ADALORA", "LOHA", "LOKR", "IA3", "OFT")
_PROCESSOR_FILES = ("processor_config.json", "preprocessor_config.json")
_DECIDING_FILES = (".safetensors", ".json", ".jinja", ".txt", ".model")


@contextmanager
def quiet() -> Iterator[None]:
    """Hold back transformers' progress bars and its advice to callers. Downloads still show theirs."""
    level = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()
    hook = transformers.logging.set_tqdm_hook(lambda bar, args, kwargs: bar(*args, **kwargs | {"disable": True}))
    try:
        yield
    finally:
        transformers.logging.set_tqdm_hook(hook)
        transformers.logging.set_verbosity(level)


class Checkpoint:
    """An adapter has a `base`, into whose weights it is merged unless `merge` is false."""

    def __init__(self, name: str, options: ModelOptions, merge: bool = True) -> None:
        self.name, self.options = name, options
        self.device = choose_device(options.device)
        self.dtype = choose_dtype(options.dtype, self.device)
        self._local = Path(name).is_dir()
        self._pinned = None if self._local else self._commit()
        self.revision = self._pinned or self._folder_digest()
        self._merge, self.base = merge, self._find_base()
        self.config: Any = self.base.config if self.base else self._load(transformers.AutoConfig)
        if self.base:
            self.revision += f"+{self.base.revision}"

    @property
    def is_blip(self) -> bool:
        return "BlipForQuestionAnswering" in (self.config.architectures or ())

    @property
    def origin(self) -> tuple[str, str | None]:
        """The name and revision under which the base model can be found from any folder."""
        if self.base:
            return self.base.origin
        return (str(Path(self.name).resolve()), None) if self._local else (self.name, self.revision)

    def load_processor(self) -> Any:
        if self.base and not any(map(self._file, _PROCESSOR_FILES)):
            return self.base.load_processor()
        processor = self._load(transformers.AutoProcessor)
        if not hasattr(processor, "image_processor") or not hasattr(processor, "tokenizer"):
            raise ModelError(
                f"{self.name} has no processor for images and text. "
                "Save the processor beside the weights with processor.save_pretrained(folder)."
            )
        return processor

    def load_image_processor(self) -> Any:
        return self._load(transformers.AutoImageProcessor)

    def load_tokenizer(self) -> Any:
        if self.base and not self._file("tokenizer_config.json"):
            return self.base.load_tokenizer()
        return self._load(transformers.AutoTokenizer)

    def load_weights(self, kind: Any) -> Any:
        if self.base:
            return self._adapted(self.base.load_weights(kind))
        # Left to its defaults, transformers reads pickled weights and fetches kernels from the Hub.
        model, report = self._load(
            kind,
            dtype=self.dtype,
            device_map=self.device,
            use_safetensors=True,
            use_kernels=False,
            attn_implementation=None,
            output_loading_info=True,
        )
        if missing := sorted(report["missing_keys"]):
            raise ModelError(
                f"{self.name} lacks {len(missing)} weights, such as {missing[0]}, so its answers would be "
                "random. Save or download the whole model again."
            )
        return model.eval().requires_grad_(False)

    def describe(self, processor: Any, default_template: str, read: str) -> ModelInfo:
        images = processor.image_processor
        settings = hashlib.sha256(images.to_json_string().encode()).hexdigest()[:8]
        return ModelInfo(
            name=Path(self.name).resolve().name if self._local else self.name,
            revision=self.revision,
            prompt_template=self.options.prompt_template or default_template,
            open_template=self.options.open_template,
            system_prompt=self.options.system_prompt,
            preprocessing=f"{type(images).__name__} {settings}",
            image_size=self.options.image_size,
            dtype=str(self.dtype).removeprefix("torch."),
            read=read,
            max_new_tokens=self.options.max_new_tokens if read == "generated" else None,
        )

    def _load(self, kind: Any, **settings: Any) -> Any:
        try:
            return kind.from_pretrained(self.name, revision=self._pinned, trust_remote_code=False, **settings)
        except Exception as error:  # A damaged or foreign checkpoint fails in many ways, in many libraries.
            raise ModelError(f"Cannot load {self.name}: {_first_sentence(error)}. {_advice(error)}") from error

    def _file(self, name: str) -> str | None:
        with suppress(OSError, ValueError):
            path: str | None = transformers.utils.cached_file(self.name, name, revision=self._pinned)
            return path
        return None

    def _find_base(self) -> Checkpoint | None:
        if self._file("config.json") or not (path := self._file(ADAPTER_CONFIG)):
            return None
        try:
            config = json.loads(Path(path).read_bytes())
            name, revision = config["base_model_name_or_path"].strip(), config.get("revision")
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            raise ModelError(f"{path} names no base model. Set its base_model_name_or_path.") from error
        if not isinstance(revision, str | None):
            raise ModelError(f"{path} has the revision {revision!r:.80}. Give a commit in quotes, or null.")
        if (kind := config.get("peft_type")) not in _ADAPTER_KINDS:
            raise ModelError(
                f"{self.name} is an adapter of the kind {kind}, and semlens loads {', '.join(_ADAPTER_KINDS)}. "
                "Load it yourself and pass --model file.py:function."
            )
        if not self._file(ADAPTER_WEIGHTS):
            raise ModelError(f"{self.name} has no {ADAPTER_WEIGHTS}, and semlens reads no pickled weights.")
        if (Path(name) / ADAPTER_CONFIG).is_file() and not (Path(name) / "config.json").is_file():
            raise ModelError(f"{path} names another adapter as its base. Set base_model_name_or_path to a model.")
        try:
            return Checkpoint(name, replace(self.options, revision=revision))
        except ModelError as error:
            raise ModelError(f"{self.name} is an adapter for {name}, which {ADAPTER_CONFIG} names. {error}") from error

    def _adapted(self, model: Any) -> Any:
        """`model` with the adapter merged in. Unmerged, PEFT's wrapper of it is kept as `adapter`."""
        from peft import PeftModel

        try:
            with warnings.catch_warnings():
                warnings.filterwarnings("error", "Found missing adapter keys")
                adapter = PeftModel.from_pretrained(model, self.name, revision=self._pinned)
            if self._merge:
                return adapter.merge_and_unload().eval().requires_grad_(False)
        except Exception as error:  # As in `_load`.
            raise ModelError(f"Cannot apply {self.name} to its base model: {_first_sentence(error)}.") from error
        self.adapter = adapter
        return model

    def _folder_digest(self) -> str:
        folder = Path(self.name)
        if not any((folder / name).is_file() for name in ("config.json", ADAPTER_CONFIG)):
            if (folder / "training" / "settings.json").is_file():
                raise ModelError(f"The training in {folder} has not finished. Run its command again to continue it.")
            raise ModelError(f"{folder} has no config.json. Give the folder that save_pretrained() wrote.")
        digest = hashlib.sha256()
        for path in sorted(folder.iterdir()):
            if path.suffix in _DECIDING_FILES and path.is_file():
                with path.open("rb") as file:
                    digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest()[:40]

    def _commit(self) -> str:
        find = partial(transformers.utils.cached_file, self.name, revision=self.options.revision)
        try:
            config = find("config.json", _raise_exceptions_for_missing_entries=False) or find(ADAPTER_CONFIG)
        except (OSError, ValueError) as error:
            raise ModelError(
                f"Cannot find the model {self.name!r}: it is not a folder here, and Hugging Face did not "
                f"provide it ({_first_sentence(error)}). Check the spelling and the network; a gated model needs "
                f"`hf auth login`. A name looks like {EXAMPLE}, and a function like model.py:answer."
            ) from error
        # The Hub's cache keeps each file under snapshots/<commit>/.
        return Path(config).parent.name


def preprocess(processor: Any, image: Image, size: int | None, **inputs: Any) -> Any:
    """Run a model's own processor, with the image's longest edge set by `size` if that is given."""
    if (pixels := image.width * image.height) > _MAX_PIXELS:
        image = image.reduce(math.ceil(math.sqrt(pixels / _MAX_PIXELS)))
    if size is not None:
        own_size = getattr(getattr(processor, "image_processor", processor), "size", None)
        if dict(own_size or {}).keys() == {"longest_edge"}:
            inputs["size"] = {"longest_edge": size}
        else:
            image = shrunk(image, size)
    # This runs beside inference. A second team of OpenMP threads would make both teams sleep at every barrier.
    try:
        with one_thread():
            return processor(images=[image], return_tensors="pt", **inputs)
    except (ValueError, RuntimeError) as error:
        raise ImageError(f"the model's processor refused it: {_first_sentence(error)}") from error


def _first_sentence(error: Exception) -> str:
    line = (str(error).strip() or type(error).__name__).splitlines()[0]
    return line.split(". ")[0].removesuffix(".")


def _advice(error: Exception) -> str:
    text = str(error).lower()
    if "torchvision" in text:
        return "It needs torchvision. Install it with: pip install 'semlens[vision]'"
    if "out of memory" in text:
        return "The model must fit on one device. Choose a smaller one, or another --device."
    if "trust_remote_code" in text:
        return "semlens runs no code from a checkpoint. Load it yourself and pass --model file.py:function."
    if "model.safetensors" in text:
        return "semlens reads no pickled weights. Save the model as safetensors with save_pretrained()."
    return "Check that transformers can load it, or wrap it in a function and pass --model file.py:function."
