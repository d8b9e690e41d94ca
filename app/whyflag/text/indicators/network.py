"""URLs, IP addresses, domains and shares, written plainly or defanged."""

import ipaddress
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, lru_cache
from typing import NamedTuple

from publicsuffixlist import PublicSuffixList

_TYPOGRAPHIC_QUOTES = re.compile("[\u2018-\u201e]")
_DEFANGED = re.compile(r"\[\.\]|\(\.\)|\{\.\}|\[dot\]|\[:\]|\[://\]|h(?:xx|XX)p(?=s?\[?:)|hXXP")
_OCTET = r"(?:25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])"
_IPV4 = re.compile(rf"(?<![\w.]){_OCTET}(?:\.{_OCTET}){{3}}(?!\w|\.\w)")
_INSIDE_IPV4 = re.compile(r"\.[0-9]{1,3}\.[0-9]")
_VERSION = re.compile(r"(?:version|ver|oid|\bv)\w{0,10}\W{0,6}\Z|-(?:lt|le|gt|ge)\W{1,3}\Z", re.IGNORECASE)
_VERSION_LOOKBACK = 24
_OID = re.compile(r"2\.5\.(?:4|6|29)\.|1\.3\.(?:6|14|36|101|132)\.|[0-9]\.[0-9]{1,2}\.0\.0\Z")  # or a version
_IPV6 = re.compile(r"(?<![\w:.$])(?:[0-9a-fA-F]{1,4}+::?){1,7}+(?:[0-9a-fA-F]{1,4}+)?(?![\w:(])")
_INSIDE_IPV6 = re.compile(r":(?<=[0-9a-fA-F]:)(?::|[0-9a-fA-F]{1,4}:[0-9a-fA-F]{0,4}:)")

_SCHEME = r"(?i:https?|ftps?)://"
_URL_PIECE = r"[^\s'\"`<>()\[\]{}|;,\\\0-\x1f]++|`(?![nrt])(?=\w)|\([\w$.%-]*+\)|\[[\w:.]*+\]"
# Outside quotes, `;` and `,` end a word.
_URL = re.compile(
    rf"""(?P<quoted>(?<=['"]))?{_SCHEME}(?:{_URL_PIECE}|(?(quoted)[;,](?![\s'"]|\w+://)|(?!)))++"""
)
_INSIDE_URL = re.compile("://")
_NEXT_IN_LIST = re.compile(rf"[@*^!~]++(?={_SCHEME})")
_ENCODED_STRINGS = re.compile(rf"%2[27].*?(?={_SCHEME}|\Z)")  # and all up to the next URL
_HOST = re.compile(r"\w++://(?:[^/?#@]*+@)?([^/?#:]*+)")
_SHARE = re.compile(r"\\\\(?<![\w:\\]\\\\)([a-zA-Z0-9][\w.-]{1,252}+)(?:@\w++){0,2}(?:\\[\w$.-]++)++")

_DOMAIN = re.compile(
    r"(?<![\w$.\\/\[\])}:%-])(?:[a-z0-9][a-z0-9-]{0,62}+\.){1,8}[a-z]{2,24}+(?![\w(\[\]-]|\.\w|::)"
    r"(?P<path>(?::[0-9]{1,5})?/[\w./~%?=&+-]++)?",
    re.IGNORECASE,
)
_INSIDE_DOMAIN = re.compile(r"\.(?<=[a-zA-Z0-9]\.)(?:[a-z]{2,24}+|COM|NET|ORG)(?![\w(.-])")
_LONGEST_DOMAIN = 253
_RESERVED = ("example", "test", "invalid", "onion")
# A name that ends in any other suffix is more often a file or a member, unless it is used as an address.
_PLAINLY_DOMAINS = re.compile(
    "com|net|org|edu|gov|mil|biz|info|io|co|me|tv|xyz|top|site|online|club|shop|live|icu|vip|pw|tk|ml|ga|cf|gq"
    "|su|ru|cn|uk|de|fr|nl|br|jp|kr|ir|ua|eu|us|ca|au|ch|it|es|se|ws|ly|gg|dev|cloud|tech|space|website|store"
    "|link|example|onion"
)
_NAMESPACES = ("system.", "windows.", "microsoft.net", "asp.net", "ado.net", "vb.net", "json.net")
_USED_AS_ADDRESS = re.compile(
    r"(?:iwr|irm|curl|wget|ping|nslookup|-uri|-request|restmethod|dnsname)\s++['\"]?\Z", re.IGNORECASE
)


class Found(NamedTuple):
    position: int
    kind: str
    value: str


def network_indicators(text: str) -> Iterator[Found]:
    if "." not in text and ":" not in text:
        return
    if not text.isascii():
        text = _TYPOGRAPHIC_QUOTES.sub("'", text)
    yield from _plain(text)
    if "[.]" in text or "xxp" in text or "XXp" in text or "(.)" in text or "[dot]" in text or "[:" in text:
        refanged = _DEFANGED.sub(_refanged, text)
        if refanged != text:  # its offsets are others, so these count as lying outside every encoded part
            yield from (each._replace(position=-1) for each in _plain(refanged))


def _refanged(written: re.Match[str]) -> str:
    return "http" if written[0][0] == "h" else written[0][1:-1].replace("dot", ".")


def _plain(text: str) -> Iterator[Found]:
    for url in _around(_URL, _INSIDE_URL, text, len("https")):
        written, opening = url[0].replace("`", ""), text[max(0, url.start() - 3) : url.start()]
        if opening in ("%22", "%27"):  # in percent-encoded code, a quote ends it
            written = _ENCODED_STRINGS.sub("@", written)
        for each in _NEXT_IN_LIST.split(written):
            host = _HOST.match(each)
            if (
                host
                and re.fullmatch(r"[\w.%-]++|\[[\w:.]*+", host[1])
                and "[.]" not in each
                and "(.)" not in each
            ):
                yield Found(url.start(), "url", each.rstrip(".*@"))
                yield from _domain(url.start(), host[1])
    for address in _around(_IPV4, _INSIDE_IPV4, text, 3):
        is_version = _VERSION.search(text, max(0, address.start() - _VERSION_LOOKBACK), address.start())
        if text.endswith("//", 0, address.start()) or not (is_version or _OID.match(address[0])):
            yield Found(address.start(), "ip", address[0])
    for address in _around(_IPV6, _INSIDE_IPV6, text, 4):
        with suppress(ValueError):
            if any(map(str.isdigit, address[0])) and ipaddress.IPv6Address(address[0]):
                yield Found(address.start(), "ip", address[0])
    for share in _SHARE.finditer(text):
        yield Found(share.start(), "share", share[0].rstrip("."))
        yield from _domain(share.start(), share[1])
    yield from _bare_domains(text)


def _bare_domains(text: str) -> Iterator[Found]:
    position = 0
    for hint in _INSIDE_DOMAIN.finditer(text):
        suffix = hint[0][1:].lower()
        if hint.start() < position or not _is_suffix(suffix):
            continue
        first = max(position, hint.start() - _LONGEST_DOMAIN)
        name = next(
            (each for each in _DOMAIN.finditer(text, first, hint.end() + 2000) if each.end() >= hint.end()),
            None,
        )
        position = hint.end()
        if name is None or name.start() > hint.start():
            continue
        host = name[0].removesuffix(name["path"] or "")
        is_used = bool(_USED_AS_ADDRESS.search(text, max(0, name.start() - 20), name.start()))
        has_one_case = host.islower() or host.isupper()
        if is_used or (
            has_one_case and _PLAINLY_DOMAINS.fullmatch(suffix) and not host.lower().startswith(_NAMESPACES)
        ):
            domains = list(_domain(name.start(), host))
            if domains and name["path"]:
                yield Found(name.start(), "url", name[0].rstrip("."))
            yield from domains
            position = name.end()


def _domain(position: int, host: str) -> Iterator[Found]:
    host = host.lower().rstrip(".")
    if "." in host and re.fullmatch(r"[\w.-]++", host) and _is_suffix(host.rpartition(".")[2]):
        yield Found(position, "domain", host)


@lru_cache(maxsize=4096)
def _is_suffix(label: str) -> bool:
    return label in _RESERVED or bool(_public_suffixes().is_public(label))


@cache
def _public_suffixes() -> PublicSuffixList:
    """The copy that comes with the library: nothing is fetched."""
    return PublicSuffixList(accept_unknown=False, only_icann=True)


def _around(
    pattern: re.Pattern[str], inside: re.Pattern[str], text: str, lead: int
) -> Iterator[re.Match[str]]:
    """The pattern's matches. `inside` starts with a constant, so it skips to the next one far sooner."""
    position = 0
    while hint := inside.search(text, position):
        starts = range(max(position, hint.start() - lead), hint.start() + 1)
        match = next(filter(None, (pattern.match(text, start) for start in starts)), None)
        position = max(hint.start() + 1, match.end() if match else 0)
        if match:
            yield match
