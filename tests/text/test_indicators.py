import base64
import hashlib
import struct
import unicodedata

import pytest

from whyflag.text.languages import read_document

DIGEST = hashlib.sha256(b"a").hexdigest()


def listed(text):
    document = read_document(text, "powershell")
    return {(each.kind, each.value) for each in [*document.indicators, *document.other_indicators]}


@pytest.mark.parametrize(
    ("text", "kind", "value"),
    [
        ("'http://a.example.net/1/*http://b.example.org/2/'.Split('*')", "url", "http://b.example.org/2/"),
        ("'http://a.example.net/1/@http://b.example.org/2/'.Split('@')", "url", "http://a.example.net/1/"),
        ("hxxps://cdn.example[.]org/b", "url", "https://cdn.example.org/b"),
        ("ping 192.0.2[.]9", "ip", "192.0.2.9"),
        ("iwr example.org/b", "url", "example.org/b"),
        ("Resolve-DnsName mail.example.co.uk", "domain", "mail.example.co.uk"),
        (r"dir \\nas.example.org\tools", "share", r"\\nas.example.org\tools"),
        ("ping 2001:db8:1::5", "ip", "2001:db8:1::5"),
        (r"Get-Item 'C:\Program Files\App\a.dll'", "path", r"C:\Program Files\App\a.dll"),
        (r"Get-Item HKCU:\Software\App", "registry-key", r"HKCU:\Software\App"),
        (f"$expected = '{DIGEST.upper()}'", "sha256", DIGEST),
    ],
)
def test_each_kind_is_listed(text, kind, value):
    assert (kind, value) in listed(text)


@pytest.mark.parametrize(
    "text",
    [
        "'2.5.29.17'",
        "'1.3.6.1'",
        "[System.Net]",
        "System.IO",
        "$version = '3.1.4.1'",
        "$o.name",
        "a.zip",
        "$E0::'Load'",
    ],
)
def test_look_alikes_are_not(text):
    assert listed(text) == set()


def test_an_embedded_executable_gives_its_type_hash_and_addresses():
    header = b"MZ".ljust(0x3C, b"\0") + struct.pack("<I4s18xHH", 0x40, b"PE\0\0", 0x2000, 0x20B)
    data = header.ljust(512, b"\0") + "http://198.51.100.3/b".encode("utf-16-le") + bytes(range(128, 256))
    text = f"[Convert]::FromBase64String('{base64.b64encode(data).decode()}')"
    assert listed(text) >= {("executable", hashlib.sha256(data).hexdigest()), ("ip", "198.51.100.3")}
    assert read_document(text, "powershell").other_indicators[0].detail == "PE32+ DLL"


def test_a_letter_scores_the_same_composed_or_not(powershell):
    text = "$résumé = Get-Item 'café.txt'; Écrire-Été $résumé"
    composed, decomposed = powershell.explain_batch(
        [unicodedata.normalize(form, text) for form in ("NFC", "NFD")]
    )
    assert composed.score == pytest.approx(decomposed.score, abs=1e-6)
