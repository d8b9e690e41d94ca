"""A team's YAML files. Each fault names the file, the line and the cause."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, TypeVar

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError

from whyflag.errors import InvalidInputError, RulesError
from whyflag.text.files import files_under, read_text

Shape = TypeVar("Shape", bound=BaseModel)

# Every value is read as text, so that `no`, `1102` and a hash of digits stay what was typed.
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True, str_min_length=1)


class Versioned(Strict):
    version: Literal["1"]


def yaml_files(place: Path, *, may_be_empty: bool = False) -> list[Path]:
    paths = [each for each in files_under(place) if each.suffix.lower() in (".yml", ".yaml")]
    if not place.is_dir():
        return paths or [place]
    if not (paths or may_be_empty):
        raise RulesError(f"{place}: no .yaml or .yml file here")
    return paths


def text_of(path: Path) -> str:
    try:
        return read_text(path)
    except InvalidInputError as error:
        raise RulesError(f"{path}: {error}") from None


def syntax_fault(path: Path, error: yaml.YAMLError) -> RulesError:
    mark = getattr(error, "problem_mark", None)
    cause = getattr(error, "problem", None) or getattr(error, "reason", "it cannot be read")
    return RulesError(f"{path}{f', line {mark.line + 1}' if mark else ''}: not valid YAML: {cause}")


class YamlFile:
    def __init__(self, path: Path) -> None:
        # Text that is pasted from a web page has no-break spaces, and a pattern with one would never match.
        self.path, self.text = path, text_of(path).replace("\u00a0", " ")
        try:
            self._root = yaml.compose(self.text, _LOADER)
        except yaml.YAMLError as error:
            raise syntax_fault(path, error) from None

    def read(self, shape: type[Shape]) -> Shape:
        try:
            return shape.model_validate(self._value(self._root) if self._root else {})
        except RecursionError:
            raise self.fault([], "it nests too deep") from None
        except ValidationError as error:
            # A misspelt key is also a missing one, and is the more helpful to name.
            first = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
            key = next((each for each in reversed(first["loc"]) if isinstance(each, str)), "the file")
            cause = {"extra_forbidden": f"`{key}` is unknown or misspelt", "missing": f"`{key}` is missing"}
            cause["date_from_datetime_parsing"] = f"write `{key}` as year-month-day, such as 2031-12-31"
            message = first["msg"].removeprefix("Value error, ")
            said = message if first["type"] == "value_error" else f"`{key}`: {message}"
            raise self.fault(first["loc"], cause.get(first["type"], said)) from None

    def fault(self, keys: Sequence[str | int], cause: str) -> RulesError:
        return RulesError(f"{self.place(keys)}: {cause}")

    def place(self, keys: Sequence[str | int]) -> str:
        """The file, and the line of the deepest of these keys that it has."""
        node = self._root
        for key in keys:
            if isinstance(node, yaml.SequenceNode) and isinstance(key, int) and key < len(node.value):
                node = node.value[key]
            elif isinstance(node, yaml.MappingNode):
                names = ("all", "any", "not") if key == "parts" else (key,)
                node = next((value for name, value in node.value if name.value in names), node)
        return f"{self.path}, line {node.start_mark.line + 1 if node else 1}"

    def _value(self, node: yaml.Node) -> Any:
        if isinstance(node, yaml.SequenceNode):
            return [self._value(each) for each in node.value]
        if not isinstance(node, yaml.MappingNode):
            return node.value
        found = {}
        for key, value in node.value:
            if not isinstance(key.value, str) or key.value in found:  # YAML readers silently keep the last
                raise RulesError(
                    f"{self.path}, line {key.start_mark.line + 1}: a key is repeated or is no text"
                )
            found[key.value] = self._value(value)
        return found
