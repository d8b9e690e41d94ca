"""Runs rules on their own examples, and checks their ATT&CK ids."""

import json
from collections.abc import Iterator
from pathlib import Path

from whyflag.behaviours.knowledge import LANGUAGE
from whyflag.behaviours.rules import LIBRARY, LoadedRule, RuleSet, read_rules
from whyflag.behaviours.yaml_files import YamlFile, yaml_files
from whyflag.errors import RulesError
from whyflag.schema import Context, Details
from whyflag.text.languages import read_document


def check_rules(folder: Path | None, attack: Path | None = None) -> tuple[int, list[str]]:
    """How many rules there are, and their faults."""
    rules = read_rules(map(YamlFile, yaml_files(folder or LIBRARY)), "team")
    ids = {each.rule.id for each in [*rules, *read_rules(map(YamlFile, yaml_files(LIBRARY)), "whyflag")]}
    techniques = current_techniques(attack) if attack else None
    faults = []
    for loaded in rules:
        rule = loaded.rule
        own = [
            *_failed_examples(loaded),
            *(f"replaces {each}, which is no rule" for each in rule.replaces if each not in ids),
        ]
        if techniques is not None:
            own += [
                f"has {each}, which is no current technique" for each in rule.attack if each not in techniques
            ]
        faults += [f"{loaded.place}: {rule.id} {each}" for each in own]
    return len(rules), faults


def _failed_examples(loaded: LoadedRule) -> Iterator[str]:
    rule, alone = loaded.rule, RuleSet([loaded])
    context = Context(
        parent=next(iter(rule.parent), None),
        user=next(iter(rule.user), None),
        event_id=next(iter(rule.event_id), None),
        details=Details(hidden_task_user=next(iter(rule.hidden_task_user), None)),
    )
    if not rule.must_match or not rule.must_not_match:
        yield "needs an example in both must_match and must_not_match"
    for examples, is_wanted in ((rule.must_match, True), (rule.must_not_match, False)):
        for example in examples:
            found = alone.behaviours(read_document(example, LANGUAGE), context)
            if bool(found) != is_wanted:
                yield f"{'misses' if is_wanted else 'wrongly matches'}: {example}"


def current_techniques(path: Path) -> set[str]:
    try:
        return {
            each["external_references"][0]["external_id"]
            for each in json.loads(path.read_bytes())["objects"]
            if each["type"] == "attack-pattern"
            and not (each.get("revoked") or each.get("x_mitre_deprecated"))
        }
    except (ValueError, LookupError, TypeError):
        raise RulesError(
            f"{path}: this is not ATT&CK in STIX, as in mitre/cti's enterprise-attack.json"
        ) from None
