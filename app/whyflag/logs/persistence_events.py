"""The commands that scheduled tasks, WMI consumers and registry values hold."""

import html
import re

_TASK_VALUE = re.compile(r"<(Command|Arguments)>(?:\s*+<!\[CDATA\[((?:[^\]]++|\](?!\]>))*+)|([^<]*+))")
_HIDDEN_TASK = re.compile(r"<Hidden>\s*+(?:true|1)\s*+<")
_TASK_USER = re.compile(r"<(?:UserId|GroupId)>([^<]*+)")
_CONSUMER_CODE = re.compile(r'(?:CommandLineTemplate|ScriptText) = "((?:[^"\\]++|\\.)*+)"')
_ESCAPE = re.compile(r"\\(.)")
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t"}
# The values that Windows runs, and the Run box's list of what was typed into it.
_RUN_VALUE = re.compile(
    r"""\\(?:Run|RunOnce|RunOnceEx|RunServices|RunServicesOnce)(?:\\|$)|\\RunMRU\\[a-z]$
    |\\(?:Winlogon\\(?:Shell|Userinit|Taskman)|Windows\\Load|Command\ Processor\\AutoRun|ImagePath
        |FailureCommand|Debugger|MonitorProcess|StubPath|BootExecute|UserInitMprLogonScript)$
    |\\shell\\[^\\]++\\command(?:\\(?!DelegateExecute)[^\\]*+)?$""",
    re.IGNORECASE | re.VERBOSE,
)
_NO_TEXT = re.compile(r"(?i)[DQ]WORD \(.*|Binary Data|\(Empty\)|\d++")


def task_commands(definition: str) -> list[str]:
    """Each action of a task's XML. Exports cut and flatten it, so it need not be well formed."""
    commands: list[str] = []
    for tag, literal, escaped in _TASK_VALUE.findall(definition):
        value = (literal or html.unescape(escaped)).strip()
        if tag == "Arguments" and commands:
            commands[-1] += f" {value}"
        else:
            commands.append(f'"{value}"' if " " in value and '"' not in value else value)
    return commands


def hidden_task_user(definition: str) -> str | None:
    """Its triggers can name users too, so only its principal counts."""
    principal = definition.partition("<Principals>")[2].partition("</Principals>")[0]
    user = _TASK_USER.search(principal)
    return user[1].strip() if user and _HIDDEN_TASK.search(definition) else None


def consumer_commands(binding: str) -> list[str]:
    return [_unescaped(each) for each in _CONSUMER_CODE.findall(binding)]


def consumer_command(destination: str) -> str:
    """Sysmon gives it as WMI writes a string."""
    text = destination.strip()
    return _unescaped(text[1:-1]) if text.startswith('"') and text.endswith('"') else text


def registry_command(path: str, data: str) -> str | None:
    if not _RUN_VALUE.search(path) or _NO_TEXT.fullmatch(data.strip()):
        return None
    if "\\runmru\\" in path.lower():
        data = data.removesuffix("\\1")
    return re.sub(r"%%(\w++)%%", r"%\1%", data)  # Sysmon doubles them


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda found: _CONTROLS.get(found[1], found[1]), text)
