"""Any Hugging Face sequence classifier with a fast tokenizer, as a `Detector`."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import torch
from torch import Tensor
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from whyflag.model.custom import Transformer
from whyflag.model.padding import padded

_USUAL_LENGTH = 512


class HuggingFaceDetector(Transformer):
    def __init__(self, source: str) -> None:
        super().__init__()
        # No pickles, no code from the model's repository, and no attention kernel that its config names.
        local = Path(source).is_dir()
        self.tokenizer = AutoTokenizer.from_pretrained(
            source, trust_remote_code=False, local_files_only=local
        )
        self.model, loading = AutoModelForSequenceClassification.from_pretrained(
            source,
            trust_remote_code=False,
            local_files_only=local,
            use_safetensors=True,
            attn_implementation="eager",
            dtype=torch.float32,
            output_loading_info=True,
        )
        if missing := sorted(loading["missing_keys"]):
            raise ValueError(
                f"it has no trained weights for {missing[0]}, so its scores would be random; "
                "give a model that was fine-tuned to classify"
            )
        if not self.tokenizer.is_fast:
            raise ValueError("only a fast tokenizer gives offsets")
        config = self.model.config
        self.labels = [config.id2label[number] for number in range(config.num_labels)]
        if len(self.labels) == 1:
            (name,) = self.labels
            self.labels = ["negative", "positive"] if name == "LABEL_0" else [f"not {name}", name]
        else:
            self.is_multi_label = config.problem_type == "multi_label_classification"
        if getattr(config, "pad_token_id", 0) is None:  # or a decoder refuses a batch
            config.pad_token_id = self.tokenizer.eos_token_id

        # The markers that frame every text, such as [CLS] and [SEP], are added to each window.
        probe = self.tokenizer("a")
        own = [place for place, word in enumerate(probe.word_ids()) if word is not None]
        self._frame = probe["input_ids"][: own[0]], probe["input_ids"][own[-1] + 1 :]
        longest = min(
            self.tokenizer.model_max_length, getattr(config, "max_position_embeddings", _USUAL_LENGTH)
        )
        self.max_tokens = longest - sum(map(len, self._frame))
        self.takes_padding = self._ignores_padding(probe["input_ids"][own[0]])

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
        return self.forward_padded(embeddings, embeddings.new_ones(embeddings.shape[:2], dtype=torch.bool))

    def forward_padded(self, embeddings: Tensor, mask: Tensor) -> Tensor:
        before, after = (
            self.embed(torch.tensor(ids, dtype=torch.long, device=embeddings.device)) for ids in self._frame
        )
        framed, mask = padded(
            [torch.cat([before, each[real], after]) for each, real in zip(embeddings, mask, strict=True)]
        )
        logits: Tensor = self.model(inputs_embeds=framed, attention_mask=mask.long()).logits
        # The softmax of 0 and a single logit is that logit's sigmoid.
        return torch.cat([torch.zeros_like(logits), logits], 1) if logits.shape[1] == 1 else logits

    @torch.no_grad()
    def _ignores_padding(self, token: int) -> bool:
        """A decoder takes its answer from the last position, padded or not."""
        text = self.embed(torch.tensor([token] * 4))
        together = self.forward_padded(*padded([text[:1], text]))[0]
        return torch.allclose(together, self(text[None, :1])[0], atol=1e-4)

    def save(self, folder: Path) -> None:
        self.model.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)
