"""Behaviours as facts. A bundle has its own copy of their rules, so no other rule can shift its scores."""

import json
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict

from whyflag.behaviours.rules import LIBRARY, LoadedRule, Rule, RuleSet
from whyflag.behaviours.yaml_files import YamlFile, yaml_files
from whyflag.text.document import Document
from whyflag.text.facts import Fact
from whyflag.text.tokenizers import FactTokenizer, newest_tokenizer
from whyflag.text.tokens import FeatureTokenizer, Tokens


class _WrittenRules(BaseModel):
    """A rule file, with each rule as it is written."""

    model_config = ConfigDict(extra="ignore")

    version: Literal["1"]
    rules: list[dict[str, Any]]


class BehaviourTokenizer:
    """A match of a rule gives two facts: the rule's id, and its severity, which speaks for a rare rule."""

    def __init__(self, tokenizer: FactTokenizer, rules_json: bytes) -> None:
        """Raises pydantic's ValidationError if the rules are not valid."""
        self.language, self.version = tokenizer.language, tokenizer.version
        self._tokenizer, self.rules_json = tokenizer, rules_json
        self._rules = RuleSet(
            LoadedRule(Rule.model_validate({"name": "-", "description": "-"} | each), "bundle", "")
            for each in _WrittenRules.model_validate_json(rules_json).rules
        )

    @classmethod
    def with_shipped_rules(cls, tokenizer: FactTokenizer) -> Self:
        """Those that depend on the text alone, and do more than inform."""
        rules = [
            {key: rule[key] for key in ("id", "severity", "match")}
            for path in yaml_files(LIBRARY)
            for rule in YamlFile(path).read(_WrittenRules).rules
            if rule["severity"] != "info"
            and not rule.keys() & {"parent", "user", "event_id", "hidden_task_user"}
        ]
        lines = ",\n".join(map(json.dumps, rules))
        return cls(tokenizer, f'{{"version": "1", "rules": [\n{lines}\n]}}\n'.encode())

    def tokenize(self, document: Document) -> Tokens:
        facts = [
            Fact(name, place.layer, place.start, place.action)
            for rule, places in self._rules.matches_in_what_runs(document)
            for place in places
            for name in (f"behaviour {rule.id}", f"severity {rule.severity}")
        ]
        return self._tokenizer.tokenize(document, facts)

    def features(self, key: str) -> list[str]:
        return self._tokenizer.features(key)


def training_tokenizer(name: str) -> FeatureTokenizer:
    """The one that new bundles get."""
    tokenizer = newest_tokenizer(name)
    return (
        BehaviourTokenizer.with_shipped_rules(tokenizer)
        if isinstance(tokenizer, FactTokenizer)
        else tokenizer
    )
