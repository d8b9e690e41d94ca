"""What the PowerShell tokenizer makes of where a word stands."""

import pytest

from tests.support import CRADLE, encoded_command
from whyflag.text.tokenizers import TOKENIZERS, tokenize


def keys(text, version=2):
    return tokenize(text, TOKENIZERS["powershell", version]).in_order()


@pytest.mark.parametrize(
    ("mention", "use"),
    [
        ("Write-Host 'Invoke-Zebra'", "Write-Host (Invoke-Zebra)"),
        ('Write-Host "Invoke-Zebra"', 'Write-Host "$(Invoke-Zebra)"'),
        ("echo 'Invoke-Zebra'", "echo 'Invoke-Zebra' > a.ps1"),
        ("echo 'Invoke-Zebra'; 'x'", "'echo '; Invoke-Zebra; 'x'"),
        ("$line -MATCH 'Invoke-Zebra'", "& 'Invoke-Zebra'"),
        ("$a = @(\n'abc'\n'Invoke-Zebra')", "$a = @(\n'abc'\n'Invoke-Zebra; x')"),
        ("$a = 'Invoke-Zebra'", "$a = 'Invoke-Zebra'; iex \"$a -Now\""),
        ("$a = 'Invoke-Zebra'; $b.$a", "$a = 'Invoke-Zebra'; . $a"),
        ("$a = echo 'Invoke-Zebra'", "$a = echo 'Invoke-Zebra'; iex $a"),
        ("'\u0130'; throw 'Invoke-Zebra'", "'\u0130'; throw; Invoke-Zebra"),
    ],
)
def test_a_mention_is_told_from_a_use(mention, use):
    assert "mentioned invoke-zebra" in keys(mention)
    assert "invoke-zebra" not in keys(mention)
    assert "invoke-zebra" in keys(use)
    assert "invoke-zebra" in keys(mention, version=1)


def test_a_plain_launcher_adds_no_words_and_a_hiding_one_does():
    plain = encoded_command(CRADLE)
    assert keys(plain) == ["<encoded-command>", *keys(CRADLE)]
    assert keys(plain.replace("-NoProfile", "-w hidden"))[:3] == ["-w", "hidden", "<encoded-command>"]
    tokens = tokenize(encoded_command(plain), TOKENIZERS["powershell", 2])
    assert tokens.anchors == [0, 1]
