"""Reads a team's Sigma rules through pySigma. A rule that cannot be used is listed, with the cause."""

import hashlib
import re
from pathlib import Path
from typing import Any

import regex
import yaml

from whyflag.behaviours.sigma_rules import TEXT, Expression, Group, SigmaRule, SigmaRules, Test, Wildcard
from whyflag.behaviours.yaml_files import syntax_fault, text_of, yaml_files
from whyflag.errors import RulesError, needs_extra
from whyflag.schema import SEVERITIES, Behaviour, Severity

_SHARED_FIELDS = {"computer": "host", "user": "user"}
_FIELDS = {
    "ps_script": _SHARED_FIELDS | {"scriptblocktext": TEXT, "path": "path"},
    "process_creation": _SHARED_FIELDS | {"commandline": TEXT, "image": "image", "parentimage": "parent"},
}
_TECHNIQUE = re.compile(r"t\d{4}(?:\.\d{3})?")
_ALWAYS, _NEVER = Group("and", ()), Group("or", ())
_FLAGS = {"IGNORECASE": regex.IGNORECASE, "MULTILINE": regex.MULTILINE, "DOTALL": regex.DOTALL}


class _UnsupportedError(Exception):
    pass


def read_sigma(folder: Path, level: Severity | None) -> SigmaRules:
    """Matches at `level` and above raise the verdict. With None they only inform."""
    with needs_extra("sigma"):
        from sigma.collection import SigmaCollection
        from sigma.exceptions import SigmaError

    rules, unsupported, digest = [], [], hashlib.sha256(str(level).encode())
    for path in yaml_files(folder):
        digest.update((text := text_of(path)).encode())
        name, documents = path.relative_to(folder).as_posix(), _documents(path, text)
        if any("correlation" in each or "filter" in each for each in documents):
            unsupported.append(f"{name}: correlations and filters are not supported")
            documents = [each for each in documents if "correlation" not in each and "filter" not in each]
        try:
            for rule in SigmaCollection.from_dicts(documents).rules:
                try:
                    rules.append(_converted(rule, name, level))
                except _UnsupportedError as error:
                    unsupported.append(f"{name}: {error}")
        except (SigmaError, TypeError, AttributeError) as error:
            raise RulesError(f"{path}, line {_line_of(error, text)}: {error}") from None
    return SigmaRules(rules, unsupported, digest.hexdigest())


def _documents(path: Path, text: str) -> list[dict[str, Any]]:
    try:
        documents = list(filter(None, yaml.load_all(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))))
    except yaml.YAMLError as error:
        raise syntax_fault(path, error) from None
    except ValueError as error:  # a date that does not exist
        raise RulesError(f"{path}, line {_line_of('date', text)}: {error}") from None
    if not documents or not all(isinstance(each, dict) for each in documents):
        raise RulesError(f"{path}, line 1: this is no Sigma rule")
    return documents


def _line_of(error: object, text: str) -> int:
    """pySigma gives no positions, so this is the line of what its message quotes or names."""
    message = f"{error} {type(error).__name__}".lower()
    quoted = [re.escape(each) for each in re.findall(r"'([^']+)'", message)]
    keys = [
        rf"^\s*{each}:"
        for each in ("condition", "detection", "level", "status", "date", "id")
        if each in message
    ]
    found = next(filter(None, (re.search(each, text, re.I | re.M) for each in [*quoted, *keys])), None)
    return text.count("\n", 0, found.end()) + 1 if found else 1


def _converted(rule: Any, name: str, level: Severity | None) -> SigmaRule:
    source = rule.logsource
    if source.category not in _FIELDS or source.product not in ("windows", None):
        raise _UnsupportedError("it is not for Windows' ps_script or process_creation")
    lacking: set[str] = set()
    tests = [
        _test(each.parsed, _FIELDS[source.category], lacking) for each in rule.detection.parsed_condition
    ]
    if (test := _group("or", tests)) in (_NEVER, _ALWAYS):
        raise _UnsupportedError(f"it needs a field that is not read: {', '.join(sorted(lacking))}")
    written = str(rule.level or "medium")
    severity = next((each for each in SEVERITIES if each == written), SEVERITIES[0])
    behaviour = Behaviour(
        id=f"sigma:{rule.id or name}",
        name=rule.title,
        severity=severity,
        attack=[each.name.upper() for each in rule.tags if _TECHNIQUE.fullmatch(each.name)],
        description=" ".join((rule.description or "").split()),
        matches=[],
        source="sigma",
        author=str(rule.author) if rule.author else None,
        is_decisive=level is not None and SEVERITIES.index(severity) >= SEVERITIES.index(level),
    )
    return SigmaRule(behaviour, source.category == "process_creation", test)


def _test(node: Any, fields: dict[str, str], lacking: set[str]) -> Test:
    """A test of a field that is not read never holds, as in a log that lacks it."""
    from sigma import conditions

    if isinstance(node, conditions.ConditionAND | conditions.ConditionOR):
        parts = [_test(each, fields, lacking) for each in node.args]
        return _group("and" if isinstance(node, conditions.ConditionAND) else "or", parts)
    if isinstance(node, conditions.ConditionNOT):
        part = _test(node.args[0], fields, lacking)
        return _ALWAYS if part == _NEVER else _NEVER if part == _ALWAYS else Group("not", (part,))
    if isinstance(node, conditions.ConditionValueExpression):
        return _value_test(TEXT, node.value, is_keyword=True)
    if not isinstance(node, conditions.ConditionFieldEqualsValueExpression):
        raise _UnsupportedError("its condition selects nothing")
    if node.field.lower() not in fields:
        lacking.add(node.field)
        return _NEVER
    return _value_test(fields[node.field.lower()], node.value)


def _group(operator: Any, parts: list[Test]) -> Test:
    neutral, deciding = (_ALWAYS, _NEVER) if operator == "and" else (_NEVER, _ALWAYS)
    kept = tuple(each for each in parts if each != neutral)
    return deciding if deciding in kept else kept[0] if len(kept) == 1 else Group(operator, kept)


def _value_test(field: str, value: Any, is_keyword: bool = False) -> Test:
    from sigma import types

    if isinstance(value, types.SigmaExpansion):
        return _group("or", [_value_test(field, each, is_keyword) for each in value.values])
    if isinstance(value, types.SigmaNull):  # a field that we lack is unknown, and not empty
        return Wildcard(field, ("",))
    if isinstance(value, types.SigmaRegularExpression):
        flags = sum(_FLAGS[each.name] for each in value.flags)
        return Expression(field, regex.compile(str(value.regexp.original), flags))
    if type(value) is types.SigmaNumber:
        value = types.SigmaString(str(value.number))
    if not isinstance(value, types.SigmaString) or value.contains_placeholder():
        raise _UnsupportedError(f"values of the kind {type(value).__name__} are not supported")
    anything, one = types.SpecialChars.WILDCARD_MULTI, types.SpecialChars.WILDCARD_SINGLE
    pieces: list[list[Any]] = [[]]
    for part in [anything, *value.s, anything] if is_keyword else value.s:
        pieces += [[]] if part is anything else []
        pieces[-1] += [] if part is anything else [part]
    is_cased = isinstance(value, types.SigmaCasedString)
    if not is_cased and one not in value.s:
        return Wildcard(field, tuple("".join(each).lower() for each in pieces))
    texts = ["".join("." if part is one else regex.escape(part) for part in each) for each in pieces]
    pattern = r"\A" * bool(texts[0]) + ".*?".join(filter(None, texts)) + r"\Z" * bool(texts[-1])
    return Expression(field, regex.compile(pattern, regex.DOTALL | regex.IGNORECASE * (not is_cased)))
