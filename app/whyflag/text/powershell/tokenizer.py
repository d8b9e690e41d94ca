"""A PowerShell document to tokens. Strings are read as code."""

from whyflag.text.document import Document
from whyflag.text.powershell import words
from whyflag.text.token_builder import split_document
from whyflag.text.tokens import Tokens


class PowerShellTokenizer:
    language, version = "powershell", 1

    def tokenize(self, document: Document) -> Tokens:
        return split_document(document, words.TOKEN, words.canonical)

    def features(self, key: str) -> list[str]:
        return words.features(key)
