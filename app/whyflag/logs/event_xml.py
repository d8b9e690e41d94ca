"""Windows event XML, parsed with entities off."""

import re
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from whyflag.errors import InvalidInputError, TooLargeError
from whyflag.limits import MAX_XML_ELEMENTS, MAX_XML_NAMESPACE_CHARACTERS

_SYSTEM = ("Computer", "EventID", "EventRecordID", "Channel")
_DECLARATION = re.compile(r"\A[\ufeff\s]*+(?:<\?xml[^>]*+>)?")
_EVENT = re.compile(r"<Event[\s>].*?(?:</Event>|\Z)", re.DOTALL)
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
_SHIFTED = re.compile("[\U00100000-\U0010001f\U0010d800-\U0010dfff\U0010fffe\U0010ffff]")
_REFERENCE = re.compile(r"&#(?:x([0-9A-Fa-f]{1,4})|([0-9]{1,5}));")


def split_events(document: str) -> list[str]:
    """Each `<Event>` of an export. wevtutil writes them with no root element around them."""
    return _EVENT.findall(document)


def event_fields(xml: str) -> dict[str, object]:
    """The named `<Data>` values, and what `<System>` says of the event."""
    if xml.count("<") - xml.count("</") > MAX_XML_ELEMENTS:
        raise TooLargeError(f"the record's XML has more than {MAX_XML_ELEMENTS:,} elements")
    if _LONG_NAMESPACE.search(xml):
        raise TooLargeError(
            f"the record's XML has a namespace of over {MAX_XML_NAMESPACE_CHARACTERS} characters"
        )
    # XML turns CRLF into LF, and a part can end between the two; so each CR crosses as a private character.
    body = _REFERENCE.sub(_resolved_if_forbidden, _DECLARATION.sub("", xml))
    body = re.sub(
        r"(<Data\b[^<>]*+>)([^<]++)", lambda data: data[1] + data[2].replace("\r", "\U0010000d"), body
    )
    try:
        root: Element = ElementTree.fromstring(_FORBIDDEN.sub(_shifted, body), forbid_dtd=True)
    except DefusedXmlException:
        raise InvalidInputError("XML with a document type or entities is refused") from None
    except ParseError as error:
        raise InvalidInputError(f"the XML is not well formed at line {error.position[0]}") from None
    fields: dict[str, object] = {}
    events = 0
    for element in root.iter():
        tag = element.tag.rpartition("}")[2]
        events += tag == "Event"
        fields |= {name: element.get(name) for name in ("SystemTime", "UserID") if element.get(name)}
        if name := element.get("Name") if tag == "Data" else tag if tag in _SYSTEM else None:
            fields[name] = _SHIFTED.sub(lambda each: chr(ord(each[0]) - _PLANE_16), element.text or "")
    if events > 1:
        raise InvalidInputError("a record holds several events; send each as a record of its own")
    return fields


def _shifted(character: re.Match[str]) -> str:
    return chr(ord(character[0]) + _PLANE_16)


def _resolved_if_forbidden(reference: re.Match[str]) -> str:
    character = chr(int(reference[1], 16) if reference[1] else int(reference[2]))
    return character if _FORBIDDEN.match(character) else reference[0]
