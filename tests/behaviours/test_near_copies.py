"""What a near copy of an excepted script may change, and what it may not."""

import pytest

from load_tests.measure import SCRIPT
from whyflag.behaviours.near_copies import Original
from whyflag.text.languages import read_document

KNOWN = SCRIPT + (
    "$version = '1.2.3'; $env:MODE = 'test'\n"
    "Write-Host 'Copying the report'\n"
    "Copy-Item C:\\Logs\\2031-01-05.log \\\\files1\\logs; Start-Sleep 5\n"
    "iwr https://example.net/v/2031-01-05/1.txt; Restart-Computer srv01; Clear-Disk -Number 3 -WhatIf\n"
    "$old.Delete()\n"
    "if ($env:COMPUTERNAME -eq 'pc1' -and !$env:KEEP) { Stop-Computer }\n"
)


def is_copy(text, known=KNOWN):
    return Original.of(read_document(known, "powershell")).is_copied_by(read_document(text, "powershell"))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("1.2.3", "1.3.0"),
        ("Logs\\2031-01-05", "Logs\\2031-02-11"),
        ("Copying the report'", "Now copying'  # and a comment\nWrite-Output 'Nearly done'"),
        ("Start-Sleep 5", "sleep 10"),
        ("Restart-Computer srv01; ", ""),
    ],
)
def test_a_new_date_version_or_message_is_a_copy(old, new):
    assert old in KNOWN
    assert is_copy(KNOWN.replace(old, new))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("192.0.2.7", "192.0.2.8"),
        ("/1.txt", "/2.txt"),
        ("v/2031-01-05", "v/2031-01-06"),
        ("files1", "files2"),
        ("srv01", "srv02"),
        ("-Number 3", "-Number 0"),
        (" -WhatIf", ""),
        ("'test'", "'live'"),
        ("-eq 'pc1'", "-ne 'pc1'"),
        ("-and !", "-or !"),
        ("!$env:KEEP", "$env:KEEP"),
        ("-lt $oldest", "-gt $oldest"),
        ("$old.Delete()", "$old.Delete(); $all.Delete()"),
        ("$old.Delete()", "$old.Delete(); Remove-Item C:\\Users -Recurse"),
        ("$old.Delete()", "$old.Delete(); Write-Host (Remove-Item C:\\Users)"),
    ],
)
def test_another_address_value_or_command_is_no_copy(old, new):
    assert old in KNOWN
    assert not is_copy(KNOWN.replace(old, new))


def test_a_script_that_is_not_all_read_is_copied_only_by_the_same_code():
    known = KNOWN + "iex $given; $count = 1\n"
    assert is_copy(known + "# a comment", known)
    assert not is_copy(known.replace("$count = 1", "$count = 2"), known)
