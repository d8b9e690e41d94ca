"""Resolves what cmd would run: carets, `set`, both kinds of expansion, `call` and simple loops.

Variables are expanded as each command is reached. cmd does that only with `call` or `!`, and obfuscated lines
use those, so this reads them right and reads a faulty one as its author meant it.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress

from whyflag.text.allowance import Allowance, OverBudgetError

_DEEPEST = 12
_SEPARATORS = r"[\s,;]"
LAUNCHER = re.compile(
    rf"""(?<![^\s"'\\/(,;@])(?:cmd(?:\.exe)?|%comspec%)"?(?:{_SEPARATORS}*+/[^\s/ckr"][^\s/"]*+)*+
        {_SEPARATORS}*+/[ckr]{_SEPARATORS}*+""",
    re.IGNORECASE | re.VERBOSE,
)
_COMMAND = re.compile(r'((?:\^(?:\r\n|[\s\S])?|"[^"\r\n]*+"?|>&|[^&|"^\r\n])*+)(\|(?!\|)|[&|\r\n]++|\Z)')
_CARET = re.compile(r'\^(?:\r?\n)?([\s\S]?)|("[^"\r\n]*+"?)')
_VARIABLE = re.compile(
    r"([%!])([^%!:\r\n]{1,100}+)(?::(?:~\s*+([-+]?\d{1,6})\s*+(?:,\s*+([-+]?\d{1,6})\s*+)?|([^=%]++)=([^%!]*+)))?\1"
)
_OPENING = re.compile(rf"(?:{_SEPARATORS}|[@(])*+")
_CALL = re.compile(rf"call{_SEPARATORS}++", re.IGNORECASE)
_SET = re.compile(r'set\s++(?!/)("?)([^="]++)=(.*)', re.IGNORECASE | re.DOTALL)
_IF = re.compile(
    r"if[\s,;]++(?:/i\s++)?([^\s=,;]++)[\s,;]*+(==|equ|geq|leq|gtr|lss)[\s,;]*+([^\s,;]++)", re.IGNORECASE
)
_IF_UNKNOWN = re.compile(
    r"""if\s++(?:/i\s++)?(?:not\s++)?
        (?:(?:exist|defined|errorlevel)\s++|(?:"[^"]*+"|[^\s=]++)\s*+(?:==|equ|neq|geq|leq|gtr|lss)\s*+)
        (?:"[^"]*+"|\S++)\s*+""",
    re.VERBOSE | re.IGNORECASE,
)
_FOR = re.compile(
    rf"(?:{_SEPARATORS}|[@(])*+for{_SEPARATORS}++(/l{_SEPARATORS}++)?(%%?\S){_SEPARATORS}++in{_SEPARATORS}*+"
    rf"\(([^)]*+)\){_SEPARATORS}*+do{_SEPARATORS}*+(\(\s*?\n[^()]*+\)|[^\r\n]*+)",
    re.IGNORECASE,
)
_ESCAPED_FOR = re.compile(r"[ \t,;@(^]*+f\^*+o\^*+r[\s,;^][^\r\n]*+", re.IGNORECASE)
# A program's name that is cut from a variable, or put together from several, or is a loop's variable.
_UNRESOLVED_PROGRAM = re.compile(
    r'"?(?:[^\s%!]*+[%!][^\s%!]++(?:(?<=:~)|[%!]{2})|[%!]\w++:|![^\s!]++!\s*+\Z|%%?[a-zA-Z](?![\w%]))'
)
_STREWN = re.compile(r"%\w++%[a-zA-Z]{1,3}+%\w++%[a-zA-Z]{1,3}+[%\s]")
_NEARBY = 200
_FOR_OVER_TEXT = re.compile(
    r"""for\s++/[frd]\s[^(]*+\((?:\s*+['`]([^'`]*+))?[^)]*+\)\s*+do\s*+(.*)""", re.IGNORECASE | re.DOTALL
)
_ECHO = re.compile(r"echo[\s.,;/]", re.IGNORECASE)
_BEFORE_AN_OPERATOR = re.compile(r"[^&|\r\n]{0,1000}+")


class Cmd:
    def __init__(self, known: Mapping[str, str], allowance: Allowance) -> None:
        self._known, self._allowance = known, allowance
        self.variables: dict[str, str] = {}
        self._unused: dict[str, None] = {}
        self.commands: list[tuple[str, str | None]] = []  # each with the text that `echo` pipes into it
        self.was_disguised = False  # whether the commands differ from what is written
        self.is_complete = True
        self.has_unresolved = False  # whether a program that it runs could not be worked out

    def run(self, text: str) -> None:
        try:
            self._run(text, 0)
        except OverBudgetError:
            self.is_complete = False

    def resolved_text(self) -> str:
        """One command on each line, after the variables that none of them took in."""
        lines = [f"set {name}={self.variables[name]}" for name in self._unused]
        lines += [
            command if piped is None else f"echo {piped}| {command}" for command, piped in self.commands
        ]
        return "\n".join(lines)

    def _run(self, text: str, depth: int) -> None:
        if depth > _DEEPEST:
            raise OverBudgetError
        position, piped = 0, None
        while position < len(text):
            self._allowance.take_steps(5)
            if "\n" not in text and (inner := _launched(text, position)) is not None:
                self._run(inner, depth + 1)
                return
            if loop := _FOR.match(text, position):
                self._loop(loop, depth)
                position = loop.end()
                continue
            if (line := _ESCAPED_FOR.match(text, position)) and "^" in line[0]:
                self.was_disguised, position = True, line.end()
                self._run(line[0].replace("^", ""), depth + 1)
                continue
            found = _COMMAND.match(text, position)
            assert found is not None  # it matches the empty string
            command, position = self._resolved(found[1]), found.end()
            if found[2] == "|" and _ECHO.match(command):
                piped = command[len("echo ") :]
            elif command.strip():
                self._command(command, piped, depth)
                piped = None

    def _command(self, command: str, piped: str | None, depth: int) -> None:
        if called := _CALL.match(command):
            self._run(command[called.end() :].replace("%%", "%"), depth + 1)
        elif assigned := _SET.match(command):
            quote, name, value = assigned.groups()
            self.variables[name.lower()] = value.rpartition('"')[0] if quote and '"' in value else value
            self._unused[name.lower()] = None
        elif (test := _IF.match(command)) and (holds := _holds(*test.groups())) is not None:
            self._run(command[test.end() :] * holds, depth + 1)
        elif test := _IF_UNKNOWN.match(command):
            self._run(command[test.end() :], depth + 1)
        elif parsing := _FOR_OVER_TEXT.match(command):  # what the loop reads is unknown
            for each in filter(None, parsing.groups()):
                self._run(each, depth + 1)
        elif (inner := _launched(command, 0)) is not None:
            self._run(inner, depth + 1)
        elif piped is not None and command.strip().lower() in ("cmd", "cmd.exe"):
            self._run(piped, depth + 1)
        else:
            self.commands.append((command.strip(), piped))
            self.has_unresolved |= bool(_UNRESOLVED_PROGRAM.match(command))

    def _loop(self, loop: re.Match[str], depth: int) -> None:
        is_counted, variable, listed, body = loop.groups()
        items: Iterator[object] = iter(re.findall(r"[^\s,;=]++", self._resolved(listed)))
        if is_counted:
            with suppress(ValueError):
                first, step, last = map(int, map(str, items))
                items = iter(range(first, last + (1 if step > 0 else -1), step))
        for item in items:
            self._allowance.take_steps(5 + len(body) // 50)
            self._run(body.replace(variable, str(item)), depth + 1)

    def _resolved(self, written: str) -> str:
        text = self._expanded(written)
        if "^" in text:
            plain = _CARET.sub(lambda found: found[2] or found[1], text)
            self.was_disguised |= plain != text
            text = self._expanded(plain)
        opening = _OPENING.match(text)
        assert opening is not None  # it matches the empty string
        text = text[opening.end() :]
        return text.rstrip().removesuffix(")") if text.count(")") > text.count("(") else text

    def _expanded(self, text: str) -> str:
        pieces, position, size = [], 0, 0
        while found := _VARIABLE.search(text, position):
            value = self._value(found)
            # The closing mark of an unknown name may open the next one.
            end = found.start() + 1 if value is None else found.end()
            pieces += [text[position : found.start()], found[1] if value is None else value]
            position, size = end, size + len(pieces[-1])
            self._allowance.take_steps(1 + len(pieces[-1]) // 256)
            self._allowance.check_size(size)
        return "".join([*pieces, text[position:]])

    def _value(self, found: re.Match[str]) -> str | None:
        _, name, start, length, old, new = found.groups()
        value = self.variables.get(name.lower(), self._known.get(name.lower()) if start or old else None)
        if value is None:
            if found[1] == "!" or not _breaks_words(found):
                return None
            value = ""
        self.was_disguised = True
        self._unused.pop(name.lower(), None)
        if start:
            rest = value[int(start) :]
            return rest[: int(length)] if length else rest
        if old and old[0] == "*":
            return re.sub(rf"\A.*?{re.escape(old[1:])}", lambda _: new, value, count=1, flags=re.IGNORECASE)
        if old:
            self._allowance.check_size(len(value) * max(1, len(new)) // len(old))
            return re.sub(re.escape(old), lambda _: new, value, flags=re.IGNORECASE)
        return value


def _breaks_words(variable: re.Match[str]) -> bool:
    """A batch file drops a variable that is not set, so many of them can break up the words of a line."""
    line, (start, end) = variable.string, variable.span()
    around = line[start - 1 : start] + line[end : end + 1]
    is_strewn = _STREWN.search(line, max(0, start - _NEARBY), end + _NEARBY) is not None
    return variable[2].isalnum() and (is_strewn or (len(around) == 2 and around.isalpha()))


def _launched(text: str, position: int) -> str | None:
    """What follows `cmd /c`, also behind another launcher. cmd takes off the first and the last quote."""
    head = _BEFORE_AN_OPERATOR.match(text, position)
    assert head is not None  # it matches the empty string
    launcher = LAUNCHER.search(text, position, head.end())
    if launcher is None or re.search(
        r"(?i)powershell|pwsh|\bset\s|\becho\s", text[position : launcher.start()]
    ):
        return None
    inner = text[launcher.end() :].strip()
    if inner.startswith('"') and not re.match(r'"[^"&|<>^]*+(?<=\.exe)"(?!\Z)', inner, re.IGNORECASE):
        before, quote, after = inner[1:].rpartition('"')
        return before + after if quote else after
    return inner


def _holds(left: str, operator: str, right: str) -> bool | None:
    """None unless both sides are numbers, as where a loop tests for its last round."""
    with suppress(ValueError):
        difference = int(left.strip('"')) - int(right.strip('"'))
        return {
            "geq": difference >= 0,
            "leq": difference <= 0,
            "gtr": difference > 0,
            "lss": difference < 0,
        }.get(operator.lower(), difference == 0)
    return None
