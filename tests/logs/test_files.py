"""Files, whole and damaged."""

import io
import json
from functools import partial
from operator import length_hint

import pytest

from tests.events import as_xml
from tests.evtx_file import event_log
from tests.log_shapes import CONTEXT, FILES, LOGGED, SHAPES, message, read
from tests.support import CRADLE, HARMLESS
from whyflag.behaviours.event_conditions import ContextKey
from whyflag.logs.archives import InputFile
from whyflag.logs.formats.recognise import log_format
from whyflag.logs.scripts import Entry, joined
from whyflag.triage.intake import Intake

ROWS = [{"CommandLine": name, "Computer": "h"} for name in ("a.exe", "b.exe", "c.exe")]
LINES = [json.dumps(row) for row in ROWS]
EVTX, HEADER, CHUNK = event_log(ROWS[:1], ROWS[1:2], ROWS[2:]), 4096, 65_536
TABLE = {
    "tables": [{"columns": [{"name": "CommandLine"}], "rows": [["a.exe"], ["b.exe"], ["c.exe"]]}],
    "z": 1,
}


@pytest.fixture(params=[7, 1_000_000], ids=["small-reads", "one-read"])
def any_buffer(request, monkeypatch):
    monkeypatch.setattr("whyflag.logs.formats.buffer._BLOCK", request.param)


@pytest.mark.parametrize("name", FILES)
def test_every_shape_gives_the_same_text_and_context(name, any_buffer):
    (script,), problems = read(name, FILES[name])
    assert (script.text, script.missing, problems) == (LOGGED, (), [])
    assert script.context.model_dump(include=set(CONTEXT)) == CONTEXT


SOUND = {
    "wrapped.json": json.dumps({"took": 1, "hits": {"total": {"n": 3}, "hits": ROWS}, "more": False}),
    "table.json": json.dumps(TABLE),
    "general.txt": "\r\n".join(message(row["CommandLine"]) for row in ROWS),
    "viewer.csv": "Ebene,Quelle\r\n" + "".join(f'5,a,"{message(row["CommandLine"])}"\r\n' for row in ROWS),
    "twice.csv": "CommandLine\na.exe\nb.exe\nCommandLine\nc.exe\n",
    "whole.evtx": EVTX,
}


@pytest.mark.parametrize("name", SOUND)
def test_a_sound_file_gives_every_record(name, any_buffer):
    scripts, problems = read(name, SOUND[name])
    assert ([each.text for each in scripts], problems) == (["a.exe", "b.exe", "c.exe"], [])


DAMAGED = {
    "last-line.jsonl": ("\n".join(LINES)[:-9], "ab", "line 3"),
    "middle-line.jsonl": ("\n".join([LINES[0], LINES[1][:18], LINES[2]]), "ac", "line 2"),
    "one-line.json": (json.dumps({"results": ROWS}).replace('"b.exe"', "b"), "ac", "line 1"),
    "indented.json": (json.dumps(ROWS, indent=1)[:-20], "ab", "line 10"),
    "cut.xml": (as_xml("a", 1, 1) + "\n" + as_xml("b", 1, 1)[:-30] + as_xml("c", 1, 1), "ac", "line 2"),
    "quote.csv": ('CommandLine,Computer\na,h\n"b"b,h\nc,h', "ac", "line 3"),
    "in-a-record.evtx": (event_log(ROWS)[: HEADER + 1100], "ab", "chunk 1, at byte 4,096"),
    "at-a-chunk.evtx": (EVTX[: HEADER + 2 * CHUNK], "ab", "chunk 3, at byte 135,168"),
    "bad-chunk.evtx": (
        EVTX[: HEADER + CHUNK] + b"x" * CHUNK + EVTX[-CHUNK:],
        "ac",
        "chunk 2, at byte 69,632",
    ),
    "blank-chunk.evtx": (
        EVTX[: HEADER + CHUNK] + bytes(CHUNK) + EVTX[-CHUNK:],
        "ac",
        "chunk 2, at byte 69,632",
    ),
    "no-text.jsonl": (f'{LINES[0]}\n{{"EventID": 4104}}', "a", "record 2, at line 2"),
    "archive.zip": (b"PK\x03\x04abc", "", None),
    "unknown.json": (json.dumps({"code": "7"}), "", "record 1, at line 1"),
    "cut.clixml": ('<Objs><Obj><MS><S N="CommandLine">a</S></MS></Obj>\n<Obj><MS>', "a", "line 2"),
    "entities.xml": ('<!DOCTYPE a [<!ENTITY b "c">]><a><b><cmd>&b;</cmd></b></a>', "", "line 1"),
}


@pytest.mark.parametrize("name", DAMAGED)
def test_damage_is_placed_and_the_sound_records_are_read(name, any_buffer):
    content, sound, place = DAMAGED[name]
    scripts, problems = read(name, content)
    assert ("".join(each.text[0] for each in scripts), [each.place for each in problems]) == (sound, [place])


def test_a_large_export_gives_its_first_script_before_it_is_all_read():
    stream = io.BytesIO(json.dumps({"results": [{"CommandLine": "a" * 1000}] * 10_000}).encode())
    scripts = Intake(ContextKey()).distinct_scripts([InputFile("big.log", lambda: stream)])
    assert (next(scripts).text, stream.tell() < 3_000_000) == ("a" * 1000, True)


def test_a_script_waits_only_while_a_later_record_can_change_it():
    whole, half, line = as_xml("w", 1, 1), as_xml("h", 1, 2), {"CommandLine": "c"}
    records = [("a", line), ("a", whole), ("a", whole), ("b", line), ("b", half), ("c", line), ("c", line)]
    entries = iter([Entry(record, number, source) for number, (source, record) in enumerate(records)])
    found = [(each.text, each.repeats, length_hint(entries)) for each in joined(entries)]
    assert found == [("c", 1, 6), ("w", 2, 3), ("c", 1, 3), ("h", 1, 0), ("c", 1, 0), ("c", 1, 0)]


def test_damaged_records_do_not_crowd_out_an_unreadable_file(monkeypatch):
    monkeypatch.setattr("whyflag.triage.intake._MOST_PROBLEMS", 2)
    intake, files = Intake(ContextKey()), {"a.jsonl": b"{,\n" * 3, "b.evtx": b"x"}
    list(intake.distinct_scripts(InputFile(name, partial(io.BytesIO, data)) for name, data in files.items()))
    assert ([each.source for each in intake.problems], intake.problem_count) == (["b.evtx", "a.jsonl"], 4)


@pytest.mark.parametrize(
    "script",
    [
        "$filter = @{\nLogName = 'Security'\nEventID = 4104\nLevel = 1\n}",
        "function Find-CommandLine\n{\n}",
        "class CommandLine\n{\n}",
        "Get-Command | Out-Null; Get-Date\nGet-Date",
        "C:\\Windows\\ipconfig.exe>out.txt",
        "[CmdletBinding()]\nparam($CommandLine)",
        "<# Event #>\nGet-Date",
        f"{CRADLE} # Scriptblock (1 of 1):\nGet-Date",
        f"{CRADLE}\nMessage,Id\n1,2",
    ],
)
def test_a_script_that_speaks_of_logs_is_no_log(script):
    assert log_format(script) is None


@pytest.mark.parametrize("shape", SHAPES)
def test_a_log_that_is_sent_as_a_script_is_never_benign(powershell, shape):
    result = powershell.explain(SHAPES[shape].replace(CRADLE, HARMLESS))
    assert (result.verdict != "benign", result.warnings[0].code) == (True, "log_export")
