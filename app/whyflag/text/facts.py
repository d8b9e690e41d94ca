"""What the reader has worked out, as features for a model. Tokenizer version 3 fixes this list."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from whyflag.fields import ENCODED_COMMAND
from whyflag.text.actions import UNKNOWN_PART, Action
from whyflag.text.document import SUBMITTED, Document
from whyflag.text.positions import lower_case
from whyflag.text.tokens import Tokens

FACT = "fact "  # starts the name of a fact's feature
BEFORE_FACT = f"\n{FACT}"  # in a token's key, after its word

_SOURCES = {
    "download": """invoke-webrequest invoke-restmethod start-bitstransfer curl wget bitsadmin certutil
        downloadfile downloadfileasync downloadstring downloaddata openread getresponse getstringasync
        responsetext responsebody""",
    "decoding": "frombase64string",
    "decryption": "createdecryptor transformfinalblock securestringtobstr",
    "decompression": "io.compression.gzipstream io.compression.deflatestream",
    "archive": "expand-archive extracttodirectory tar",
    "file": "get-content readallbytes readalltext readalllines",
    "registry": "get-itemproperty get-itempropertyvalue getvalue",
    "socket": "net.sockets.tcpclient getstream",
    "lookup": "resolve-dnsname nslookup finger get-clipboard",
}
_SOURCE_OF = {name: source for source, names in _SOURCES.items() for name in names.split()}
_SINKS = {
    "program": "start-process invoke-item start shellexecute run rundll32 regsvr32 wscript cscript mshta",
    "assembly": "load loadfile loadfrom",
    "memory": "copy",
    "file": "writeallbytes writealltext savetofile",
}
_SINK_OF = {name: sink for sink, names in _SINKS.items() for name in names.split()}
_ROLE_OF = _SINK_OF | dict.fromkeys(_SOURCES["download"].split(), "download")

_URL = re.compile(r"(?:https?|ftp)://([\w.-]{4,255}+)(:\d+)?")
_BARE_ADDRESS = re.compile(r"(?!127\.)[\d.]+")
_DROP_FOLDER = re.compile(
    r"(?:env:|%)(te?mp|appdata|public|programdata)\b|\\(temp|appdata|public|programdata)\\"
)
_ENDING = re.compile(r"\.(exe|dll|scr|ps1|vbs|js|hta|bat|cmd|msi|zip|jpg|png|txt|dat|php)(?![\w.-])")
_LONGEST_ARGUMENTS = 2000  # characters that are searched
_LAYER_COUNTS = (2, 4, 8, 16)
_DEEPEST = 3


class Fact(NamedTuple):
    """It holds from `start` in a layer."""

    name: str
    layer: int
    start: int
    action: Action | None = None  # that it is about


def read_facts(document: Document) -> Iterator[Fact]:
    """Flows between actions, the addresses and files that they are given, and layers."""
    written_hosts = cache(lambda layer: {each[0] for each in _URL.findall(document.text_of(layer).lower())})
    for action in document.actions:
        role = _role(action)
        if role is None or action.handed_to:
            continue
        names = [f"{source} to {role}" for source in _sources(action) if source != role]
        arguments = " ".join(action.arguments)[:_LONGEST_ARGUMENTS].lower()
        if role == "code":
            names.append("code unknown" if UNKNOWN_PART in arguments or "${" in arguments else "code known")
        else:
            names += [f"{role} in {''.join(each)}" for each in _DROP_FOLDER.findall(arguments)]
            names += [f"{role} ending {each}" for each in _ENDING.findall(arguments)]
            for host, port in _URL.findall(arguments):
                names += _address_facts(host, port, written_hosts(action.layer))
        yield from (Fact(name, action.layer, action.start, action) for name in names)
    yield from _layer_facts(document)


def _role(action: Action) -> str | None:
    if action.kind in ("command", "method"):
        return _ROLE_OF.get(_member(action.name))
    return {"run": "code", "start": "program"}.get(action.kind)


def _member(name: str) -> str:
    return name.rpartition("::")[2].removeprefix(".")


def _sources(action: Action) -> set[str]:
    return set(filter(None, (_SOURCE_OF.get(_member(each)) for each in action.origins)))


def _address_facts(host: str, port: str, written_hosts: set[str]) -> Iterator[str]:
    if host not in written_hosts:
        yield "address hidden"
    if _BARE_ADDRESS.fullmatch(host):
        yield "address bare"
    if port:
        yield "address with port"


def _layer_facts(document: Document) -> Iterator[Fact]:
    """An encoded command is no disguise here: management tools send everything so."""
    depths, count = {SUBMITTED: 0}, 0
    for number, layer in enumerate(document.layers):
        depths[number] = depths[layer.parent]
        if layer.kind == ENCODED_COMMAND:
            continue
        depths[number], count = depths[number] + 1, count + 1
        names = [f"layer {layer.kind}", f"layer depth {min(depths[number], _DEEPEST)}"]
        if count in _LAYER_COUNTS:
            names.append(f"layer number {count}")
        if _URL.match(layer.text):
            names.append(f"address in {layer.kind}")
        yield from (Fact(name, layer.parent, layer.start) for name in names)


def at_names(document: Document, facts: Iterable[Fact]) -> Iterator[Fact]:
    """A fact about a call stands at the method's name, and one about code at what runs it."""
    runners = {
        id(run): before
        for before, run in pairwise(document.actions)
        if run.kind == "run" and before.kind in ("command", "method") and before.layer == run.layer
    }
    for fact in facts:
        action = runners.get(id(fact.action), fact.action)
        yield fact._replace(start=_start_of_name(document, action)) if action else fact


def _start_of_name(document: Document, action: Action) -> int:
    if action.kind != "method":
        return action.start
    first = max(action.start, action.end - _LONGEST_ARGUMENTS)
    found = lower_case(document.text_of(action.layer)[first : action.end]).rfind(f"{_member(action.name)}(")
    return first + found if found >= 0 else action.start


def with_facts(tokens: Tokens, facts: Iterable[Fact]) -> Tokens:
    """Each fact joins the key of the first word in its place, so that it counts where that word does."""
    listed, words = list(facts), np.flatnonzero(tokens.readable[tokens.index])
    if not listed or not len(words):
        return tokens
    places = (tokens.layer[words].astype(np.int64) + 1) << 32 | tokens.starts[words]
    order = places.argsort(kind="stable")
    found = places[order].searchsorted([(each.layer + 1) << 32 | each.start for each in listed])
    positions = words[order[found.clip(max=len(words) - 1)]]
    names = defaultdict[int, set[str]](set)
    for fact, position in zip(listed, positions.tolist(), strict=True):
        if tokens.layer[position] == fact.layer:
            names[position].add(fact.name)
    index, numbers = tokens.index.copy(), dict[str, int]()
    for position, own in names.items():
        key = BEFORE_FACT.join([tokens.keys[index[position]], *sorted(own)])
        index[position] = len(tokens.keys) + numbers.setdefault(key, len(numbers))
    readable = np.append(tokens.readable, np.ones(len(numbers), bool))
    return replace(tokens, keys=[*tokens.keys, *numbers], readable=readable, index=index)
