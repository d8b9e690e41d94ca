"""Rows that mpsd labels benign, and that we doubt. The audit is model-labelled.

A row is doubted if its own purpose is a step of an intrusion. A general utility is not, even if an attack
framework ships it. The rows that were read are those that use an intrusion's vocabulary, or that share half
of their lines with a public attack tool. No detector's score chose them.
"""

import hashlib

from whyflag.text.examples import Example

# By purpose, the start of each text's SHA-256.
_DOUBTED = {
    "command and control, or persistence": """
        1e003ca8caa0 0ef099919345 1bc79348b0b6 0c50b32acc34 fc92c2c51ef4 7d96d540fb6e e193507288dd
        fa2bc9c62516 19e844289216 b95257eebb44 142bd3be206e ae9375a60da7
    """,
    "code injection": """
        de00399609ee 2479d2bcd126
    """,
    "gaining privileges": """
        c760ff72c2a0 a5f999d1683c 2da63f49ed57 72609312141c 92f25df16ac1 0d8dd3e49625
    """,
    "stealing or guessing credentials": """
        d315ebfa563f dbc6f11d6edc 7759991f2861 7a0d943a7234 d10fdb0c16dd 37b5055821f1 7f8e6ee13cee
        062e3ef18dd0 90d2564c0ef8 4040a3149245
    """,
    "spying": """
        9dbda84e25e3 6772aba72d91 7450dc3d1f9a
    """,
    "moving with stolen hashes": """
        ceeaa5071bec ae67f0ee8c57 fb7399a3754f
    """,
    "an intruder's reconnaissance": """
        31e63147d20c 0d37b8b1ef40
    """,
}
_DIGESTS = frozenset(" ".join(_DOUBTED.values()).split())


def is_doubted(example: Example) -> bool:
    return example.label == "benign" and hashlib.sha256(example.text.encode()).hexdigest()[:12] in _DIGESTS
