"""Variables in nested scopes, and what they hold after code that may or may not have run."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

from whyflag.text.allowance import Allowance
from whyflag.text.powershell.evaluator.values import ANYTHING, UNKNOWN, Unknown, Value, either
from whyflag.text.powershell.names import VARIABLES

UNSET = Unknown(
    is_unset=True
)  # PowerShell would give null, but a log may lack the code that set the variable

_STEPS_PER_CHANGE = 4
_ENVIRONMENT = [name for name in VARIABLES if name.startswith("env:")]

Scope = dict[str, Value]


class Change(NamedTuple):
    scope: Scope
    name: str
    value: Value


Changes = dict[tuple[int, str], Change]


class Variables:
    def __init__(self, allowance: Allowance) -> None:
        self._allowance = allowance
        self.scopes: list[Scope] = [dict(VARIABLES)]
        self._environment = set(_ENVIRONMENT)
        self.version = 0  # rises when a known value changes. A loop that leaves it alone is endless
        self.growth = 0  # rises when a known text or array gets longer or is filled, as in a decoder
        self._before: Changes | None = None

    @property
    def environment(self) -> Mapping[str, str]:
        """The environment variables whose values are known."""
        return {
            name[4:]: value for name in self._environment if type(value := self.scopes[0].get(name)) is str
        }

    def get(self, name: str, is_global: bool = False) -> Value:
        for scope in self.scopes[:1] if is_global else reversed(self.scopes):
            if name in scope:
                return scope[name]
        return UNSET

    def set(self, name: str, value: Value, is_global: bool = False) -> None:
        if name in ("null", "true", "false"):
            return
        if name.startswith("env:"):
            self._environment.add(name)
            is_global = True
        scope = self.scopes[0 if is_global else -1]
        if type(value) is Unknown and (value.is_unset or (not value.label and value.texts == ANYTHING)):
            value = value.named(value.label or name)
        self._write(scope, name, value)

    def _write(self, scope: Scope, name: str, value: Value) -> None:
        old = scope.get(name, UNSET)
        if self._before is not None and (id(scope), name) not in self._before:
            self._before[id(scope), name] = Change(scope, name, old)
        self.version += old is not value and type(value) is not Unknown
        if type(value) in (str, list) and type(old) is type(value) and len(value) > len(old):
            self.growth += type(value) is list or value.startswith(old) or value.endswith(old)
        scope[name] = value

    @contextmanager
    def new_scope(self) -> Iterator[None]:
        self.scopes.append({})
        try:
            yield
        finally:
            self.scopes.pop()

    def try_out(self, run: Callable[[], object]) -> Changes:
        """What `run` assigns, which is then undone."""
        outer, before = self._before, Changes()
        self._before = before
        try:
            run()
        finally:
            self._before = outer
            self._allowance.steps -= _STEPS_PER_CHANGE * len(before)
            live = set(map(id, self.scopes))  # the variables of a function that has returned are gone
            after = {
                key: Change(scope, name, scope[name])
                for key, (scope, name, _) in before.items()
                if key[0] in live
            }
            for scope, name, value in before.values():
                if value is UNSET:
                    del scope[name]
                else:
                    scope[name] = value
        return after

    def merge(self, outcomes: list[Changes], combine: Callable[[list[Value]], Value] = either) -> None:
        """One of the outcomes happened. For a variable that was unset, only those that set it count."""
        changed = {key: each for changes in outcomes for key, each in changes.items()}
        self._allowance.steps -= len(changed) * len(outcomes)
        for key, (scope, name, _) in changed.items():
            values = [
                changes[key].value if key in changes else scope.get(name, UNSET) for changes in outcomes
            ]
            self._write(scope, name, combine([each for each in values if each is not UNSET] or [UNKNOWN]))
