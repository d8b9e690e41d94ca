"""A script block as each log product records it."""

import json
from itertools import pairwise
from xml.sax.saxutils import escape

BLOCK_ID = "5b1d0c2e-7a41-4c39-9d55-0f6e2a8b1c34"
HOST = "ws1.example"


def fields(text, part, total):
    return {
        "MessageNumber": str(part),
        "MessageTotal": str(total),
        "ScriptBlockText": text,
        "ScriptBlockId": BLOCK_ID,
    }


def data_elements(text, part, total):
    return "".join(
        f'<Data Name="{name}">{escape(value)}</Data>' for name, value in fields(text, part, total).items()
    )


def as_xml(text, part, total, host=HOST):
    return (
        '<Event xmlns="http://schemas.microsoft.com/win/2004/08/events/event">'
        f"<System><EventID>4104</EventID><Computer>{host}</Computer></System>"
        f"<EventData>{data_elements(text, part, total)}</EventData></Event>"
    )


def as_ecs(text, part, total):
    block = {"script_block_text": text, "script_block_id": BLOCK_ID}
    return {"host": {"name": HOST}, "powershell": {"sequence": part, "total": total, "file": block}}


def as_dotted_ecs(text, part, total):
    names = ["sequence", "total", "file.script_block_text", "file.script_block_id"]
    return {
        f"powershell.{name}": value for name, value in zip(names, [part, total, text, BLOCK_ID], strict=True)
    }


def as_wazuh(text, part, total):
    escaped = fields(text.replace("\\", "\\\\").replace('"', '\\"'), part, total)
    eventdata = {name[0].lower() + name[1:]: value for name, value in escaped.items()}
    return {"data": {"win": {"system": {"computer": HOST}, "eventdata": eventdata}}}


FORMATS = {
    "xml": as_xml,
    "ecs": as_ecs,
    "dotted-ecs": as_dotted_ecs,
    "winlogbeat": lambda *part: {"winlog": {"computer_name": HOST, "event_data": fields(*part)}},
    "splunk": lambda *part: {"Computer": HOST, **fields(*part)},
    "sentinel": lambda *part: {
        "Computer": HOST,
        "EventData": f"<EventData>{data_elements(*part)}</EventData>",
    },
    "defender": lambda *part: {"DeviceName": HOST, "AdditionalFields": json.dumps(fields(*part))},
    "wazuh": as_wazuh,
}


def split_records(form, script, cuts):
    """The cuts count UTF-16 units, as Windows does."""
    wide, edges = script.encode("utf-16-le"), [0, *(2 * cut for cut in cuts), None]
    parts = [wide[start:end].decode("utf-16-le", "surrogatepass") for start, end in pairwise(edges)]
    return [form(text, number, len(parts)) for number, text in enumerate(parts, start=1)]
