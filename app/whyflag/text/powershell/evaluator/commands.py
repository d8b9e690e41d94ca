"""Evaluates pipelines: finds what each command's name stands for, and binds its arguments."""

from abc import ABC
from collections.abc import Sequence

from whyflag.text.powershell.evaluator.access import Access, CommandInfo
from whyflag.text.powershell.evaluator.cmdlets import CMDLETS
from whyflag.text.powershell.evaluator.machine import Call, Output, ScriptBlock, collected, emit
from whyflag.text.powershell.evaluator.programs import launch
from whyflag.text.powershell.evaluator.values import FAILURES, HOLE, Unknown, Value, unknown_from
from whyflag.text.powershell.names import ALIASES, COMMANDS, PARAMETERS, full_parameter, program_name
from whyflag.text.powershell.syntax import nodes as n

_LONGEST_NAME = 300


class Commands(Access, ABC):
    def pipeline(self, node: n.Pipeline | n.Command) -> Value:
        mark, elements = len(self.inputs), node.elements if isinstance(node, n.Pipeline) else [node]
        output: Output | None = None
        for place, element in enumerate(elements):
            if isinstance(element, n.Command):
                piped_from = n.Node(node.start, elements[place - 1].end) if place else None
                output = self._command(element, output, piped_from)
            else:
                emit(self.evaluate(element), output := [])
        value = collected(output or [])
        self.record(node, value, mark)
        return value

    def _command(self, node: n.Command, piped: Output | None, piped_from: n.Node | None) -> Output:
        mark, name = len(self.inputs), self.evaluate(node.name)
        if isinstance(name, CommandInfo):
            self.record(node.name, name.name, mark, always=True)
        del self.inputs[mark:]
        arguments = [
            (each, None if isinstance(each, n.Parameter) else self.evaluate(each)) for each in node.arguments
        ]
        data = next((each for each, _ in arguments if not isinstance(each, n.Parameter)), piped_from)
        call = Call(node, piped=piped, data=data)
        if isinstance(name, ScriptBlock):
            _bind(call, arguments, declared_parameters(name.body))
            return self.invoke(name, call, in_new_scope=node.operator != ".")
        return self.call_command(name, call, arguments)

    def call_command(self, name: Value, call: Call, arguments: Sequence[tuple[n.Node, Value]] = ()) -> Output:
        written = self.text_of(name)
        if isinstance(written, Unknown):
            # A known program in an unknown folder is known well enough.
            tails = {each.rpartition(HOLE)[2] for each in written.texts}
            if written.is_obscure and not all("\\" in tail for tail in tails):
                self.report("unresolved", call.node)
            runners = [each for each in written.texts if self._resolved(each) == "invoke-expression"]
            written = tails.pop() if len(tails) == 1 and "\\" in min(tails) else min(runners, default="")
        name = self._resolved(written)
        if function := self.functions.get(name):
            _bind(call, arguments, declared_parameters(function.body))
            self.note("command", name, call)
            return self.call_function(function, call)
        _bind(call, arguments, parameters := PARAMETERS.get(name, {}))
        if name:
            self.note("command", name, call)
        if cmdlet := CMDLETS.get(name):
            positions = [each for each, is_switch in parameters.items() if not is_switch]
            try:
                return cmdlet(self, call, call.by_name(positions))
            except FAILURES:
                pass
        launch(self, name, call, arguments)
        return self._not_modelled_command(name, call, arguments)

    def _resolved(self, written: str) -> str:
        name = written[:_LONGEST_NAME].lower()
        name = self.aliases.get(name) or name
        if name in self.functions and name not in ALIASES:  # an alias comes before a function
            return name
        name = ALIASES.get(name) or program_name(name)
        return f"get-{name}" if f"get-{name}" in COMMANDS else name  # PowerShell tries that too

    def _not_modelled_command(
        self, name: str, call: Call, arguments: Sequence[tuple[n.Node, Value]]
    ) -> Output:
        self.effects += 1
        for node, value in arguments:
            self.record_bytes(node, value)
            if isinstance(value, ScriptBlock):
                self.invoke_perhaps(value)
        # What a command gives is no more obscure for its arguments being so.
        origins = unknown_from([call.piped, *(value for _, value in arguments)], origin=name).origins
        # But text that is piped into it may be decoded by it.
        is_obscure = unknown_from([call.piped]).is_obscure or any(
            type(each) is str for each in (call.piped or ())[:1]
        )
        return [Unknown(is_obscure=is_obscure, origins=origins)]


def declared_parameters(block: n.Block) -> dict[str, bool]:
    """Each parameter's name, and whether it is a switch."""
    found = {}
    for declared in block.parameters:
        target, is_switch = declared.target if isinstance(declared, n.Assignment) else declared, False
        while isinstance(target, n.Cast):
            is_switch |= target.type_name == "switch"
            target = target.operand
        if isinstance(target, n.Variable):
            found[target.name] = is_switch
    return found


def _bind(call: Call, arguments: Sequence[tuple[n.Node, Value]], parameters: dict[str, bool]) -> None:
    waiting = None  # the parameter whose value comes next
    for node, value in arguments:
        call.words.append(
            f"-{full_parameter(node.name, parameters)}" if isinstance(node, n.Parameter) else value
        )
        if isinstance(node, n.Parameter):
            call.named[name := full_parameter(node.name, parameters)] = True
            waiting = None if parameters.get(name) else name
        elif waiting:
            call.named[waiting], waiting = value, None
        elif isinstance(node, n.Variable) and node.is_splat and isinstance(value, dict):
            call.named |= (named := {full_parameter(key, parameters): each for key, each in value.items()})
            call.words[-1:] = [word for key, each in named.items() for word in (f"-{key}", each)]
        else:
            call.positional.append(value)
