"""Fields that a product has packed into the text of one field."""

import html
import re
from contextlib import suppress

import yaml

_HAYABUSA_PAIR = re.compile(r"(?:\A| ¦ )([\w\[\]]{1,40}): ?")
_HAYABUSA_LINE = re.compile(r"(?:\A|\r?\n|\t)([\w\[\]]{1,40}): ")  # with --multiline or --tab-separator
_YAML_KEY = re.compile(r"^(\w[\w ]{0,60}):(?: |\r?$)", re.MULTILINE)
_STILL_ESCAPED = re.compile(r"(?:[^<>&]++|&(?:lt|gt|amp|quot|apos);)*+")
# Wazuh escapes backslashes and quotes a second time, unless a pipeline has undone that already.
_WAZUH_ESCAPED = re.compile(r'(?:[^\\"]++|\\[\\"])*+')
_WAZUH_ESCAPE = re.compile(r'\\([\\"])')


def hayabusa_fields(text: str) -> dict[str, list[object]]:
    before, *pairs = (_HAYABUSA_PAIR if " ¦ " in text else _HAYABUSA_LINE).split(text.lstrip())
    return {} if before else _gathered(pairs[::2], pairs[1::2])


def chainsaw_fields(text: str) -> dict[str, list[object]]:
    """It writes YAML. Each value is parsed alone, so that a bad one costs no other."""
    before, *pairs = _YAML_KEY.split(text.removeprefix("---").lstrip())
    return {} if before else _gathered(pairs[::2], [_yaml_value(each) for each in pairs[1::2]])


def _yaml_value(written: str) -> object:
    if written.startswith(("'", '"', "|", "\n- ")):
        with suppress(yaml.YAMLError, RecursionError):
            value = yaml.load(f"a: {written}", yaml.BaseLoader)["a"]
            if all(isinstance(each, str) for each in (value if isinstance(value, list) else [value])):
                return value
    return "" if written.strip() == "null" else written.rstrip("\r\n")


def _gathered(names: list[str], values: list[str] | list[object]) -> dict[str, list[object]]:
    fields: dict[str, list[object]] = {}
    for name, value in zip(names, values, strict=True):
        fields.setdefault(name, []).extend(value if isinstance(value, list) else [value])
    return fields


def without_entities(value: str) -> str:
    return html.unescape(value) if _STILL_ESCAPED.fullmatch(value) else value


def from_wazuh(value: str) -> str:
    return without_entities(_WAZUH_ESCAPE.sub(r"\1", value) if _WAZUH_ESCAPED.fullmatch(value) else value)
