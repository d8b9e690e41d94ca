"""The commands that scheduled tasks and WMI consumers hold."""

import html
import re

_TASK_VALUE = re.compile(r"<(Command|Arguments)>(?:\s*+<!\[CDATA\[((?:[^\]]++|\](?!\]>))*+)|([^<]*+))")
_CONSUMER_CODE = re.compile(r'(?:CommandLineTemplate|ScriptText) = "((?:[^"\\]++|\\.)*+)"')
_ESCAPE = re.compile(r"\\(.)")
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t"}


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


def consumer_commands(binding: str) -> list[str]:
    return [_unescaped(each) for each in _CONSUMER_CODE.findall(binding)]


def consumer_command(destination: str) -> str:
    """Sysmon gives it as WMI writes a string."""
    text = destination.strip()
    return _unescaped(text[1:-1]) if text.startswith('"') and text.endswith('"') else text


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda found: _CONTROLS.get(found[1], found[1]), text)
