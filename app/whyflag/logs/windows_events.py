"""The code in Windows' own events, from their fields, their unnamed values or their rendered message."""

import html
import re
from collections.abc import Sequence

from whyflag.logs import field_names
from whyflag.logs.field_text import FieldText
from whyflag.logs.kinds import Kind
from whyflag.logs.messages import labelled_fields
from whyflag.logs.persistence_events import (
    consumer_command,
    consumer_commands,
    registry_command,
    task_commands,
)
from whyflag.logs.powershell_events import POWERSHELL_MESSAGE, calls_in, calls_of_ecs, host_details, rebuilt
from whyflag.logs.record_fields import Fields

_PARAMETER = re.compile(r"<Param>((?:[^<]++|<(?!/?Param>))*+)")
_BARE_PROGRAM = re.compile(r'"[^"]*+"|[^\s"]*+')


def name_unnamed_values(fields: Fields, kind: Kind) -> None:
    values = fields.raw("values")
    if not values and (xml := fields.first("values_xml")):
        values = [html.unescape(each) for each in _PARAMETER.findall(xml)]
    numbered = [fields.first("first_value"), fields.first("second_value"), fields.first("third_value")]
    if values or any(numbered):
        _name_values(fields, kind, values or numbered)


def _name_values(fields: Fields, kind: Kind, values: Sequence[object]) -> None:
    event_id = kind.code_event or (kind.event_id if kind.log in (None, "sysmon", "security") else None) or 0
    if event_id in field_names.HOST_EVENTS and len(values) < 3:  # EvtxECmd and Wazuh join them
        joined = "\n".join(str(each) for each in values if each)
        fields.add({"ContextInfo": joined, "Payload": joined}, "EventData")
    else:
        names = field_names.SYSMON_POSITIONS.get((event_id, len(values))) or field_names.POSITIONS.get(
            event_id, {}
        )
        fields.add({name: values[place] for place, name in names.items() if place < len(values)}, "EventData")


def read_message(fields: Fields, kind: Kind) -> None:
    """Adds the message's labelled values, for an export that has little else."""
    message = fields.first("message")
    labelled, values = labelled_fields(message, kind.code_event)
    fields.add(labelled, "Message")
    if "instance of " in message:
        fields.add({"PossibleCause": message}, "Message")
    if kind.code_event in field_names.SERVICE_EVENTS and not fields.texts("service_program"):
        _name_values(fields, kind, values)


def persistent_commands(fields: Fields, kind: Kind) -> list[FieldText]:
    """What a task, a service or a WMI consumer will run."""
    found = []
    for field, commands_in in (("task", task_commands), ("consumer_binding", consumer_commands)):
        for text, name in fields.named_texts(field):
            found += [FieldText(command, name) for command in commands_in(text)]
    if kind.code_event in field_names.SERVICE_EVENTS or (kind.event_id is None and not found):
        programs = fields.named_texts("service_program")
        found += [each for each in programs if kind.code_event or "service" in each.field.lower()]
    if kind.code_event == field_names.CONSUMER_EVENT and (kind.log or not fields.processes):
        found += [each._replace(text=consumer_command(each.text)) for each in fields.named_texts("consumer")]
    return found


def registry_commands(fields: Fields) -> list[FieldText]:
    if not (key := fields.first("registry_key")):
        return []
    path = "\\".join(filter(None, [key, fields.first("registry_name")]))
    # Hayabusa's Details has a Details of its own.
    data = fields.named_texts("registry_data")
    data = [each for each in data if not any(other.field.startswith(f"{each.field}.") for other in data)]
    return [FieldText(text, each.field) for each in data if (text := registry_command(path, each.text))]


def is_powershell_event(fields: Fields, kind: Kind) -> bool:
    if kind.code_event in field_names.HOST_EVENTS or fields.has("host_details") or fields.has("invocations"):
        return True
    return kind.event_id is None and POWERSHELL_MESSAGE.match(fields.first("message")) is not None


def powershell_commands(
    fields: Fields, kind: Kind, command_lines: Sequence[FieldText]
) -> tuple[list[FieldText], list[FieldText]]:
    """The event's own code; and its host's command line, where that is only mentioned."""
    message = fields.named_texts("message")[:1] or [FieldText("", "")]
    # Wazuh's message has the line breaks that its fields have lost.
    holder = max([*fields.named_texts("host_details"), *message], key=lambda each: each.text.count("\n"))
    details = host_details(holder.text)
    if details.user:
        fields.add({"User": details.user}, "EventData")
    commands = fields.named_texts("command")
    if not commands and details.command:
        commands = [FieldText(details.command, holder.field)]
    hosts = fields.named_texts("host_application")
    if details.application:
        hosts = [FieldText(details.application, holder.field)]
    others = [each for each in command_lines if each not in commands]
    if not hosts:
        hosts = others
    elif kind.code_event == field_names.PIPELINE_EVENT and not commands:
        commands = others  # the export has split the details into fields
    payload = (fields.named_texts("pipeline") or message)[0]
    if calls := list(calls_of_ecs(fields.raw("invocations"))):
        payload = FieldText("", "powershell.command.invocation_details")
    if pipeline := rebuilt(calls or calls_in(payload.text), only_with_values=bool(commands)):
        commands = [*commands, FieldText(pipeline, payload.field)]
    is_bare = all(_BARE_PROGRAM.fullmatch(each.text) for each in hosts)
    if commands and (kind.code_event != field_names.MODULE_EVENT or is_bare):
        return commands, [] if is_bare else hosts
    return [*hosts, *commands], []
