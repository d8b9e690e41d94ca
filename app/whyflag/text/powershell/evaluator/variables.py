"""Variables in nested scopes, and what they hold after code that may or may not have run."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

from whyflag.text.allowance import Allowance
from whyflag.text.powershell.evaluator.values import UNKNOWN, Unknown, Value, either
from whyflag.text.powershell.names import VARIABLES

UNSET = Unknown()  # PowerShell would give null, but a log may lack the code that set the variable

_STEPS_PER_CHANGE = 4

Scope = dict[str, Value]


class Change(NamedTuple):
    scope: Scope
    name: str
    value: Value


Changes = dict[tuple[int, str], Change]


class Variables:
    def __init__(self, environment: Mapping[str, str], allowance: Allowance) -> None:
        self._allowance = allowance
        self.scopes: list[Scope] = [VARIABLES | {f"env:{name}": value for name, value in environment.items()}]
        self.version = 0  # rises when a known value changes. A loop that leaves it alone is endless
        self.growth = 0  # rises when a known text or array gets longer or is filled, as in a decoder
        self._before: Changes | None = None

    def get(self, name: str, is_global: bool = False) -> Value:
        for scope in self.scopes[:1] if is_global else reversed(self.scopes):
            if name in scope:
                return scope[name]
        return UNSET

    def set(self, name: str, value: Value, is_global: bool = False) -> None:
        if name in ("null", "true", "false"):
            return
        scope = self.scopes[0 if is_global else -1]
        self._write(scope, name, Unknown() if value is UNSET else value)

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
