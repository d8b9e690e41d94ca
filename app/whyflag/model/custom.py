"""Your own torch classifier as a bundle's detector. docs/models.md has an example."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from whyflag.model.embedding import Embedded
from whyflag.model.networks import Network
from whyflag.text.document import SUBMITTED, Document
from whyflag.text.token_builder import readable
from whyflag.text.tokens import Tokens, Words

# The name of a custom bundle's tokenizer says which language its texts are read as.
TOKENIZER_NAMES = {"plain": "custom", "powershell": "custom-powershell"}


class Detector(nn.Module, ABC):
    """Subclass this. The constructor takes one string: a folder that `save` wrote, or your own source."""

    labels: Sequence[str]  # in the order of the logits
    max_tokens: int | None = None  # longer input is read in overlapping windows
    is_multi_label = False  # if so, each label's score is the sigmoid of its own logit

    @abstractmethod
    def words(self, text: str) -> Iterable[tuple[int, int, Sequence[int]]]:
        """Each word's start and end in the text, and the ids of its tokens, in order."""

    @abstractmethod
    def embed(self, ids: Tensor) -> Tensor:
        """[N] -> [N, p]"""

    @abstractmethod
    def forward(self, embeddings: Tensor) -> Tensor:
        """Logits from embeddings, which are never padded. [B, T, p] -> [B, C]"""

    @abstractmethod
    def save(self, folder: Path) -> None:
        """Write what the constructor needs, as files directly in this folder."""


class Transformer(Detector):
    """A detector with attention, whose texts can share a pass."""

    takes_padding = True

    @abstractmethod
    def forward_padded(self, embeddings: Tensor, mask: Tensor) -> Tensor: ...


class WrappedDetector(Network):
    """A `Detector` in the three roles that a bundle has for it: tokenizer, embedding and network."""

    version = 1

    def __init__(self, detector: Detector, language: str = "plain") -> None:
        """Whatever the `language`, the detector reads the text as it was submitted, as it was trained to."""
        super().__init__()
        self.detector, self.language = detector, language
        self.max_tokens, self.is_multi_label = detector.max_tokens, detector.is_multi_label
        if isinstance(detector, Transformer):
            self.has_attention, self.takes_padding = True, detector.takes_padding
        self._lock = threading.Lock()  # the service has several threads, and a detector may not expect that

    def forward(self, embeddings: Tensor, mask: Tensor) -> Tensor:
        with self._lock:
            if isinstance(self.detector, Transformer):
                return self.detector.forward_padded(embeddings, mask)
            logits: Tensor = self.detector(embeddings)
        return logits

    def tokenize(self, document: Document) -> Words:
        text = document.text
        words: list[tuple[int, int, tuple[int, ...]]] = []
        with self._lock:
            found = list(self.detector.words(text))
        for start, end, ids in found:
            if words and (start < words[-1][1] or start == end or words[-1][0] == words[-1][1]):
                # A span is never empty and never overlaps another.
                words[-1] = words[-1][0], max(end, words[-1][1]), (*words[-1][2], *ids)
            elif len(ids):
                words.append((start, end, tuple(ids)))
        keys: dict[tuple[str, tuple[int, ...]], int] = {}
        rows = [(keys.setdefault((text[start:end], ids), len(keys)), start, end) for start, end, ids in words]
        index, starts, ends = np.array(rows, np.int32).reshape(-1, 3).T
        layer = np.full(len(rows), SUBMITTED, np.int32)
        spellings = [word for word, _ in keys]
        return Words(spellings, readable(spellings), index, starts, ends, layer, ids=[ids for _, ids in keys])

    def embed(self, tokens: Tokens) -> Embedded:
        assert isinstance(tokens, Words)
        vectors = self.vectors(np.fromiter(chain.from_iterable(tokens.ids), np.int64))
        return Embedded(vectors.cpu().numpy(), tokens.index, np.fromiter(map(len, tokens.ids), np.int64))

    @torch.no_grad()
    def vectors(self, ids: np.ndarray) -> Tensor:
        with self._lock:
            return self.detector.embed(torch.from_numpy(ids).to(next(self.parameters()).device)).float()
