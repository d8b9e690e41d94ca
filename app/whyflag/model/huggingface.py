"""Any Hugging Face sequence classifier with a fast tokenizer, as a `Detector`."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import torch
from torch import Tensor
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from whyflag.model.custom import Detector

_USUAL_LENGTH = 512


class HuggingFaceDetector(Detector):
    def __init__(self, source: str) -> None:
        super().__init__()
        # No pickles, no code from the model's repository, and no attention kernel that its config names.
        local = Path(source).is_dir()
        self.tokenizer = AutoTokenizer.from_pretrained(
            source, trust_remote_code=False, local_files_only=local
        )
        self.model = AutoModelForSequenceClassification.from_pretrained(
            source,
            trust_remote_code=False,
            local_files_only=local,
            use_safetensors=True,
            attn_implementation="eager",
            dtype=torch.float32,
        )
        if not self.tokenizer.is_fast:
            raise ValueError("only a fast tokenizer gives offsets")
        config = self.model.config
        self.labels = [config.id2label[number] for number in range(config.num_labels)]

        # The markers that frame every text, such as [CLS] and [SEP], are added to each window.
        probe = self.tokenizer("a")
        own = [place for place, word in enumerate(probe.word_ids()) if word is not None]
        self._frame = probe["input_ids"][: own[0]], probe["input_ids"][own[-1] + 1 :]
        longest = min(
            self.tokenizer.model_max_length, getattr(config, "max_position_embeddings", _USUAL_LENGTH)
        )
        self.max_tokens = longest - sum(map(len, self._frame))

    def words(self, text: str) -> Iterator[tuple[int, int, list[int]]]:
        encoded = self.tokenizer(
            text, add_special_tokens=False, truncation=False, return_offsets_mapping=True, verbose=False
        )
        pieces = zip(encoded.word_ids(), encoded["offset_mapping"], encoded["input_ids"], strict=True)
        for _, word in groupby(pieces, key=lambda piece: piece[0]):
            _, extents, ids = zip(*word, strict=True)
            start, end = extents[0][0], extents[-1][1]
            yield end - len(text[start:end].lstrip() or text[start:end]), end, list(ids)

    def embed(self, ids: Tensor) -> Tensor:
        vectors: Tensor = self.model.get_input_embeddings()(ids)
        return vectors

    def forward(self, embeddings: Tensor) -> Tensor:
        before, after = (
            self.embed(torch.tensor(ids, dtype=torch.long, device=embeddings.device)).expand(
                len(embeddings), -1, -1
            )
            for ids in self._frame
        )
        logits: Tensor = self.model(inputs_embeds=torch.cat([before, embeddings, after], 1)).logits
        return logits

    def save(self, folder: Path) -> None:
        self.model.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)
