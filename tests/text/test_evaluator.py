"""The evaluator, against PowerShell itself where that can be asked. Every expression is harmless."""

import base64
import json
import subprocess
import tracemalloc
from random import Random

import pytest
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from tests.support import program
from whyflag.evaluation.disguises import SPELLINGS, one_liners
from whyflag.text.allowance import Allowance
from whyflag.text.languages import read_document
from whyflag.text.powershell.evaluator.interpreter import evaluate
from whyflag.text.powershell.source import Source
from whyflag.text.powershell.trace import Trace
from whyflag.text.recognition.language import Recognised

EXPRESSIONS = r"""
'a' + 1 + 2; 1 + '2'; '5' * 3; 5 * '3'; 7 / 2; 6 / 2; -7 % 3; 2 + 3 * 4; [int]2.5; [int]3.5; 0x10 + 1kb
[char]  104 + [char]   116; [int][char]'A' + 1; [char]'a' + 1; [char](0x41 -bor 0x20); 5 -shl 2; -bnot 5
'abcdef'[1..3]; 'abcdef'[-1]; 'abcdef'[5,0]; 'abcdef'[4..1] -join '-'; (1,2,3)[-2..-1]; 3..1
'a,b;c' -split '[,;]'; 'aXbxc' -csplit 'x'; 'a1b' -split '(\d)'; 'a b c' -split ' ', 2; -split ' a  b '
'abcABC' -replace 'b'; 'abcABC' -creplace 'B','-'; 'ab' -replace '(a)(b)','$2$1'
'ab','cb' -replace 'b','$&$&'
'{1}{0}{{}}' -f 'a','b'; '{0:x2}{1:D3}' -f 10,7; '{0,3}|{0,-3}|' -f 'a'; '{0}' -f (1,2)
'Hello'.Substring(1,3); 'Hello'.Remove(1,2); 'Hello'.Insert(2,'-'); '..a.'.Trim('.'); 'a'.PadLeft(3,'0')
'Hello'.IndexOf('l'); 'Hello'.ToUpper().Length; 'a-b'.Split('-')[1]; 'aAa'.Replace('a','b')
[Convert]::ToInt16('ff',16); [Convert]::ToString(10,2); [Convert]::ToByte('17',8); [Convert]::ToChar(65)
[Text.Encoding]::Unicode.GetBytes('hi'); [Convert]::ToBase64String([byte[]](1,2,3)); [byte[]][char[]]'hi'
[string]::Concat('a','b'); [string]::Join('-',(1,2)); [string]::new([char[]](104,105)); [string](1,2)
[regex]::Replace('a1','\d',{param($m) [int]$m.Value+1}); [regex]::Unescape('\x68\u0069'); [math]::Floor(2.7)
[uri]::UnescapeDataString('a%2Fb'); [BitConverter]::ToString([byte[]](1,255)); 65 -as [char]
'a' -eq 'A'; 'a' -ceq 'A'; 1,2,3 -gt 1; 'abc' -like 'A*'; 2 -in 1,2; !0; '10' -lt '9'; 10 -lt '9'
"a$(1+1)b`t"; "$('x')$($null)y"; 'it''s'; @{a='b'}.a; @{1='x'}[1]; (1..4 | ? {$_ % 2}); (1..3).ForEach({$_*2})
$($a,$b='x','y'|%{$_};$b+$a)
$($s='';foreach($c in 'abc'.ToCharArray()){$s=$c+$s};$s)
$($i=0;do{$i+=2}until($i -gt 4);$i)
$($i=0;while($true){if(++$i -ge 3){break}};$i)
$($o=@();for($i=0;$i -lt 4;$i++){if($i -eq 1){continue};$o+=$i};$o)
$(function f($n){if($n -le 1){return 1};$n*(f ($n-1))};f 5)
$(function g{param([string]$a,$b='d') "$a$b"};g -a 1)
$(filter k{$_+1};1,2|k)
(1,2 | % {'a'} {"b$_"} {"c$_"} {"d$_"} {'e'}); (1,2 | % -Process {'a'},{"b$_"},{"c$_"},{'d'})
(1,2 | % -Begin {'a'} {"b$_"} {"c$_"} {'d'}); (1,2 | % {'b'} {"c$_"} {"d$_"} -End {'e'})
(1,2 | % -Begin $null -Process {"b$_"},{"c$_"} -End $null); (1,2 | % {"c$_"} -Process {'b'})
(1,2 | % -Process {'b'} -RemainingScripts {"c$_"},{"d$_"},{'e'})
$($b=[Text.StringBuilder]::new();'a','b'|%{[void]$b.Append($_)};$b.ToString())
$($a=1,2,3;[array]::Reverse($a);$a)
$(Set-Variable v 'x';(Get-Variable v).Value+(gv v -ValueOnly))
$(switch(2){1{'a'}2{'b'}default{'c'}})
$(switch('x'){'y'{'a'}default{'c'}})
$($a='ab'.ToCharArray();for($i=0;$i -lt 2;$i++){$a[$i]=$a[$i] -bxor 3};-join $a)
$([char[]]$t=@();102,103|%{$t+=$_-5};-join $t)
$($z=[Collections.ArrayList]::new();$z.Insert(0,'a');$z.Insert(0,'b');$z)
$(if('k12' -match '^k(?<d>.)(.)'){$Matches.d+$Matches[0]})
$($h=@{};$h.Add('a','b');$h['a']+$h.ContainsKey('c'))
$($o='';foreach($c in 1..99){$o+=$c%10;$j=Get-Date};$o)
$(try{$r='a'}catch{$r='b'};$r)
$(function p{param([Parameter(ValueFromPipeline)]$v)process{$v*2}};1,2|p)
'a,b,c'.Split(',',2); 'abc' -replace 'b','$_'; 'ab'|% Replace a c; [bool][char]0
('{"A":"b"}'|ConvertFrom-Json).a
$(&{$args[1]+$args[0]} 'a' 'b')
""".strip()
SAMPLES = [each for line in EXPRESSIONS.splitlines() for each in line.split("; ")]
SAMPLES += [
    spell(text, Random(seed))
    for spell in SPELLINGS.values()
    for seed, text in enumerate(["it's {0} a $plain `text`", 'two\n"lines"', "https://files.example/a?b=1"])
]


def value_of(expression):
    source = Source(f"iex ('<' + [string]({expression}) + '>')")
    evaluate(source, Trace(Allowance(len(source.text))), Recognised("powershell", 0, []))
    return next((each.text[1:-1] for each in source.derived if each.source and not each.is_partial), None)


def read(text):
    return read_document(text, "powershell")


def urls(text):
    return [each.value for each in read(text).indicators if each.kind == "url"]


def unread(text):
    return [each.code for each in read(text).unread]


def test_powershell_gives_the_same_values(tmp_path):
    lines = ",\n".join(f"[string]({each})" for each in SAMPLES)
    (tmp_path / "values.ps1").write_text(f"ConvertTo-Json @(\n{lines})")
    answer = subprocess.run(
        [program("pwsh"), "-NoProfile", tmp_path / "values.ps1"], capture_output=True, check=True
    )
    expected = dict(zip(SAMPLES, json.loads(answer.stdout), strict=True))
    assert {each: value_of(each) for each in SAMPLES} == expected


def test_disguised_one_liners_give_back_their_urls():
    assert [row.disguises for row in one_liners(240, seed=1) if row.url not in urls(row.text)] == []


PADDING = "".join(f"Get-Item -Path item{number} | Out-File log{number}.txt\n" for number in range(150))


def test_they_do_inside_a_long_script_too():
    rows = [row for row in one_liners(30, seed=2) if not row.text.startswith(("cmd", "powershell"))]
    assert [row.disguises for row in rows if row.url not in urls(f"{PADDING}{row.text}\n{PADDING}")] == []


def test_a_computed_command_and_its_argument_point_to_their_sources():
    text = "$j='Kw'; $u='hKwttp://files.exaKwmple.com/a'.Replace($j,''); & ('iZrm' -replace 'Z') $u"
    assert [(each.text, text[each.start : each.end]) for each in read(text).layers] == [
        ("http://files.example.com/a", "'hKwttp://files.exaKwmple.com/a'.Replace($j,'')"),
        ("irm", "'iZrm' -replace 'Z'"),
    ]


@pytest.mark.parametrize(("base", "form"), [(16, "x"), (8, "o"), (2, "b")])
def test_numbers_are_read_in_the_scripts_base(base, form):
    numbers = ",".join(format(ord(each), form) for each in "get-date")
    layers = read(
        f"-join (({numbers}) | % {{ [char][Convert]::ToInt16([string]$_, {base}) }})".replace("2d", "'2d'")
    ).layers
    assert [each.text for each in layers] == ["get-date"]


def test_a_result_that_is_only_passed_on_is_still_a_layer():
    assert [each.text for each in read("echo ('hel' + 'lo')").layers] == ["hello"]


def test_code_made_of_punctuation_is_read():
    names = dict(zip("0123456789", "=+@.[]()&|", strict=True))
    setup = "${;}=+$();${=}=${;};" + "".join(f"${{{names[each]}}}=++${{;}};" for each in "123456789")
    setup += '${"}="["+"$(@{})"[${)}]+"$(@{})"["${+}${|}"]+"$(@{})"["${@}${=}"]+"$?"[${+}]+"]";'
    codes = [
        '${"}' + "".join(f"${{{names[digit]}}}" for digit in str(ord(each))) for each in "http://a.example/b"
    ]
    assert urls(f'{setup}"{"+".join(codes)}"|iex') == ["http://a.example/b"]


def test_an_unset_variable_inside_a_word_is_empty_and_elsewhere_unknown():
    assert urls("irm ('http://fi' + $junk + 'les.example/a')") == ["http://files.example/a"]
    assert unread("iex ('Get-Date;' + $more + ';Get-Date')") == ["unresolved_code"]


def test_a_layer_that_teaches_nothing_is_left_out():
    assert read("$name = 'report'; $file = $name + '.txt'; Get-Item $file").layers == []


@pytest.mark.parametrize(
    "text",
    [
        "iex $payload",
        "iex (Get-Content notes.txt -Raw)",
        "iex (-join ($data | % { [char]($_ -bxor $key) }))",
        "& ([scriptblock]::Create($env:TASK))",
        "& (-join [char[]]$codes) 'a'",
        "$o.(-join [char[]]$codes)('a')",
        "powershell -enc $command",
        "iex ('Get-Date ' + (';Get-Item a' | Convert-Text))",
        'iex ($start + "b\'")',
        "function Run($code) { iex $code }\nRun (Get-Clipboard)",
        "if (Test-Path a) { $task | Invoke-Expression }",
    ],
)
@pytest.mark.parametrize("padding", ["", PADDING], ids=["alone", "padded"])
def test_code_that_could_not_be_worked_out_is_never_benign(powershell, text, padding):
    result = powershell.explain(f"Get-Date\n{padding}{text}")
    assert result.verdict != "benign"
    assert (
        f"line {padding.count(chr(10)) + 2},"
        in next(w for w in result.warnings if w.code == "unresolved_code").message
    )


@pytest.mark.parametrize(
    "text",
    [
        "iex 'Get-Date'",
        'iex "Get-Item $path"',
        "& $tool --version",
        ". $PSScriptRoot\\a.ps1",
        "& $b.Script 1",
    ],
)
def test_ordinary_dynamic_code_gets_no_warning(text):
    assert (read(text).unread, read(text).warnings) == ([], [])


def test_an_uncalled_function_is_only_noted():
    document = read("function Run($code) { iex $code }")
    assert (document.unread, [each.code for each in document.warnings]) == ([], ["unresolved_if_called"])


def test_lost_line_breaks_are_reported_and_the_rest_is_read():
    lines = ["Get-Date # first the date", "$u = 'http://fi' + 'les.example/a'", "Invoke-WebRequest $u"]
    assert (unread(" ".join(lines)), urls(" ".join(lines))) == (
        ["lost_line_breaks"],
        ["http://files.example/a"],
    )
    assert unread("\n".join(lines)) == unread(lines[0]) == []


@pytest.mark.timeout(60)
@pytest.mark.parametrize(
    "text",
    [
        "$n = 1; while ($n) { $n++ }; iex $n",
        "$a = 'ab'; while ($true) { $a += $a }; iex $a",
        "$a = 1,2; 1..99 | % { $a = $a + $a }; iex ($a -join '')",
        "function f($n) { (f ($n + 1)) + (f ($n + 1)) }; iex (f 1)",
        "iex " + "(" * 5000 + "'a'" + ")" * 5000,
        "$s = 'iex $s'; iex $s",
        "iex ('" + "a" * 60 + "!' -replace '(a|aa)+$')",
        "1..99999 | % { $x = 'a' * 28 + '!' -replace '(a|aa)+$' }; iex $x",
        "powershell -c " * 200,
        "iex (-join (1..2000000000))",
        "$runner.Queue(-join (1..2000000000))",
        "iex ('a' * 2000000000)",
        'cmd /v /c "set a=ab&for /l %i in (1,1,99) do set a=!a!!a!"',
    ],
    ids=lambda text: text[:30],
)
def test_endless_work_stops_and_is_reported(text):
    tracemalloc.start()
    codes, peak = unread(text), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert codes
    assert peak < 100e6


def test_a_secure_string_with_a_literal_key_is_opened():
    script = "ConvertTo-SecureString 'https://files.example/s' -AsPlainText"
    script += " | ConvertFrom-SecureString -Key (1..16)"
    sealed = subprocess.run(
        [program("pwsh"), "-NoProfile", "-c", script], capture_output=True, text=True
    ).stdout
    opened = "[Net.NetworkCredential]::new('', ('{}' | ConvertTo-SecureString -Key (1..{}))).Password | iex"
    assert urls(opened.format(sealed.strip(), 16)) == ["https://files.example/s"]
    assert unread(opened.format(sealed.strip(), 24)) == ["unresolved_code"]


def test_a_wrong_key_is_never_taken_for_the_right_one():
    key, vector, code = bytes(range(1, 17)), bytes(16), "irm https://files.example/s".encode("utf-16-le")
    encryptor = Cipher(algorithms.AES(key), modes.CBC(vector)).encryptor()
    data = encryptor.update(code + bytes([10]) * 10)
    body = f"2|{base64.b64encode(vector).decode()}|{data.hex()}".encode("utf-16-le")
    sealed = "76492d1116743f0423413b16050a5345" + base64.b64encode(body).decode()
    opened = "[Net.NetworkCredential]::new('', ('{}' | ConvertTo-SecureString -Key ({}))).Password | iex"
    assert urls(opened.format(sealed, "1..16")) == ["https://files.example/s"]
    random = Random(0)
    for _ in range(600):  # enough that some end in a byte that looks like padding
        wrong = ",".join(map(str, random.randbytes(16)))
        assert unread(opened.format(sealed, wrong)) == ["unresolved_code"]


def actions(text):
    return {(each.kind, each.name, *each.arguments) for each in read(text).actions}


def test_actions_have_their_disguises_taken_off():
    code = "sal get iwr; & ('g'+'et') -Ur ('http://a.exa'+'mple') -OutF a.txt; [IO.File]::('Del'+'ete')('b')"
    for text in (code, "powershell -e " + base64.b64encode(code.encode("utf-16-le")).decode()):
        assert actions(text) >= {
            ("command", "invoke-webrequest", "-uri", "http://a.example", "-outfile", "a.txt"),
            ("method", "io.file::delete", "b"),
        }


def test_actions_name_imports():
    imported = '[DllImport("user32.dll")] public static extern bool MessageBeep(uint kind);'
    assert ("import", "user32!messagebeep") in actions(f"Add-Type -Name A -MemberDefinition '{imported}'")
