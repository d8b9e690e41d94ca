"""Fuzzes the reader: `pip install atheris; python -m load_tests.fuzz -max_total_time=600`.

Each input is also repeated to two lengths, and must not cost much more than in proportion.
"""

import re
import sys
import time

import atheris

with atheris.instrument_imports(include=["whyflag.text"]):
    from whyflag.text.languages import read_document
    from whyflag.text.powershell.evaluator import interpreter
    from whyflag.text.tokenizers import newest_tokenizer, tokenize

interpreter.GIVEN_UP_ON = (RecursionError,)
_TOKENIZER = newest_tokenizer("powershell")
# Coverage says nothing of what a regular expression wants, so bytes above 127 stand for whole pieces.
_PIECES = re.split(
    r"\|",
    "powershell | -e |ZQBjAGgAbwAgAGgAaQA=|[Convert]::FromBase64String('|H4sIAAAAAAACA0tNzshXyMgEAOvRW/sHAAAA"
    "|[char]|65,66,67,|0x41|'a'+'b'|'{0}{1}' -f |<#|#>|@\"\n|\n\"@|@'\n|\n'@|$(|${| --% |http://|192.0.2.1"
    "|\u2019|\u201c|\u2013|\U0001f600|\r\n|414141414141414141414141|iex |$a|$b|$_|$a=|$b+=|'ab'|1..9|[-1..-3]"
    "| -join | -split | -replace | -bxor | -as | -eq | -match |%{|if(|){|}else{|while(|for(;;){|switch("
    "|foreach($a in |default{|function f($a){| f |return |break;|try{|}catch{|param(|@{a=|@(|[byte[]]|[int]"
    "|[char[]]|[string]|[array]::Reverse(|[regex]::Matches(|[Text.Encoding]::UTF8.GetString(|.Replace(|++"
    "|.Split(|.Substring(|.Invoke(|.Length|.ToCharArray()|New-Object | IO.MemoryStream|[scriptblock]::Create("
    "|sal |gv |sv |gcm |&(|cmd /c |set a=|%a:~1,2%|!a!|for /l %i in (1,1,3) do |call |start | -c |);|.Append("
    "|ConvertTo-SecureString |$env:ComSpec|[Text.StringBuilder]::new()",
)
_SHORT, _LONG = 4000, 32_000
_SLACK = 3


def _seconds(text: str) -> float:
    started = time.process_time()
    tokens = tokenize(text, _TOKENIZER)
    lengths = [*(len(layer.text) for layer in tokens.layers), len(text)]
    for layer, start, end in zip(tokens.layer[:200], tokens.starts, tokens.ends, strict=False):
        assert 0 <= start <= end <= lengths[layer]
    return time.process_time() - started


def check(data: bytes) -> None:
    text = "".join(chr(byte) if byte < 128 else _PIECES[byte % len(_PIECES)] for byte in data)
    _seconds(text)
    assert all(each.start <= each.end for each in read_document(text, "powershell").actions)
    if text and sum(data) % 20 == 0:
        head, unit = text[: len(text) // 2], text[len(text) // 2 :]
        short, long = (head + unit * (size // len(unit) + 1) for size in (_SHORT, _LONG))
        is_linear = (
            _seconds(long) < 0.005 + _SLACK * len(long) / len(short) * _seconds(short) for _ in range(3)
        )
        assert any(is_linear), "worse than linear"


if __name__ == "__main__":
    atheris.Setup([sys.argv[0], "-max_total_time=60", "-max_len=64", "-timeout=20", *sys.argv[1:]], check)
    atheris.Fuzz()
