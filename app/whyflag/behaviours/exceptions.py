"""A team's exceptions: texts, or single behaviours in them, that it knows to be harmless."""

import hashlib
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from datetime import UTC, date, datetime
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, model_validator

from whyflag.behaviours.conditions import as_list
from whyflag.behaviours.event_conditions import fits
from whyflag.behaviours.near_copies import Original
from whyflag.behaviours.rules import Identifier, Texts
from whyflag.behaviours.yaml_files import Strict, Versioned, YamlFile, text_of
from whyflag.schema import AppliedException, Context
from whyflag.text.document import Document

_CONDITIONS = ("sha256", "near_copy_of", "path", "parent", "host", "behaviour")


class _Written(Strict):
    id: Identifier
    reason: str
    expires: date | None = None
    sha256: Annotated[list[Annotated[str, Field(pattern="^[0-9a-fA-F]{64}$")]], BeforeValidator(as_list)] = []
    near_copy_of: str | None = None
    path: Texts = []
    parent: Texts = []
    host: Texts = []
    behaviour: Texts = []

    @model_validator(mode="after")
    def _has_a_condition(self) -> Self:
        if not any(getattr(self, name) for name in _CONDITIONS):
            raise ValueError(f"an exception needs one of: {', '.join(_CONDITIONS)}")
        return self


class _ExceptionFile(Versioned):
    exceptions: list[_Written]


@dataclass(frozen=True)
class Excepted:
    """It applies where all its conditions hold."""

    written: _Written
    original: Original | None
    original_sha256: str  # for the digest of all knowledge

    @property
    def is_expired(self) -> bool:
        """It holds through its last day, in UTC."""
        return self.written.expires is not None and self.written.expires < datetime.now(UTC).date()

    def applied_to(
        self, document: Document, context: Context, digests: Collection[str]
    ) -> AppliedException | None:
        own, matched = self.written, {each.id for each in document.behaviours}
        covered = [each for each in own.behaviour if each in matched]
        holds = (
            not self.is_expired
            and (bool(covered) or not own.behaviour)
            and (not own.sha256 or any(each.lower() in digests for each in own.sha256))
            and fits(tuple(own.host), context.host)
            and fits(tuple(own.path), context.path)
            and fits(tuple(own.parent), context.parent, by_name_too=True)
            and (self.original is None or self.original.is_copied_by(document))
        )
        expires = own.expires.isoformat() if own.expires else None
        return (
            AppliedException(id=own.id, reason=own.reason, expires=expires, behaviours=covered)
            if holds
            else None
        )


def read_exceptions(
    files: Iterable[YamlFile], behaviours: Collection[str], read: Callable[[str], Document]
) -> list[Excepted]:
    """`behaviours` are the ids of all rules, and `read` gives a text's document with its behaviours."""
    found: dict[str, Excepted] = {}
    for file in files:
        for number, each in enumerate(file.read(_ExceptionFile).exceptions):
            keys: list[str | int] = ["exceptions", number]
            if each.id in found:
                raise file.fault(keys, f"another exception has the id {each.id}")
            if unknown := [name for name in each.behaviour if name not in behaviours]:
                raise file.fault([*keys, "behaviour"], f"no rule has the id {unknown[0]}")
            path = file.path.parent / each.near_copy_of.replace("\\", "/") if each.near_copy_of else None
            if path and not path.is_file():
                raise file.fault([*keys, "near_copy_of"], f"there is no file {path}")
            text = text_of(path) if path else ""
            original = Original.of(read(text)) if path else None
            found[each.id] = Excepted(each, original, hashlib.sha256(text.encode()).hexdigest())
    return list(found.values())
