"""What one record gives."""

import json
from xml.sax.saxutils import escape

import pytest
from hypothesis import given, strategies

from tests.events import BLOCK_ID, as_xml
from tests.log_shapes import WORDINGS, message
from tests.support import CRADLE
from whyflag.logs.scripts import BadRecords, scripts_in

LAUNCH = f'powershell.exe -nop -c "Get-Date\r\n\tEngineVersion=1.0\r\n\tA=\r\n{CRADLE}"'
HOST_LINES = (
    f"\tHostName=ConsoleHost\r\n\tHostId={BLOCK_ID}\r\n\tHostApplication={LAUNCH}\r\n\tEngineVersion=5.1\r\n"
)
TRANSLATED = f"  ID h\xf4te = {BLOCK_ID}\r\n  Application h\xf4te = {LAUNCH}\r\n  Version du moteur = 5.1\r\n"
PIPELINE = (
    'CommandInvocation(Invoke-Expression): "Invoke-Expression"\r\n'
    f'ParameterBinding(Invoke-Expression): name="Command"; value="{CRADLE}"\r\n'
)
REBUILT = "Invoke-Expression -Command '" + CRADLE.replace("'", "''") + "'"
TASK = (
    "<Task version='1'><Exec><Command>powershell</Command>"
    f"<Arguments>-c {escape('a > b')}</Arguments></Exec></Task>"
)
FOOTNOTE = "\r\n\r\nOn tokens.\r\n\r\nType 1 is full.\r\n\r\nType 2 is raised.\r\n\r\nType 3 is limited."


def unnamed(event, *values):
    data = "".join(f"<Data>{escape(value)}</Data>" for value in values)
    return f"<Event><System><EventID>{event}</EventID></System><EventData>{data}</EventData></Event>"


def texts(*records):
    return [each.error.code if isinstance(each, BadRecords) else each.text for each in scripts_in(records)]


FORMAT_LIST = "Id       : 7045\nMessage  : " + f"\n{' ' * 11}".join(
    ["New.", "Service File Name:  a.exe", "-b", "Type: c"]
)
RECORDS = {
    "german-id": ({"Ereignis-ID": "400", "Message": HOST_LINES}, [LAUNCH]),
    "german-text": ("Ereignis-ID: 4688\nBeschreibung:\nNeu.\n\tBefehlszeile:\ta.exe -b", ["a.exe -b"]),
    "format-list": (FORMAT_LIST, ["a.exe\n-b"]),
    "4688-pasted": (f"Created.\n\tProcess Command Line:\ta.exe\n{CRADLE}", [f"a.exe\n{CRADLE}"]),
    "lines-after-a-label": (f"EventID: 1\nCommandLine: a.exe\n{CRADLE}", [f"a.exe\n{CRADLE}"]),
    "cut-field": ({"CommandLine": "a", "Message": "New:\nCommandLine: a -b\nCurrentDirectory: c"}, ["a -b"]),
    "cdata": (
        {"TaskContent": "<Command>a</Command><Arguments><![CDATA[b[0] < c]]></Arguments>"},
        ["a b[0] < c"],
    ),
    "sentinel-values": (
        {"EventID": 7045, "ParameterXml": "<Param>a</Param><Param>b &amp; c</Param>"},
        ["b & c"],
    ),
    "ecs-arguments": ({"process": {"args": ["a.exe", "b c"]}}, ['a.exe "b c"']),
    "400": (unnamed(400, "Available", "None", HOST_LINES), [LAUNCH]),
    "400-evtx": (
        {
            "System": {"EventID": {"#attributes": {"Qualifiers": 0}, "#text": 400}},
            "EventData": {"Data": {"#text": ["Available", "None", HOST_LINES]}},
        },
        [LAUNCH],
    ),
    "600-message": ({"Id": 600, "Message": f"Provider started.\r\n\r\nDetails:\r\n{HOST_LINES}"}, [LAUNCH]),
    "800": (unnamed(800, "iex $a", HOST_LINES, PIPELINE), ["iex $a", REBUILT]),
    "800-message": (
        {"Id": 800, "Message": f"{HOST_LINES}\tCommandLine=iex $a \r\n\r\nDetails: \r\n{PIPELINE}"},
        ["iex $a", REBUILT],
    ),
    "800-ecs": (
        {
            "event.code": 800,
            "process.command_line": "powershell -nop",
            "powershell": {"sequence": 1, "total": 2, "command.value": CRADLE},
        },
        [CRADLE],
    ),
    "4103": ({"EventID": 4103, "ContextInfo": TRANSLATED, "Payload": PIPELINE}, [LAUNCH, REBUILT]),
    "4103-translated": (
        {
            "EventID": 4103,
            "Payload": "Liaison (Stop-Service)\xa0: nom = \xab Name \xbb ; valeur = \xab WinDefend \xbb",
        },
        ["Stop-Service -Name 'WinDefend'"],
    ),
    "4103-ecs": (
        {
            "event.code": 4103,
            "powershell.command.invocation_details": [
                {"related_command": "Get-Item", "name": '"Path"', "value": '"a"'}
            ],
        },
        ["Get-Item -Path 'a'"],
    ),
    "defender": (
        {"ProcessCommandLine": "a.exe", "AdditionalFields": json.dumps({"Command": CRADLE})},
        [CRADLE],
    ),
    "hayabusa-csv": ({"EventID": "1", "Details": f"Cmdline: {CRADLE} \xa6 ParentCmdline: b.exe"}, [CRADLE]),
    "4688-translated": (
        {"Id": 4688, "Message": f"\tName:\ta.exe\r\n\tBefehlszeile:\ta\r\n\r\nb{FOOTNOTE}"},
        ["a\r\n\r\nb"],
    ),
    "4688-blank": (
        {"Id": 4688, "Message": f"\tErsteller:\ta.exe\r\n\tBefehlszeile:\t{FOOTNOTE}"},
        ["no_script"],
    ),
    "sysmon-message": (
        {
            "Id": 1,
            "Message": "Image: a\r\nCommandLine: a\r\nb\r\nCurrentDirectory: C:\r\nParentCommandLine: c",
        },
        ["a\r\nb"],
    ),
    "service": ({"EventID": 7045, "ImagePath": "cmd /c a"}, ["cmd /c a"]),
    "service-translated": (
        {"Id": 7045, "Message": "Neu.\r\n\r\nDienstname:  a\r\nDienstdateiname:  cmd /c a"},
        ["cmd /c a"],
    ),
    "driver": ({"Channel": "Sysmon", "EventID": 6, "ImagePath": "a.sys"}, ["no_script"]),
    "task": ({"EventID": 4698, "TaskContent": TASK}, ["powershell -c a > b"]),
    "consumer": ({"EventID": 20, "Destination": r' "cmd /c \"C:\\a\""'}, [r'cmd /c "C:\a"']),
    "binding": ({"PossibleCause": r'CommandLineTemplate = "cmd /c \"a\"";'}, ['cmd /c "a"']),
    "several": ({"CommandLine": ["a.exe", "b.exe", "a.exe"]}, ["a.exe", "b.exe"]),
    "imitated-ending": ({"Message": message(f"{message('a')}\r\nb")}, [f"{message('a')}\r\nb"]),
}


@pytest.mark.parametrize(("record", "expected"), RECORDS.values(), ids=RECORDS)
def test_each_kind_of_event_gives_its_code(record, expected):
    assert texts(record) == expected


@pytest.mark.parametrize("language", WORDINGS)
def test_parts_that_only_the_message_numbers_are_joined_or_missed(language):
    first, second = ({"Message": message(text, n, 2, language)} for n, text in enumerate(["Get-", "Date"], 1))
    assert texts(second, first) == ["Get-Date"]
    (alone,) = scripts_in([first | {"ScriptBlockText": "Get-"}])
    assert [each.message for each in alone.missing] == ["Of 2 parts, missing: 2."]


@pytest.mark.parametrize(("hidden", "user"), [("true", "S-1-5-18"), ("false", None)])
def test_a_hidden_task_names_its_principal_and_not_the_user_of_its_trigger(hidden, user):
    parts = (
        "<Triggers><UserId>ann</UserId></Triggers><Principals><UserId>S-1-5-18</UserId></Principals>"
        f"<Hidden>{hidden}</Hidden><Exec>"
    )
    (script,) = scripts_in([{"EventID": 4698, "TaskContent": TASK.replace("<Exec>", parts)}])
    assert getattr(script.context.details, "hidden_task_user", None) == user


def test_a_message_that_is_cut_short_says_so():
    cut, whole = (scripts_in([{"Message": text}])[0] for text in (message()[:60], message()))
    assert ([each.code for each in cut.missing], whole.missing) == (["damaged_record"], ())


def test_two_blocks_that_share_an_id_are_two_scripts():
    assert texts(as_xml("a", 1, 1), as_xml("b", 1, 1)) == ["a", "b"]
    assert texts(*(as_xml(text, n % 2 + 1, 2) for n, text in enumerate("abcd"))) == ["ab", "cd"]


def test_parts_far_apart_are_joined_and_a_late_repeat_is_no_new_script(monkeypatch):
    monkeypatch.setattr("whyflag.logs.scripts._WINDOW_CHARACTERS", 20_000)
    others = [{"CommandLine": "x"}] * 50
    found = texts(as_xml("a", 1, 2), *others, as_xml("b", 2, 2), *others)
    assert found == ["ab", *"x" * 100]
    assert texts(as_xml("a", 1, 2), as_xml("b", 2, 2), *others, as_xml("b", 2, 2)) == ["ab", *"x" * 50]


_NAMES = strategies.sampled_from(
    [
        "EventID",
        "Message",
        "_raw",
        "Payload",
        "ContextInfo",
        "Details",
        "Properties",
        "Value",
        "EventData",
        "Data",
        "@Name",
        "MessageTotal",
        "ScriptBlockText",
        "TimeCreated",
        "invocation_details",
    ]
)
_LEAVES = strategies.sampled_from(
    [None, True, 1e400, 800, 4103, 4104, 4688, "", "{", "<a>", "\ud800", PIPELINE, TRANSLATED, message()]
)


@given(
    strategies.recursive(
        _LEAVES, lambda inner: strategies.lists(inner) | strategies.dictionaries(_NAMES, inner)
    )
)
def test_any_record_gets_a_script_or_an_error(record):
    assert {index for each in scripts_in([record]) for index in each.records} == {0}
