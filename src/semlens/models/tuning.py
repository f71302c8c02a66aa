"""Choosing the weights that training changes, and saving them as PEFT or transformers would."""

from pathlib import Path
from typing import Any

import peft
from torch import Tensor, nn

from semlens.core import InputError
from semlens.models import cpu_kernels, frozen_kernels
from semlens.models.checkpoint import quiet
from semlens.models.learning import Learner

# The share of the layers, from the top, that is trained unless a number is given.
_USUAL_SHARE = 0.6


class Tuning:
    """LoRA of `rank` on the upper `layers`, or with no rank all their weights. An adapter is trained further."""

    def __init__(self, learner: Learner, rank: int | None, layers: int | None) -> None:
        self._learner, model, stack = learner, learner.model, learner.layers()
        if layers is not None and layers > len(stack):
            raise InputError(f"--layers is {layers}, and {learner.info.name} has {len(stack)}. Give no more than that.")
        upper = stack[-(layers or round(_USUAL_SHARE * len(stack))) :]
        self._adapter: Any = learner.checkpoint.adapter if learner.checkpoint.base else None
        if rank is None:
            if self._adapter:
                self._adapter.merge_and_unload()
            self._adapter = None
            upper.requires_grad_(True)
        elif self._adapter:
            self._adapter.set_requires_grad(self._adapter.active_adapters)
        else:
            inside = {part for part in upper.modules() if isinstance(part, nn.Linear)}
            names = [name for name, part in model.named_modules() if part in inside and learner.is_adaptable(name)]
            self._adapter = peft.get_peft_model(
                model, peft.LoraConfig(r=rank, lora_alpha=2 * rank, target_modules=names)
            )
        self.weights: dict[str, Tensor] = {name: p for name, p in model.named_parameters() if p.requires_grad}
        for weight in self.weights.values():  # Small steps are lost in 16 bits.
            weight.data = weight.data.float()
        if cpu_kernels.can_tune(model):
            frozen_kernels.tune(learner.language())

    def save(self, folder: Path) -> None:
        """The model can no longer be trained after this."""
        learner, processor = self._learner, self._learner.processor
        if (size := learner.info.image_size) and dict(processor.image_processor.size).keys() == {"longest_edge"}:
            processor.image_processor.size = {"longest_edge": size}
        with quiet():
            processor.save_pretrained(folder)
            if self._adapter is None:
                learner.model.to(learner.checkpoint.dtype).save_pretrained(folder)
                return
            config = self._adapter.active_peft_config
            config.base_model_name_or_path, config.revision = learner.checkpoint.origin
            self._adapter.save_pretrained(folder, save_embedding_layers=False)
        (folder / "README.md").unlink(missing_ok=True)  # PEFT's blank model card.
