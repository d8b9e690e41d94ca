"""Names and encrypts a cache entry, so that only one who has its text can find it, read it or forge it."""

import hmac
import os
from dataclasses import dataclass, field
from typing import Self

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

_NONCE = 12  # bytes


def secret_of(utf8: bytes) -> bytes:
    """The text is the message. As the key, a long one would be cut down to a hash that answers show."""
    return hmac.digest(b"whyflag cache entry", utf8, "sha256")


@dataclass(frozen=True)
class CacheKey:
    name: str
    _key: bytes = field(repr=False)

    @classmethod
    def derived(cls, secret: bytes, purpose: str) -> Self:
        """Neither half of the digest tells the other, or the secret."""
        digest = hmac.digest(secret, purpose.encode(), "sha512")
        return cls(f"whyflag:{digest[:32].hex()}", digest[32:])

    def sealed(self, entry: bytes) -> bytes:
        nonce = os.urandom(_NONCE)
        return nonce + AESGCM(self._key).encrypt(nonce, entry, None)

    def opened(self, value: bytes) -> bytes | None:
        """None if it is damaged, or is another key's."""
        try:
            return AESGCM(self._key).decrypt(value[:_NONCE], value[_NONCE:], None)
        except (InvalidTag, ValueError):
            return None
