"""The paper's network: a GRU over frames, a caption decoder, and a commonsense decoder that reads both.

One commonsense decoder serves all three kinds, and its first token says which is wanted.
"""

import re
from collections.abc import Sequence
from pathlib import Path

import msgspec
import safetensors.torch
import torch
from torch import Tensor, nn

from semlens.core import ModelError
from semlens.reasoning.commonsense.events import NONE

FORMAT = 1
LIMITS = {"caption": 28, "intention": 21, "effect": 26, "attribute": 8}
SPECIAL = ("<pad>", "<end>", "<unknown>", *(f"<{kind}>" for kind in LIMITS))
PAD, END, UNKNOWN = range(3)


class Config(msgspec.Struct, frozen=True):
    """`kinds` are those that it was taught. `encoder` made the features, and is None if they came as arrays."""

    words: tuple[str, ...]
    kinds: tuple[str, ...]
    features: int
    encoder: str | None
    encoder_revision: str | None
    frames: int
    width: int
    layers: int
    v2c_format: int = FORMAT


def words_of(text: str) -> list[str]:
    return re.findall(r"\w+(?:['-]\w+)*", text.lower())


class Network(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.config, width = config, config.width
        self._ids = {word: index for index, word in enumerate((*SPECIAL, *config.words))}
        self.project = nn.Sequential(nn.Linear(config.features, width), nn.Dropout(0.1))
        self.register_buffer("mean", torch.zeros(config.features))
        self.register_buffer("spread", torch.ones(()))
        self.encoder = nn.GRU(width, width, batch_first=True)
        self.embed, self.places = nn.Embedding(len(self._ids), width), nn.Embedding(max(LIMITS.values()) + 1, width)
        for table in (self.embed, self.places):
            nn.init.normal_(table.weight, std=width**-0.5)
        self.captioner, self.reasoner = self._decoder(), self._decoder()

    def _decoder(self) -> nn.TransformerDecoder:
        width = self.config.width
        layer = nn.TransformerDecoderLayer(width, max(width // 64, 1), 2 * width, batch_first=True, norm_first=True)
        decoder = nn.TransformerDecoder(layer, self.config.layers, nn.LayerNorm(width))
        # Its layers start as copies of one.
        for weight in (own for own in decoder.parameters() if own.ndim > 1):
            nn.init.xavier_uniform_(weight, 0.5)
        return decoder

    def tokens(self, texts: Sequence[tuple[str, str]]) -> Tensor:
        """A padded row for each kind and text."""
        rows = [
            [
                self._ids[f"<{kind}>"],
                *(self._ids.get(word, UNKNOWN) for word in words_of(text)[: LIMITS[kind] - 1]),
                END,
            ]
            for kind, text in texts
        ]
        padded = nn.utils.rnn.pad_sequence(list(map(torch.tensor, rows)), batch_first=True)
        return padded.to(self.embed.weight.device)

    def watch(self, features: Tensor) -> Tensor:
        projected = self.project((features.to(self.embed.weight) - self.get_buffer("mean")) / self.get_buffer("spread"))
        states: Tensor = self.encoder(projected)[0] + projected
        return states

    def decode(self, decoder: nn.Module, tokens: Tensor, memory: Tensor, hidden: Tensor | None = None) -> Tensor:
        length = tokens.shape[1]
        causal = torch.ones(length, length, dtype=torch.bool, device=tokens.device).triu(1)
        inputs = (self.embed(tokens) + self.places.weight[:length]) * self.config.width**0.5
        states: Tensor = decoder(inputs, memory, causal, memory_key_padding_mask=hidden, tgt_is_causal=True)
        return states

    def forward(self, features: Tensor, captions: Tensor, owners: Tensor, inferences: Tensor) -> tuple[Tensor, Tensor]:
        """The two losses. `owners` gives the video of each inference."""
        video = self.watch(features)
        told = self.decode(self.captioner, captions, video)
        hidden = nn.functional.pad(captions == PAD, (video.shape[1], 0))
        reasoned = self.decode(self.reasoner, inferences, torch.cat([video, told], 1)[owners], hidden[owners])
        return self._loss(told, captions), self._loss(reasoned, inferences)

    def _loss(self, states: Tensor, tokens: Tensor) -> Tensor:
        real = tokens[:, 1:] != PAD
        logits = states[:, :-1][real] @ self.embed.weight.T
        return nn.functional.cross_entropy(logits, tokens[:, 1:][real], label_smoothing=0.1 * self.training)

    @torch.inference_mode()
    def tell(self, features: Tensor, caption: str | None = None) -> dict[str, str]:
        """All four texts of one video. With a caption, that is completed."""
        video = self.watch(features[None])
        caption = caption or self._written(self.captioner, "caption", video)
        memory = torch.cat([video, self.decode(self.captioner, self.tokens([("caption", caption)]), video)], 1)
        written = {kind: self._written(self.reasoner, kind, memory) for kind in self.config.kinds}
        return dict.fromkeys(LIMITS, NONE) | {"caption": caption, **written}

    def _written(self, decoder: nn.Module, kind: str, memory: Tensor) -> str:
        tokens = self.tokens([(kind, "")])[:, :1]
        while tokens.shape[1] < LIMITS[kind]:
            logits = self.decode(decoder, tokens, memory)[0, -1] @ self.embed.weight.T
            logits[[index for index in range(len(SPECIAL)) if index != END or tokens.shape[1] == 1]] = -torch.inf
            if (best := logits.argmax()) == END:
                break
            tokens = torch.cat([tokens, best.view(1, 1)], 1)
        return " ".join(self.config.words[index - len(SPECIAL)] for index in tokens[0, 1:].tolist())

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        safetensors.torch.save_model(self, str(folder / "model.safetensors"))
        (folder / "config.json").write_bytes(msgspec.json.encode(self.config))


def load_network(folder: Path) -> Network:
    try:
        stored = msgspec.json.decode((folder / "config.json").read_bytes(), type=dict)
        if stored["v2c_format"] != FORMAT:
            raise ModelError(f"{folder} is not in format {FORMAT}. If a newer semlens wrote it, upgrade.")
        network = Network(msgspec.convert(stored, Config))
        safetensors.torch.load_model(network, folder / "model.safetensors")
    except (OSError, ValueError, KeyError, RuntimeError, safetensors.SafetensorError) as error:
        raise ModelError(f"{folder} holds no finished model of `semlens commonsense train`: {error}.") from error
    return network.eval()
