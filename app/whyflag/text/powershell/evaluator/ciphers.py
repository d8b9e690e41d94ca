"""AES and SecureString, where the script holds the key."""

import base64
import hashlib
from dataclasses import dataclass, field

from whyflag.text.powershell.evaluator.conversions import to_bytes, to_integer, to_text
from whyflag.text.powershell.evaluator.streams import part_of
from whyflag.text.powershell.evaluator.values import CannotEvaluateError, Object, Value

_SECURE_STRING_HEADER = "76492d1116743f0423413b16050a5345"
_BLOCK = 16


def _decrypt(data: bytes, key: bytes, vector: bytes | None, padding: str = "pkcs7") -> bytes:
    """CBC, or with no vector ECB."""
    # Imported here, since few scripts need it and it adds to the memory of each worker.
    from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

    decryptor = Cipher(algorithms.AES(key), modes.ECB() if vector is None else modes.CBC(vector)).decryptor()
    plain = decryptor.update(data) + decryptor.finalize()
    if padding in ("none", "1", "zeros", "3"):  # .NET leaves zeros in place
        return plain
    if not 0 < plain[-1] <= _BLOCK:
        raise CannotEvaluateError
    # One wrong key in 16 passes on the last byte alone.
    if padding in ("pkcs7", "2") and not plain.endswith(plain[-1:] * plain[-1]):
        raise CannotEvaluateError
    return plain[: -plain[-1]]


@dataclass
class Decryptor(Object):
    key: bytes
    vector: bytes | None
    padding: str
    type_name = "security.cryptography.icryptotransform"

    def decrypt(self, data: bytes) -> bytes:
        return _decrypt(data, self.key, self.vector, self.padding)

    def call_transformfinalblock(self, data: Value, start: Value, count: Value) -> bytearray:
        return bytearray(self.decrypt(bytes(part_of(data, start, count))))

    def call_dispose(self) -> None:
        pass


@dataclass
class Aes(Object):
    properties: dict[str, Value] = field(
        default_factory=lambda: {"mode": "cbc", "padding": "pkcs7", "blocksize": 128}
    )
    type_name = "security.cryptography.aes"

    def get(self, name: str) -> Value:
        return self.properties[name]

    def set(self, name: str, value: Value) -> None:
        self.properties[name] = value

    def call_createdecryptor(self, key: Value = None, vector: Value = None) -> Decryptor:
        own = self.properties
        is_chained = {"cbc": True, "1": True, "ecb": False, "2": False}[to_text(own["mode"]).lower()]
        vector = bytes(to_bytes(vector or own["iv"])) if is_chained else None
        return Decryptor(bytes(to_bytes(key or own["key"])), vector, to_text(own["padding"]).lower())

    def call_dispose(self) -> None:
        pass

    call_clear = call_dispose


@dataclass
class Hash(Object):
    """Scripts hash a password to make a key of it."""

    algorithm: str
    type_name = "security.cryptography.hashalgorithm"

    def call_computehash(self, data: Value) -> bytearray:
        return bytearray(hashlib.new(self.algorithm, to_bytes(data), usedforsecurity=False).digest())


@dataclass
class DerivedKey(Object):
    """Rfc2898DeriveBytes, with its default hash."""

    password: bytes
    salt: bytes
    rounds: int
    given: int = 0
    type_name = "security.cryptography.rfc2898derivebytes"

    def call_getbytes(self, count: Value) -> bytearray:
        start, self.given = self.given, self.given + to_integer(count)
        if not start < self.given <= 4 * _BLOCK:
            raise CannotEvaluateError
        return bytearray(
            hashlib.pbkdf2_hmac("sha1", self.password, self.salt, self.rounds, self.given)[start:]
        )


@dataclass
class SecureString(Object):
    """It stands for the pointer and the credential that are made of it, too."""

    plain: str
    type_name = "security.securestring"

    def get(self, name: str) -> Value:
        return {"password": self.plain, "securepassword": self}[name]

    def call_getnetworkcredential(self) -> "SecureString":
        return self


def open_secure_string(written: str, key: Value) -> SecureString:
    """From `ConvertFrom-SecureString -Key`: a header, then base64 of `2|vector|ciphertext` in UTF-16."""
    if not written.startswith(_SECURE_STRING_HEADER):
        raise CannotEvaluateError
    _, vector, data = (
        base64.b64decode(written.removeprefix(_SECURE_STRING_HEADER)).decode("utf-16-le").split("|")
    )
    secret = key.plain.encode("utf-16-le") if isinstance(key, SecureString) else bytes(to_bytes(key))
    return SecureString(_decrypt(bytes.fromhex(data), secret, base64.b64decode(vector)).decode("utf-16-le"))
