"""A text to all that a model needs of it. This loads no torch, so that worker processes stay small."""

from dataclasses import dataclass, replace

from whyflag.limits import SPARE_DECODED_CHARACTERS
from whyflag.model.embedding import Embedded, Embedding
from whyflag.text.document import Document
from whyflag.text.languages import read_document
from whyflag.text.tokens import Tokenizer, Tokens


@dataclass(frozen=True)
class Reading:
    document: Document  # without its `code`, which only a tokenizer needs
    tokens: Tokens
    embedded: Embedded


@dataclass(frozen=True)
class Reader:
    tokenizer: Tokenizer
    embedding: Embedding

    def read(self, text: str, spare: int = SPARE_DECODED_CHARACTERS) -> Reading:
        document = read_document(text, self.tokenizer.language, spare)
        tokens = self.tokenizer.tokenize(document)
        return Reading(replace(document, code={}), tokens, self.embedding.embed(tokens))
