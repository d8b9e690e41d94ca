import bz2
import json
import lzma

import pytest

from tests.support import gzipped
from whyflag.errors import DataError, InvalidInputError
from whyflag.text.examples import Example, read_examples
from whyflag.text.files import decode_text

EXPECTED = [Example('echo "é", a; b\nc', "benign"), Example("iex $p", "malicious")]
LINES = "".join(
    json.dumps({"id": 7, "text": e.text, "label": e.label}, ensure_ascii=False) + "\n" for e in EXPECTED
)
TABLE = 'text{0}label\n"echo ""é"", a; b\nc"{0}benign\niex $p{0}malicious\n'
COMMAS = TABLE.format(",")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", LINES.encode()),
        ("a.jsonl", LINES.replace("\n", "\r\n\r\n").encode("utf-16")),
        ("a.jsonl.gz", gzipped(LINES.encode())),
        ("a.jsonl.xz", lzma.compress(LINES.encode())),
        ("a.csv.bz2", bz2.compress(COMMAS.encode())),
        ("A.CSV", COMMAS.encode("utf-8-sig")),
        ("a.csv", TABLE.format(";").encode("cp1252")),
        ("a.tsv", TABLE.format("\t").encode("utf-16")),
        ("a.csv", ("sep=;\r\n" + TABLE.format(";")).encode()),
        ("a.csv", ("#TYPE Some.Record\r\n" + COMMAS).encode()),
        (
            "a.csv",
            (
                "\n,\n" + COMMAS.replace("text,label", " Text , LABEL,").replace("benign", "benign \n,\n")
            ).encode(),
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_files_as_people_save_them(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert read_examples(tmp_path / name) == EXPECTED


def test_a_folder_per_label(tmp_path):
    for example in EXPECTED:
        (tmp_path / example.label / "deep").mkdir(parents=True)
        (tmp_path / example.label / "deep" / "a.ps1").write_bytes(example.text.encode("utf-16"))
        (tmp_path / example.label / ".DS_Store").write_bytes(b"\0\1")
    assert read_examples(tmp_path) == EXPECTED


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.jsonl", b'{"text": "a", "label": "b"}\nsecret', "line 2: not a JSON object"),
        ("a.jsonl", b'{"text": "secret"}', "line 1: it has no label"),
        ("a.jsonl", b'{"text": "secret \\ud800", "label": "b"}', "line 1: .*surrogate"),
        ("a.jsonl.gz", b"secret", "Not a gzipped file"),
        ("a.jsonl", b"\n", "no examples"),
        ("a.csv", b"text,label\nsecret,b,c", "line 2 has more cells"),
        ("a.csv", b'text,label\n"secret,b', "not valid CSV"),
        ("a.csv", b"text,label,Text\nsecret,b,c", "same name"),
    ],
)
def test_a_bad_file_names_itself_and_the_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(DataError, match=f"{name}.*{cause}") as caught:
        read_examples(tmp_path / name)
    assert "secret" not in str(caught.value)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize("text", ['Write-Output "a — b"', "iex $p", "", "# café\r\nGet-Date\r\n"])
def test_each_encoding_gives_one_text(encoding, text):
    assert decode_text(text.encode(encoding)) == text


def test_a_declared_charset_is_believed():
    assert decode_text("é".encode("cp850"), "cp850") == "é"
    with pytest.raises(InvalidInputError, match="charset"):
        decode_text(b"\xff", "utf-8")


@pytest.mark.parametrize(
    "text", ["echo caf\u00e9 \u7ef7\u594b\u9540\u4ec5", "echo 'charset=windows-1252 caf\u00e9'"]
)
def test_valid_utf8_is_never_taken_for_another_encoding(text):
    assert decode_text(text.encode()) == text


def test_utf16_with_no_mark_is_refused_and_not_misread():
    with pytest.raises(InvalidInputError, match="byte order mark"):
        decode_text("iex $p".encode("utf-16-le"))
