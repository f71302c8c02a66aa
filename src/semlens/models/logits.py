"""Reading answers from next-token logits, with the tokens derived from each model's own tokenizer."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import torch
from torch import Tensor, nn

from semlens.models.options import MIN_MASS
from semlens.models.protocol import Answer

_OPENINGS, _NEAR = 5, 0.1


def likely_openings(logits: Tensor) -> list[dict[int, float]]:
    """For each row, its likeliest token and the few that come near it, with their probabilities."""
    best = logits.float().softmax(-1).topk(_OPENINGS)
    return [
        {token: share for token, share in zip(tokens, shares, strict=True) if share >= shares[0] * _NEAR}
        for tokens, shares in zip(best.indices.tolist(), best.values.tolist(), strict=True)
    ]


class LogitReader:
    def __init__(self, tokenizer: Any) -> None:
        self._tokenizer = tokenizer
        self.yes, self.no = self._spellings("yes"), self._spellings("no")
        self._openings = lru_cache(maxsize=4)(self._opening_tokens)

    def answers(self, logits: Tensor) -> list[Answer]:
        """One answer for each row of `logits`."""
        logits = logits.float()
        yes, no = self.sides(logits)
        masses = (torch.logaddexp(yes, no) - logits.logsumexp(-1)).exp().nan_to_num(0).clamp(max=1).tolist()
        probabilities = torch.sigmoid(yes - no).tolist()
        return [
            Answer(probability, mass)
            if mass >= MIN_MASS and math.isfinite(probability)
            else Answer(None, mass, self._tokenizer.decode([int(row.argmax())]))
            for probability, mass, row in zip(probabilities, masses, logits, strict=True)
        ]

    def sides(self, logits: Tensor) -> tuple[Tensor, Tensor]:
        """The logit of yes and that of no, each summed over its spellings."""
        return logits[:, self.yes].logsumexp(-1), logits[:, self.no].logsumexp(-1)

    def likeliest(self, logits: Tensor, names: Sequence[str], count: int) -> list[str]:
        """The `count` names whose first tokens are the likeliest to come next."""
        tokens = self._openings(tuple(names)).to(logits.device)
        order = logits[tokens].amax(-1).argsort(descending=True, stable=True)
        return [names[index] for index in order[:count].tolist()]

    def keep_precise(self, head: nn.Linear) -> None:
        """Compute the yes and no logits in float32. Near 20, bfloat16 can only tell steps of 0.125 apart."""
        tokens = self.yes + self.no
        weight = head.weight[tokens].float()
        bias = None if head.bias is None else head.bias[tokens].float()

        def recompute(_: nn.Module, inputs: tuple[Tensor, ...], logits: Tensor) -> Tensor:
            logits = logits.float()
            with torch.autocast(logits.device.type, enabled=False):
                logits[..., tokens] = nn.functional.linear(inputs[0].float(), weight, bias)
            return logits

        head.register_forward_hook(recompute)

    def _spellings(self, word: str) -> list[int]:
        """Every single token that reads as `word`, in any case, with or without a leading space."""
        return sorted(
            token
            for piece, token in self._tokenizer.get_vocab().items()
            if len(piece) <= len(word) + 1
            and piece.lower().endswith(word)
            and self._tokenizer.decode([token]).strip().lower() == word
        )

    def _opening_tokens(self, names: tuple[str, ...]) -> Tensor:
        texts = [space + form for name in names for form in (name, name.capitalize()) for space in ("", " ")]
        encoded = self._tokenizer(texts, add_special_tokens=False)["input_ids"]
        unknown = self._tokenizer.unk_token_id or 0
        spelled = [[token for token in tokens if self._tokenizer.decode([token]).strip()] for tokens in encoded]
        # Of a name's spellings, those cut into the fewest tokens begin with the most telling one.
        openings = []
        for start in range(0, len(spelled), 4):
            forms = [form or [unknown] for form in spelled[start : start + 4]]
            best = min(forms, key=len)
            openings.append([form[0] if len(form) == len(best) else best[0] for form in forms])
        return torch.tensor(openings)
