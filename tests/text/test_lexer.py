from random import Random

import pytest

from tests.support import program
from whyflag.evaluation.lexer_check import compare
from whyflag.text.powershell.lexer import lex, plain_punctuation
from whyflag.text.tokenizers import newest_tokenizer, tokenize

# Commands whose last word goes on through a `#`.
GLUED = ["echo ${a}", "echo (1) $a", "echo {1} 1", "echo a`;1", "echo a,\n1", "echo `\n 1", "echo a `\r\n 1"]
# Each script, and its strings and comments.
CASES = {
    'echo \'it\'\'s\' "a `" "" b"': ["'it''s'", '"a `" "" b"'],
    "echo 'a`' # b": ["'a`'", "# b"],
    "echo \u2018a # b\u2019 \u201ec\u201d": ["\u2018a # b\u2019", "\u201ec\u201d"],
    "# note\recho 'x'": ["# note", "'x'"],
    "echo C#sharp a<#b": [],
    "echo `#x a` #b": [],
    "$a = 1#note": ["#note"],
    "echo $a#b": [],
    "echo 'a'#note": ["'a'", "#note"],
    "echo a\u00a0#note": ["#note"],
    "<# a <# b #> echo '#>'": ["<# a <# b #>", "'#>'"],
    'echo "a $(echo "b # c") d" # e': ['"a $(echo "b # c") d"', "# e"],
    "$a = @'\n '@ # no\n'@\n# yes": ["@'\n '@ # no\n'@", "# yes"],
    '$a = @"\r\n"quoted"\r\n"@': ['@"\r\n"quoted"\r\n"@'],
    "$a = @'\n'@": ["@'\n'@"],
    "${it's # here} = 1": [],
    "tool --% it's # raw\necho 'b'": ["'b'"],
    "echo a `\n# note": ["# note"],
    "if (1 \u2013eq 1) { '#' }": ["'#'"],
    **{f"{before}#; echo b": [] for before in GLUED},
    "if ($a) { $b = (1).c#note\n}": ["#note"],
    "$a = ${b}#note": ["#note"],
    "[<#a&#>int<#b(#>]::<#c#>'Parse'(1).<#d#>ToString()": ["<#a&#>", "<#b(#>", "<#c#>", "'Parse'", "<#d#>"],
    "echo <#a#>[int<#b; echo c #>": ["<#a#>", "#>"],
    "echo '😀' # 😀": ["'😀'", "# 😀"],
}


def lexemes(text):
    return [text[start:end] for _, start, end in lex(plain_punctuation(text))]


@pytest.mark.parametrize("script", CASES)
def test_strings_and_comments(script):
    assert lexemes(script) == CASES[script]


@pytest.mark.parametrize("opening", ["'", '"', "@'\n", '@"\n', '"$('])
def test_what_is_left_open_runs_to_the_end(opening):
    assert lexemes(f"echo {opening}a\nb") == [f"{opening}a\nb"]


def test_a_comment_that_is_left_open_hides_nothing():
    assert lexemes("<# a #> <# b\n'c'") == ["<# a #>", "<#", "'c'"]


def test_the_real_parser_agrees():
    program("pwsh")
    random = Random(0)
    mixed = [random.choice(["\n", "\r\n", "\r"]).join(random.sample(list(CASES), 5)) for _ in range(200)]
    scripts = [*CASES, *mixed]
    results = dict(zip(scripts, compare(scripts), strict=True))
    assert {script: each for script, each in results.items() if each != ([], [])} == {}


def test_the_comparison_notices_a_difference():
    program("pwsh")
    # Far into a statement we keep a glued comment as code, which is the safe side to err on.
    (result,) = compare(["1+" * 150 + "1#b"])
    assert result.only_theirs == [("comment", 301, 303)]


@pytest.mark.parametrize(
    "before",
    [
        "# note\r",
        "'#'; ",
        "# SIG # Begin signature block\n",
        "<# a #>",
        "echo a#b; ",
        "cmd.exe /c echo # & ",
        "echo $a#; ",
        '"`""; ',
    ],
)
def test_code_cannot_hide_as_a_comment(before):
    assert "invoke-expression" in tokenize(before + "iex $p", newest_tokenizer("powershell")).keys


@pytest.mark.parametrize(
    "script", ["'iex $p'", '"a`niex"', "@'\n# iex\n'@", "'#' + ' iex'", '"# $(iex $p)" + "a"']
)
def test_code_in_strings_is_read(script):
    assert "invoke-expression" in tokenize(script, newest_tokenizer("powershell")).keys
