"""Someone's own classifier, whose tokens are letters. It knows three classes and reads 40 at a time."""

import re
from pathlib import Path

import safetensors.torch
import torch
from torch import nn

from whyflag.model.custom import Detector


class LetterDetector(Detector):
    labels = ("plain", "zeds", "queues")
    max_tokens = 40

    def __init__(self, source):
        super().__init__()
        self.table = nn.Parameter(torch.eye(26))
        self.head = nn.Parameter(torch.zeros(26, 3))
        if source == "by-hand":
            self.head.data[:, 0], self.head.data[25, 1], self.head.data[16, 2] = 0.01, 5, 5
        else:
            self.load_state_dict(safetensors.torch.load_file(Path(source, "weights.safetensors")))

    def words(self, text):
        for word in re.finditer("[a-z]+", text):
            yield word.start(), word.end(), [ord(letter) - ord("a") for letter in word[0]]

    def embed(self, ids):
        return self.table[ids]

    def forward(self, embeddings):
        return embeddings.sum(1) @ self.head

    def save(self, folder):
        safetensors.torch.save_file(self.state_dict(), folder / "weights.safetensors")
