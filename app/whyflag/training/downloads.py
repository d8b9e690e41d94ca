"""Teaches one rule: running a download is flagged, however it is spelt, and saving one is not.

With its host made canonical, an installer's `irm ... | iex` is a stager word for word, so it cannot be
taught as harmless. Collected malware is also older than today's favourite ways to download.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from random import Random

from whyflag.text.examples import Example
from whyflag.text.powershell.words import URL
from whyflag.text.tokenizers import newest_tokenizer, tokenize

_COPIES = 4
_LONGEST_COPIED = 6000
_NEARBY_TOKENS = 14
_DOWNLOADS = {"downloadstring", "invoke-webrequest", "invoke-restmethod"}

_CLIENT = r"\(\s*new-object\s+(?:-typename\s+)?(?:system\.)?net\.webclient\s*\)"
_TEXT_DOWNLOAD = re.compile(rf"{_CLIENT}\.downloadstring\((?P<url>[^()]{{1,300}})\)", re.IGNORECASE)
_RUN_TEXT_DOWNLOAD = re.compile(
    rf"(?:iex|invoke-expression)\s*(?P<open>\(\s*)?{_TEXT_DOWNLOAD.pattern}(?(open)\s*\))", re.IGNORECASE
)
_FILE_DOWNLOAD = re.compile(
    rf"{_CLIENT}\.downloadfile\((?P<url>[^(),]{{1,300}}),(?P<path>[^()]{{1,300}})\)", re.I
)
_TEXT_DOWNLOADERS = [
    "Invoke-RestMethod {}",
    "Invoke-RestMethod -Uri {}",
    "Invoke-WebRequest {}",
    "Invoke-WebRequest -useb {}",
    "Invoke-WebRequest -Uri {} -UseBasicParsing",
    "(Invoke-WebRequest {} -UseBasicParsing).Content",
    "[Net.WebClient]::new().DownloadString({})",
    *["(New-Object Net.WebClient).DownloadString({})"] * 3,
]
_RUN_DOWNLOAD = ["iex ({})", "iex ({})", "{} | iex", "{} | iex", "& ([scriptblock]::Create(({})))"]
_FILE_DOWNLOADERS = [
    "Invoke-WebRequest {} -OutFile {}",
    "Invoke-WebRequest -Uri {} -OutFile {}",
    "Start-BitsTransfer -Source {} -Destination {}",
]


def with_download_variants(examples: Sequence[Example], positive_label: str, random: Random) -> list[Example]:
    kept = [each for each in examples if each.label == positive_label or not runs_a_download(each.text)]
    harmless_urls = [
        url for each in kept if each.label != positive_label for url in re.findall(URL, each.text)[:1]
    ]
    added = []
    for example in kept:
        text = example.text
        if len(text) <= _LONGEST_COPIED and (_TEXT_DOWNLOAD.search(text) or _FILE_DOWNLOAD.search(text)):
            added += [replace(example, text=_respelt(text, random)) for _ in range(_COPIES)]
        if example.label == positive_label and (cradle := _RUN_TEXT_DOWNLOAD.search(text)):
            # The one statement alone, and with an everyday URL: the act is what counts.
            for copy in range(_COPIES):
                url = f"'{random.choice(harmless_urls)}'" if harmless_urls and copy else cradle["url"]
                added.append(
                    replace(example, text=_run_download(url, random), family=f"{example.family} {copy}")
                )
    return [*kept, *added]


def runs_a_download(text: str) -> bool:
    if not re.search("iex|invoke-expression", text, re.IGNORECASE):
        return False
    keys = tokenize(text, newest_tokenizer("powershell")).in_order()
    runs = [place for place, key in enumerate(keys) if key == "invoke-expression"]
    return any(
        _DOWNLOADS.intersection(keys[max(0, at - _NEARBY_TOKENS) : at + _NEARBY_TOKENS]) for at in runs
    )


def _respelt(code: str, random: Random) -> str:
    code = _RUN_TEXT_DOWNLOAD.sub(lambda match: _run_download(match["url"], random), code)
    code = _TEXT_DOWNLOAD.sub(lambda match: f"({_download(match['url'], random)})", code)
    return _FILE_DOWNLOAD.sub(
        lambda match: random.choice(_FILE_DOWNLOADERS).format(*match.group("url", "path")), code
    )


def _run_download(url: str, random: Random) -> str:
    return random.choice(_RUN_DOWNLOAD).format(_download(random.choice([url, url.strip("'\"")]), random))


def _download(url: str, random: Random) -> str:
    return random.choice(_TEXT_DOWNLOADERS).format(url)
