"""Windows event XML. A document type is refused, so it can define no entities."""

import html
import re
from xml.etree.ElementTree import Element, ParseError, fromstring

from whyflag.errors import InvalidInputError, TooLargeError
from whyflag.limits import MAX_XML_ELEMENTS, MAX_XML_NAMESPACE_CHARACTERS

_DECLARATION = re.compile(r"\A[\ufeff\s-]*+(?:<\?xml[^>]*+>)?\s*+")
# Event Viewer's XML view has marks for folding, and does not escape its values.
FOLDING_MARK = re.compile(r"^ *+[-+] <(?:System|EventData)>", re.MULTILINE)
_VALUE = re.compile(r"(<Data\b[^<>]*+(?<!/)>)((?:[^<]++|<(?!/Data>))*+)")
_VIEWED_VALUE = re.compile(
    r"(<Data\b[^<>]*+(?<!/)>)((?:[^<]++|<(?!/Data>\s*+(?:<Data|<Binary|</\w*Data|\Z)))*+)"
)
_TOO_MANY = f"{{{MAX_XML_NAMESPACE_CHARACTERS + 1}}}"
_LONG_NAMESPACE = re.compile(
    rf"""<[^\s<>]++ (?:\s++[^\s<>=]++\s*+=\s*+(?:"[^"<]*+"|'[^'<]*+'))*?
        \s++xmlns[^\s<>=]*+\s*+=\s*+(?:"[^"<]{_TOO_MANY}|'[^'<]{_TOO_MANY})""",
    re.VERBOSE,
)
# Windows writes characters that XML forbids: controls, and half a surrogate pair where it cut a script.
# They cross the parser as private characters of plane 16.
_FORBIDDEN = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_PLANE_16 = 0x100000
_SHIFTED_CR = "\U0010000d"
_SHIFTED = re.compile("[\U00100000-\U0010001f\U0010d800-\U0010dfff\U0010fffe\U0010ffff]")
_REFERENCE = re.compile(r"&#(?:x([0-9A-Fa-f]{1,4})|([0-9]{1,5}));")


def event_fields(xml: str) -> dict[str, object]:
    """The values of each element and attribute, by its name and its parent's. `<Data>` goes by its `Name`."""
    if xml.count("<") - xml.count("</") > MAX_XML_ELEMENTS:
        raise TooLargeError(f"the record's XML has more than {MAX_XML_ELEMENTS:,} elements")
    if _LONG_NAMESPACE.search(xml):
        raise TooLargeError(
            f"the record's XML has a namespace of over {MAX_XML_NAMESPACE_CHARACTERS} characters"
        )
    # XML turns CRLF into LF, and a part can end between the two; so each CR crosses as a private character.
    body = _REFERENCE.sub(_resolved_if_forbidden, _DECLARATION.sub("", xml))
    if FOLDING_MARK.search(body):
        body = FOLDING_MARK.sub(lambda mark: mark[0].lstrip(" -+"), _VIEWED_VALUE.sub(_escaped, body))
    else:
        body = _VALUE.sub(_escaped_if_it_has_tags, body)
    root = _parsed(_FORBIDDEN.sub(_shifted, body))
    if sum(_tag(each) == "Event" for each in root.iter()) > 1:
        raise InvalidInputError("a record holds several events; send each as a record of its own")
    fields: dict[str, list[str]] = {}
    for parent, element in [("", root), *((_tag(each), child) for each in root.iter() for child in each)]:
        tag, attributes = _tag(element), dict(element.attrib)
        if tag == "Data":
            parent, tag = "EventData", attributes.pop("Name", "") or tag
        if len(element) == 0:
            fields.setdefault(f"{parent}.{tag}", []).append(_unshifted(element.text or ""))
        for name, value in attributes.items():
            fields.setdefault(f"{tag}.{name}", []).append(_unshifted(value))
    return dict(fields)


def _tag(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def _escaped(data: re.Match[str]) -> str:
    return data[1] + html.escape(data[2], quote=False).replace("\r", _SHIFTED_CR)


def _escaped_if_it_has_tags(data: re.Match[str]) -> str:
    if "<" in data[2] and "Name=" in data[1] and not data[2].lstrip().startswith("<![CDATA["):
        return _escaped(data)
    return data[1] + data[2].replace("\r", _SHIFTED_CR) if "<" not in data[2] else data[0]


def _parsed(body: str) -> Element:
    if body.startswith(("<!", "<?")):
        raise InvalidInputError("XML with a document type or entities is refused")
    try:
        return fromstring(body)
    except ParseError as error:
        raise InvalidInputError(f"the XML is not well formed at line {error.position[0]}") from None


def _unshifted(text: str) -> str:
    return text if text.isascii() else _SHIFTED.sub(lambda each: chr(ord(each[0]) - _PLANE_16), text)


def _shifted(character: re.Match[str]) -> str:
    return chr(ord(character[0]) + _PLANE_16)


def _resolved_if_forbidden(reference: re.Match[str]) -> str:
    character = chr(int(reference[1], 16) if reference[1] else int(reference[2]))
    return character if _FORBIDDEN.match(character) else reference[0]
