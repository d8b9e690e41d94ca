"""All that is known apart from a model: the shipped rules, and a team's rules, Sigma rules and exceptions."""

import hashlib
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from pathlib import Path

from whyflag.behaviours.event_conditions import ContextKey
from whyflag.behaviours.exceptions import read_exceptions
from whyflag.behaviours.rules import LIBRARY, Found, LoadedRule, RuleSet, read_rules
from whyflag.behaviours.scene import Place
from whyflag.behaviours.sigma_files import read_sigma
from whyflag.behaviours.sigma_rules import SigmaRules
from whyflag.behaviours.steps.telling import with_steps
from whyflag.behaviours.yaml_files import YamlFile, yaml_files
from whyflag.schema import SEVERITIES, Context, Notice, RulesInfo
from whyflag.settings import Settings
from whyflag.text.document import Document
from whyflag.text.languages import read_document

LANGUAGE = "powershell"  # of the models that get rules

RULES_LIMIT = Notice(
    code="too_complex", message="The code is too large or too deep for every rule to be tried."
)


class Knowledge:
    """It pickles, since worker processes apply it."""

    def __init__(self, settings: Settings, sigma: SigmaRules | None = None) -> None:
        """`sigma` are the settings' Sigma rules, if they have been read already."""
        # An empty folder of exceptions waits for its first, or has lost its last.
        own, excepting = _files(settings.rules_dir), _files(settings.exceptions, may_be_empty=True)
        library, library_digest = shipped_rules()
        self.rules = RuleSet([*library, *read_rules(own, "team")])
        self.sigma = sigma or (
            read_sigma(settings.sigma_dir, settings.sigma_level) if settings.sigma_dir else SigmaRules()
        )
        self.context_key = context_key(settings)
        self.ids = [
            *(each.rule.id for each in self.rules.rules),
            *(each.behaviour.id for each in self.sigma.rules),
        ]
        self.exceptions = read_exceptions(
            excepting, self.ids, lambda text: self.examine(read_document(text, LANGUAGE), Context())
        )
        self.rules_digest = _digest([library_digest, self.sigma.digest, *(file.text for file in own)])
        originals = [each.original_sha256 for each in self.exceptions]
        self.digest = _digest([self.rules_digest, *(file.text for file in excepting), *originals])
        self._circumstances = ContextKey(self.context_key.conditions, has_other_uses=bool(self.sigma.rules))

    @property
    def info(self) -> RulesInfo:
        return RulesInfo(
            digest=self.digest,
            rules=len(self.rules.rules),
            sigma_rules=len(self.sigma.rules),
            exceptions=sum(not each.is_expired for each in self.exceptions),
            unsupported_sigma_rules=self.sigma.unsupported,
        )

    def circumstances(self, context: Context) -> str:
        """Equal for contexts in which `examine` gives any document the same."""
        return hashlib.sha256(ascii(self._circumstances(context, None)).encode()).hexdigest()

    def compares_actions(self, document: Document) -> bool:
        """Whether `with_exceptions` needs the document's code and actions."""
        return any(each.original and each.original.is_as_long_as(document) for each in self.exceptions)

    def with_exceptions(self, document: Document, context: Context, file_sha256: str | None) -> Document:
        """The document must have been examined."""
        if not self.exceptions:
            return document
        digests = [hashlib.sha256(document.text.encode()).hexdigest(), file_sha256 or ""]
        applied = list(
            filter(None, (each.applied_to(document, context, digests) for each in self.exceptions))
        )
        behaviours = []
        for behaviour in document.behaviours:
            covering = (each.id for each in applied if not each.behaviours or behaviour.id in each.behaviours)
            change = {"exception": name, "is_decisive": False} if (name := next(covering, None)) else {}
            behaviours.append(behaviour.model_copy(update=change))
        return replace(document, behaviours=behaviours, exceptions=applied)

    def examine(self, document: Document, context: Context) -> Document:
        """The document with its behaviours and steps. It must still have its code and actions."""
        placed = self.rules.find(document, context)
        from_sigma, is_sigma_complete = self.sigma.behaviours(document, context)
        found = [*(each.behaviour for each in placed), *from_sigma]
        found.sort(
            key=lambda each: (
                not each.is_decisive,
                bool(each.may_run),
                each.source == "sigma",
                -SEVERITIES.index(each.severity),
            )
        )
        unread = document.unread if is_sigma_complete or document.unread else [RULES_LIMIT]
        placed += [Found(each, [Place.of_match(each.matches[0])]) for each in from_sigma if each.is_decisive]
        return with_steps(replace(document, behaviours=found, unread=unread), placed)


def context_key(settings: Settings) -> ContextKey:
    rules = [*shipped_rules()[0], *read_rules(_files(settings.rules_dir), "team")]
    conditions = [each.rule.event for each in rules if any(each.rule.event)]
    return ContextKey(conditions, has_other_uses=bool(settings.exceptions or settings.sigma_dir))


@cache
def shipped_rules() -> tuple[list[LoadedRule], str]:
    files = _files(LIBRARY)
    return read_rules(files, "whyflag"), _digest(each.text for each in files)


def _files(place: Path | None, *, may_be_empty: bool = False) -> list[YamlFile]:
    return list(map(YamlFile, yaml_files(place, may_be_empty=may_be_empty))) if place else []


def _digest(texts: Iterable[str]) -> str:
    return hashlib.sha256("\0".join(texts).encode()).hexdigest()
