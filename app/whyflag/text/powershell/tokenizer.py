"""A PowerShell document to tokens. Strings are read as code, unless the code only mentions them."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from whyflag.text.document import Document
from whyflag.text.facts import BEFORE_FACT, FACT, Fact, at_names, read_facts, with_facts
from whyflag.text.powershell import words
from whyflag.text.powershell.mentions import mentioned_strings
from whyflag.text.token_builder import split_document
from whyflag.text.tokens import Tokens

_MENTIONED = "mentioned "
_PLAIN_LAUNCHER = frozenset(
    [
        "powershell",
        "powershell.exe",
        "pwsh",
        "pwsh.exe",
        "-noprofile",
        "-noninteractive",
        "-nologo",
        "-encodedcommand",
    ]
)
_LONGEST_LAUNCHER = 12  # tokens


class PowerShellTokenizer:
    language, version = "powershell", 1

    def tokenize(self, document: Document) -> Tokens:
        return split_document(document, words.TOKEN, words.canonical)

    def features(self, key: str) -> list[str]:
        return words.features(key)


class ContextTokenizer(PowerShellTokenizer):
    """It also looks at where a word stands."""

    version = 2

    def tokenize(self, document: Document) -> Tokens:
        return _without_plain_launchers(_with_mentions(super().tokenize(document), document))

    def features(self, key: str) -> list[str]:
        return [key] if key.startswith(_MENTIONED) else words.features(key)


class FactTokenizer(ContextTokenizer):
    """A token also bears the facts that hold at its place."""

    version = 3

    def tokenize(self, document: Document, more: Iterable[Fact] = ()) -> Tokens:
        return with_facts(super().tokenize(document), at_names(document, [*read_facts(document), *more]))

    def features(self, key: str) -> list[str]:
        word, *facts = key.split(BEFORE_FACT)
        whole, *parts = super().features(word)
        return [whole, *(FACT + each for each in facts), *parts]


def _with_mentions(tokens: Tokens, document: Document) -> Tokens:
    """A mentioned word gets a key of its own, which shares no feature with the word in use."""
    edges = [
        layer << 32 | edge
        for layer, code in sorted(document.code.items())
        for extent in mentioned_strings(code)
        for edge in extent
    ]
    if not edges:
        return tokens
    is_inside = np.searchsorted(edges, tokens.layer.astype(np.int64) << 32 | tokens.starts, "right") % 2 == 1
    # Stand-ins, such as those of an address or an encoded text, mean the same anywhere.
    is_word = tokens.readable & np.array([key[0] != "<" for key in tokens.keys], bool)
    chosen = is_inside & is_word[tokens.index]
    mentioned, numbers = np.unique(tokens.index[chosen], return_inverse=True)
    index = tokens.index.copy()
    index[chosen] = len(tokens.keys) + numbers
    keys = [*tokens.keys, *(_MENTIONED + tokens.keys[each] for each in mentioned.tolist())]
    return replace(
        tokens, keys=keys, readable=np.append(tokens.readable, tokens.readable[mentioned]), index=index
    )


def _without_plain_launchers(tokens: Tokens) -> Tokens:
    """So that an encoded command scores as the command does. Hiding and abbreviated switches still count."""
    dropped = [
        position
        for anchor, layer in zip(tokens.anchors, tokens.layers, strict=False)
        if layer.kind == "encoded-command"
        for position in range(max(0, anchor - _LONGEST_LAUNCHER), anchor)
        if tokens.keys[tokens.index[position]] in _PLAIN_LAUNCHER
    ]
    return tokens.without(np.unique(dropped)) if dropped else tokens
