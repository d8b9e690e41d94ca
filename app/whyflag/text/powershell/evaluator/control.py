"""Runs blocks, branches and loops. Code that may or may not run is run once, and its changes are merged."""

from abc import ABC
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext, suppress
from functools import partial

from whyflag.text.powershell.evaluator.commands import Commands, declared_parameters
from whyflag.text.powershell.evaluator.conversions import is_true, items_of
from whyflag.text.powershell.evaluator.machine import Call, JumpError, Output, ScriptBlock
from whyflag.text.powershell.evaluator.values import (
    OBSCURE,
    UNKNOWN,
    Unknown,
    Value,
    either,
    partly_known,
    unknown_from,
)
from whyflag.text.powershell.evaluator.variables import Changes
from whyflag.text.powershell.syntax import nodes as n

_MOST_ROUNDS_WITH_EFFECTS = 40  # a loop that runs commands is no decoder, and more rounds would teach nothing
_MOST_CALLS_WITH_NO_VALUES = 3
_MOST_REPEATED_CHARACTERS = 6000  # of a function's body, over all its ordinary calls
_MOST_ROUNDS_WITH_EFFECTS_IN_ALL = 600  # of all loops together, since they nest
_PLAIN_VALUES = (str, int, list, bytearray, ScriptBlock)


class Control(Commands, ABC):
    _may_have_jumped = ""  # the keyword of a jump in a branch that may have run
    _calls: tuple[n.Block, ...] = ()  # the functions in progress
    _rounds_with_effects = 0
    _last_try_is_known = False  # nothing in it could have thrown

    def run_block(self, block: n.Block, output: Output) -> None:
        block.was_run = True
        self.allowance.steps -= len(block.lines or ()) // 8
        if block.lines is None:
            self._skip(output)
        for line in block.lines or ():
            if line.statements is None:
                self._skip(output)
            for statement in line.statements or ():
                self.run(statement, output)

    def _skip(self, output: Output) -> None:
        """A line that was not worth parsing."""
        self.effects += 1
        if not output or output[-1] is not UNKNOWN:
            output.append(UNKNOWN)

    def _perhaps(self, run: Callable[[Output], object], output: Output) -> Changes:
        own: Output = []

        def attempt() -> None:
            try:
                run(own)
            except JumpError as jump:
                self._may_have_jumped = "return" if self._may_have_jumped == "return" else jump.keyword

        changes = self.variables.try_out(attempt)
        if own:
            output.append(
                either([own[0], UNKNOWN]) if len(own) == 1 and type(own[0]) is str else unknown_from(own)
            )
        return changes

    def _holds(self, condition: n.Node | None) -> Value:
        mark = len(self.inputs)
        holds = True if condition is None else self.attempt(is_true, self.evaluate(condition))
        del self.inputs[mark:]
        return holds

    def run_if(self, node: n.If, output: Output) -> None:
        outcomes: list[Changes] = []
        for condition, block in node.branches:
            if (holds := self._holds(condition)) is True and not outcomes:
                self.run_block(block, output)
                return
            if holds is not False:
                outcomes.append(self._perhaps(partial(self.run_block, block), output))
            if holds is True:
                break
        else:
            outcomes.append({})
        self.variables.merge(outcomes)

    def run_loop(self, node: n.Loop, output: Output) -> None:
        def rounds() -> Iterator[bool]:
            version = -1
            holds = self._holds(node.condition) if node.tests_first else True
            while holds is True and version != self.variables.version:  # or it would go on for ever
                version = self.variables.version
                yield True
                if node.step:
                    self.evaluate(node.step)
                holds = self._holds(node.condition)
            if type(holds) is Unknown:
                yield False

        def any_round(own: Output) -> None:
            self.run_block(node.body, own)
            if node.step:
                self.evaluate(node.step)

        if node.setup:
            self.evaluate(node.setup)
        self._repeat(rounds(), partial(self.run_block, node.body), any_round, output)

    def run_for_each(self, node: n.ForEach, output: Output) -> None:
        value = self.evaluate(node.items)
        items = [] if value is None else items_of(value)
        current = self.variables.get("_")
        self._for_each(items, partial(self.assign, node.variable), partial(self.run_block, node.body), output)
        self.variables.scopes[-1]["_"] = current  # a `switch` sets it

    def _for_each(
        self,
        items: Sequence[Value],
        assign: Callable[[Value], object],
        body: Callable[[Output], None],
        output: Output,
    ) -> None:
        def rounds() -> Iterator[bool]:
            for item in items:
                assign(item)
                yield type(item) is not Unknown or len(items) > 1

        def any_round(own: Output) -> None:
            assign(unknown_from(items[:1]))
            body(own)

        self._repeat(rounds(), body, any_round, output)

    def _repeat(
        self,
        rounds: Iterator[bool],
        body: Callable[[Output], None],
        any_round: Callable[[Output], None],
        output: Output,
    ) -> None:
        """`rounds` says False when it is not known how many more there are. One then stands for them all."""
        effects, outer_jump, self._may_have_jumped = self.effects, self._may_have_jumped, ""
        growth = self.variables.growth
        try:
            for number, is_certain in enumerate(rounds):
                has_only_effects = self.effects > effects and self.variables.growth == growth
                growth = self.variables.growth
                self._rounds_with_effects += has_only_effects
                is_ordinary = has_only_effects and (
                    number >= _MOST_ROUNDS_WITH_EFFECTS
                    or self._rounds_with_effects > _MOST_ROUNDS_WITH_EFFECTS_IN_ALL
                )
                is_cut = is_certain and not is_ordinary and not self.allowance.may_repeat()
                if not is_certain or is_ordinary or is_cut or self._may_have_jumped:
                    changes = self._perhaps(any_round, output)
                    self.variables.merge([{}, changes], (lambda _: OBSCURE) if is_cut else _after_any_rounds)
                    output += [OBSCURE] * is_cut
                    break
                self.allowance.steps -= 2
                try:
                    body(output)
                except JumpError as jump:
                    if jump.keyword == "return":
                        raise
                    if jump.keyword == "break":
                        break
        finally:
            self._may_have_jumped = "return" if self._may_have_jumped == "return" else outer_jump

    def invoke_for_each(self, block: ScriptBlock, items: Output) -> Output:
        output: Output = []
        outer, self.results, scope = self.results, block.results, self.variables.scopes[-1]
        current = self.variables.get("_")
        try:
            self._for_each(
                items, partial(scope.__setitem__, "_"), partial(self._run_for_item, block.body), output
            )
        finally:
            self.results, scope["_"] = outer, current
        return output

    def call_function(self, function: ScriptBlock, call: Call) -> Output:
        """A function that only runs commands, and decodes nothing, is not followed again and again."""
        body, given = function.body, [*call.positional, *call.named.values(), *(call.piped or ())[:1]]
        is_given_a_value = any(type(each) in _PLAIN_VALUES for each in given)
        most = _MOST_ROUNDS_WITH_EFFECTS if is_given_a_value else _MOST_CALLS_WITH_NO_VALUES
        most = min(most, 1 + _MOST_REPEATED_CHARACTERS // (body.end - body.start + 1))
        is_endless = body in self._calls and any(type(each) is Unknown for each in given)
        if body.ordinary_runs >= most or is_endless:
            self.effects += 1
            return [unknown_from(given)]
        effects, compilations, outer_calls = self.effects, self.compilations, self._calls
        self._calls, body.ordinary_runs = (*outer_calls, body), body.ordinary_runs + 1
        try:
            output = self.invoke(function, call)
        finally:
            self._calls = outer_calls
        gave_a_value = bool(output) and not any(type(each) is Unknown for each in output)
        if self.effects == effects or gave_a_value or (is_given_a_value and self.compilations > compilations):
            body.ordinary_runs = 0
        return output

    def invoke(self, block: ScriptBlock, call: Call, *, in_new_scope: bool = True) -> Output:
        if block.body.was_run and not self.allowance.may_repeat():
            return [OBSCURE]
        output: Output = []
        outer, self.results = self.results, block.results
        outer_jump, self._may_have_jumped = self._may_have_jumped, ""
        self.allowance.steps -= 10 + len(block.body.parameters)
        try:
            with self.variables.new_scope() if in_new_scope else nullcontext(), suppress(JumpError):
                self._bind_parameters(block.body, call)
                if block.is_filter:
                    output = self.invoke_for_each(block, call.piped or [None])
                else:
                    self.run_block(block.body, output)
            if self._may_have_jumped:
                output.append(unknown_from(output))
        finally:
            self.results, self._may_have_jumped = outer, outer_jump
        return output

    def _bind_parameters(self, block: n.Block, call: Call) -> None:
        unnamed, piped = list(call.positional), call.piped
        for declared, (name, is_switch) in zip(
            block.parameters, declared_parameters(block).items(), strict=False
        ):
            target = declared.target if isinstance(declared, n.Assignment) else declared
            if name in call.named or (unnamed and not is_switch):
                self.assign(target, call.named[name] if name in call.named else unnamed.pop(0))
            elif piped and (name == block.piped_parameter or not block.piped_parameter):
                self.assign(target, piped[0] if len(piped) == 1 else UNKNOWN)
            elif isinstance(declared, n.Assignment):
                self.evaluate(declared)
            else:
                self.variables.set(name, None)
        if unnamed or call.piped is not None or block.parameters:
            self.variables.set("args", unnamed)
            self.variables.set("input", piped or [])

    def invoke_perhaps(self, block: ScriptBlock, arguments: Sequence[Value] = ()) -> None:
        unknowns = [UNKNOWN] * len(block.body.parameters)

        def run(output: Output) -> None:
            self.variables.set("_", UNKNOWN)
            self.invoke(block, Call(block.body, [*arguments, *unknowns][: len(unknowns)]), in_new_scope=False)

        self.variables.merge([{}, self._perhaps(run, [])])

    def run_unreached(self, block: ScriptBlock) -> None:
        """A branch that was not taken, or a function that nothing calls: our reasons could be wrong."""

        def run(output: Output) -> None:
            with self.variables.new_scope():
                for declared in block.body.parameters:
                    self.evaluate(declared)  # for what a default hides
                for name in declared_parameters(block.body):
                    self.variables.set(name, UNKNOWN)
                self.run_block(block.body, output)

        outer, self.results = self.results, block.results
        try:
            self._perhaps(run, [])
        finally:
            self.results = outer

    def run_section(self, node: n.Section, output: Output) -> None:
        piped = self.variables.get("input")
        if node.keyword == "process" and isinstance(piped, list) and piped:
            receiver = self._calls[-1].piped_parameter if self._calls else ""
            self._for_each(
                piped, partial(self._receive, receiver), partial(self._run_for_item, node.body), output
            )
        elif node.keyword == "catch" and self._last_try_is_known:
            return
        elif node.keyword == "catch":
            self.variables.merge([{}, self._perhaps(partial(self.run_block, node.body), output)])
        else:
            doubts = self.effects + self.failures
            self.run_block(node.body, output)
            self._last_try_is_known = self.effects + self.failures == doubts

    def _receive(self, parameter: str, item: Value) -> None:
        for name in filter(None, ("_", parameter)):
            self.variables.set(name, item)

    def _run_for_item(self, block: n.Block, output: Output) -> None:
        try:
            self.run_block(block, output)
        except JumpError as jump:
            if jump.keyword != "return":  # which only ends this item
                raise


def _after_any_rounds(values: list[Value]) -> Value:
    """A variable's value before a loop, if it had one, and after a round."""
    merged = either(values)
    return (
        partly_known([merged, UNKNOWN])
        if type(merged) is Unknown and merged.texts != UNKNOWN.texts
        else merged
    )
