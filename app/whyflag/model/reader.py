"""A text to all that a model needs of it. This loads no torch, so that worker processes stay small."""

from dataclasses import dataclass

from whyflag.model.embedding import Embedded, Embedding
from whyflag.text.document import Document
from whyflag.text.languages import read_document
from whyflag.text.tokens import Tokenizer, Tokens


@dataclass(frozen=True)
class Reading:
    text: str
    tokens: Tokens
    embedded: Embedded


@dataclass(frozen=True)
class Reader:
    tokenizer: Tokenizer
    embedding: Embedding

    @property
    def language(self) -> str:
        return self.tokenizer.language

    def read(self, text: str) -> Reading:
        return self.tokenized(read_document(text, self.language))

    def tokenized(self, document: Document) -> Reading:
        tokens = self.tokenizer.tokenize(document)
        return Reading(document.text, tokens, self.embedding.embed(tokens))
