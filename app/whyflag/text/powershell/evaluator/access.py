"""Evaluates indexes, properties and method calls."""

from abc import ABC
from dataclasses import dataclass

from whyflag.text.powershell.evaluator import members, statics
from whyflag.text.powershell.evaluator.conversions import items_of, to_text
from whyflag.text.powershell.evaluator.expressions import Expressions, member_name
from whyflag.text.powershell.evaluator.machine import Call, ScriptBlock, collected
from whyflag.text.powershell.evaluator.programs import follow_command_lines, start_process
from whyflag.text.powershell.evaluator.values import (
    FAILURES,
    UNKNOWN,
    Object,
    Type,
    Unknown,
    Value,
    partly_known,
    unknown_from,
)
from whyflag.text.powershell.evaluator.variables import UNSET
from whyflag.text.powershell.syntax import nodes as n

_RUNS_CODE = ("invokescript", "addscript")
_STARTS_PROGRAM = ("start", "shellexecute")
_RUNS_COMMAND_LINE = ("run", "exec", "create", "start")
_LONGEST_PLAIN_ARGUMENT = 120
_FINDS_COMMAND = ("getcommand", "getcmdlet", "getcmdlets", "getcommands", "getcommandname")
_DECODES = ("getstring", "frombase64string", "transformfinalblock", "tochar")
_FILLS_ARGUMENT = ("read", "copy", "copyto", "blockcopy", "nextbytes", "transformblock", "sort", "reverse")


@dataclass
class CommandInfo(Object):
    """What Get-Command finds. It can be run as its name can."""

    name: str

    def text(self) -> str:
        return self.name

    def get(self, name: str) -> Value:
        return {"name": self.name, "definition": self.name, "resolvedcommandname": self.name}[name]


class Access(Expressions, ABC):
    def access(self, node: n.Access) -> Value:
        mark, value, steps = len(self.inputs), self.evaluate(node.target), list(reversed(node.steps))
        owner = node.target  # what to mark as unknown if a call changes it in a way that is not modelled
        while steps:
            step = steps.pop()
            if isinstance(step, n.Index):
                value = self._item(value, self.evaluate(step.index), owner)
            else:
                name, arguments = self.attempt(members.key_of, self.evaluate(step.name)), step.arguments
                if arguments is None and steps and self._invokes_method(value, steps[-1], step):
                    invoked = steps.pop()
                    assert isinstance(invoked, n.Member)
                    arguments, step = (
                        invoked.arguments,
                        n.Member(step.start, invoked.end, step.name, None, step.is_static),
                    )
                if type(value) is Unknown and steps and len(self.inputs) > mark:
                    del self.inputs[mark:]
                if arguments is None:
                    value = self._property(value, name, step)
                else:
                    value = self._call(value, name, arguments, n.Access(node.start, step.end, owner, [step]))
            owner = node
        if type(value) is not str or (not isinstance(step, n.Index) and (arguments is not None)):
            self.record(node, value, mark)
        return value

    def _invokes_method(self, target: Value, following: n.Member | n.Index, step: n.Member) -> bool:
        """As in `$client.('Download' + 'String').Invoke($url)`."""
        if not isinstance(following, n.Member) or following.arguments is None or isinstance(target, dict):
            return False
        return isinstance(following.name, n.Constant) and str(following.name.value).lower() == "invoke"

    def _item(self, target: Value, index: Value, written: n.Node) -> Value:
        # Several letters of a string, or one of an environment variable, are how a command is spelt.
        is_spelling = type(index) is list or (
            isinstance(written, n.Variable) and written.name.startswith("env:")
        )
        return self.attempt(members.item, target, index, self.allowance, obscures=is_spelling)

    def _property(self, target: Value, name: Value, step: n.Member) -> Value:
        if type(target) is Unknown or type(name) is Unknown:
            return unknown_from([target, name], origin=f".{name}" if type(name) is str else "")
        try:
            if isinstance(target, Type):
                return statics.get_static(target.name, name)
            return self.allowance.sized(members.get_property(target, name, self.allowance))
        except FAILURES:
            self.failures += 1
            return unknown_from([], is_obscure=isinstance(target, str))

    def _call(self, target: Value, name: Value, written: list[n.Node], node: n.Access) -> Value:
        mark, arguments = len(self.inputs), [self.evaluate(each) for each in written]
        call = Call(node, arguments, data=written[0] if written else node)
        if type(name) is Unknown:
            if name.is_obscure:
                self.report("unresolved", node)
            return self._not_modelled(target, "", written, call, mark)
        if isinstance(target, str) and node.steps[0].is_static:  # type: ignore[union-attr]
            target = self.converted("type", target)
        if self.with_actions:
            self.note("method", member_name(target, name), call, target)
            if name == "getprocaddress" and isinstance(arguments and arguments[-1], str):
                self.note("import", f"!{arguments[-1].lower()}", Call(node))
        if (result := self._call_on_code(target, name, call)) is not NotImplemented:
            return result
        if name in _STARTS_PROGRAM and len(arguments) > 1 and type(arguments[1]) is not int:
            start_process(self, arguments[0], arguments[1], call, node)
        elif name in _RUNS_COMMAND_LINE:
            follow_command_lines(self, name, arguments, node)
        obscures = name in _DECODES
        if type(target) is Unknown or any(type(each) is Unknown for each in arguments):
            return self._not_modelled(target, name, written, call, mark, obscures)
        self.variables.version += not isinstance(target, str)
        self.variables.growth += isinstance(target, list | members.StringBuilder)
        if (
            target == Type("environment")
            and "environmentvariable" in name
            and type(arguments and arguments[0]) is str
        ):
            return self._environment_variable(name, *arguments[:2])
        if (
            isinstance(target, Type | members.Regex)
            and arguments
            and isinstance(block := arguments[-1], ScriptBlock)
        ):
            arguments = [*arguments[:-1], lambda found: collected(self.invoke(block, Call(node, [found])))]
        try:
            if isinstance(target, Type):
                return self.allowance.sized(statics.call_static(target.name, name, arguments, self.allowance))
            return self.allowance.sized(members.call_method(target, name, arguments, self.allowance))
        except FAILURES:
            is_ours = (
                statics.is_modelled(target.name, name) if isinstance(target, Type) else target is not None
            )
            if isinstance(target, Object | list | bytearray | dict) and isinstance(node.target, n.Variable):
                self.assign(node.target, unknown_from([], is_obscure=isinstance(target, Object | bytearray)))
            return self._not_modelled(
                target, name, written, call, mark, is_ours and not isinstance(target, dict | list)
            )

    def _environment_variable(self, method: str, written: str, value: Value = None) -> Value:
        def get(name: str) -> Value:
            return self.variables.get(f"env:{name.lower()}", is_global=True)

        if method == "expandenvironmentvariables":
            parts = [self.text_of(get(each)) if n % 2 else each for n, each in enumerate(written.split("%"))]
            return (
                partly_known(parts) if Unknown in map(type, parts) else self.attempt(self._joined, "", parts)
            )
        if method == "getenvironmentvariable":
            return unknown_from([], origin=f".{method}") if get(written) is UNSET else get(written)
        if method == "setenvironmentvariable":
            self.variables.set(f"env:{written.lower()}", self.text_of(value), is_global=True)
        return UNKNOWN if method.startswith("get") else None

    def _call_on_code(self, target: Value, name: str, call: Call) -> Value:
        """The methods that compile or run code. NotImplemented for any other."""
        first, *rest = call.positional or [None]
        is_create = name == "create" and isinstance(target, Type) and target.name.endswith("scriptblock")
        if is_create or name in ("newscriptblock", *_RUNS_CODE):
            blocks = (
                [first] if isinstance(first, ScriptBlock) else self.compile(first, call.data or call.node)
            )
            if name in _RUNS_CODE or len(blocks) != 1:
                outputs = [self.invoke(each, Call(call.node, rest)) for each in blocks]
                return collected(outputs[0]) if len(outputs) == 1 and name == "invokescript" else UNKNOWN
            return blocks[0]
        if name in ("invoke", "invokereturnasis") and isinstance(target, ScriptBlock):
            return collected(
                self.invoke(target, Call(call.node, list(items_of(first)) if not rest else call.positional))
            )
        if name == "expandstring" and isinstance(first, str):
            blocks = self.compile(f'@"\n{first}\n"@', call.data or call.node)
            return collected(self.invoke(blocks[0], Call(call.node))) if blocks else UNKNOWN
        if name in _FINDS_COMMAND and isinstance(first, str):
            return collected(self.call_command("get-command", Call(call.node, [to_text(first)])))
        if name == "foreach" and isinstance(first, Type):
            return self.converted(f"{first.name}[]", target)
        if name in ("foreach", "where") and isinstance(first, ScriptBlock):
            command = "foreach-object" if name == "foreach" else "where-object"
            return collected(
                self.call_command(command, Call(call.node, [first], piped=list(items_of(target))))
            )
        return NotImplemented

    def _not_modelled(
        self, target: Value, name: str, written: list[n.Node], call: Call, mark: int, obscures: bool = False
    ) -> Unknown:
        self.effects += 1
        del self.inputs[mark:]
        # A method that is given bytes or a long text may well be a decoder.
        obscures |= any(
            isinstance(each, str | bytearray) and len(each) > _LONGEST_PLAIN_ARGUMENT
            for each in call.positional
        ) and isinstance(target, Type)
        result = unknown_from([target, *call.positional], obscures, origin=f".{name}")
        for node, value in zip(written, call.positional, strict=True):
            self.record_bytes(node, value)
            if isinstance(value, ScriptBlock):
                self.invoke_perhaps(value)
            elif name in _FILLS_ARGUMENT and isinstance(value, list | bytearray | Object):
                self.assign(node, result)
        owner = call.node.target if isinstance(call.node, n.Access) else None
        if (
            isinstance(owner, n.Variable)
            and isinstance(target, list | Object)
            and name.startswith(("a", "w", "insert"))
        ):
            self.assign(owner, result)  # Add, Append or Write, of something unknown
        return result
