import pytest
from hypothesis import given, strategies as st

from whyflag.text.document import SUBMITTED
from whyflag.text.positions import lines_and_columns
from whyflag.text.tokenizers import newest_tokenizer, tokenize


def extents(name, text):
    tokens = tokenize(text, newest_tokenizer(name))
    return list(zip(tokens.in_order(), tokens.starts.tolist(), tokens.ends.tolist(), strict=True))


@pytest.mark.parametrize(("text", "start"), [("# 😀\r\niex", 5), ("İ iex", 2), ("\ufeffiex", 1)])
def test_offsets_count_code_points_of_the_untouched_text(text, start):
    assert ("invoke-expression", start, start + 3) in extents("powershell", text)


@pytest.mark.parametrize("name", ["english", "powershell"])
@given(text=st.text())
def test_tokens_are_ordered_and_never_overlap(name, text):
    tokens = tokenize(text, newest_tokenizer(name))
    own = tokens.layer == SUBMITTED
    edges = [edge for pair in zip(tokens.starts[own], tokens.ends[own], strict=True) for edge in pair]
    assert [0, *edges, len(text)] == sorted([0, *edges, len(text)])
    assert (tokens.starts < tokens.ends).all()
    assert all(next(iter(newest_tokenizer(name).features(key))) for key in tokens.keys)


@pytest.mark.parametrize("name", ["english", "powershell"])
def test_a_long_text_gives_the_tokens_of_its_lines(name):
    line = "Write-Output 'a fine film' <br /> 12\n"
    one = extents(name, line)
    expected = [
        (key, start + n * len(line), end + n * len(line)) for n in range(3000) for key, start, end in one
    ]
    assert extents(name, line * 3000) == expected


def test_private_detail_becomes_canonical_in_powershell():
    text = (
        "$secretName = 4096; ping 192.0.2.9 files.example; iwr https://intranet.example/x?k=1 '"
        + "q7/X" * 30
        + "'"
    )
    assert [key for key, _, _ in extents("powershell", text) if key not in "='"] == [
        *["<variable>", "<number>", "ping", "<address>", "<host>", "invoke-webrequest", "<url>", "<binary>"]
    ]


def test_private_detail_becomes_canonical_in_english():
    text = "Didn\u2019t like it: 3.5, see https://films.example/a or ann@mail.example."
    assert [key for key, _, _ in extents("english", text)] == [
        *["didn't", "like", "it", ":", "<number>", ",", "see", "<url>", "or", "<address>", "."]
    ]


def test_each_kind_of_line_end_ends_one_line():
    text = "a\nb\r\n😀c\rd"
    assert lines_and_columns(text, map(text.index, "abcd")) == {0: (1, 1), 2: (2, 1), 6: (3, 2), 8: (4, 1)}
