"""Conversions between values, as PowerShell makes them."""

from whyflag.text.powershell.evaluator.values import CannotEvaluateError, Char, Object, Type, Unknown, Value
from whyflag.text.powershell.syntax import literals

_INTEGER_RANGES = {
    name: range(low, high)
    for names, low, high in [
        ("byte", 0, 2**8),
        ("sbyte", -(2**7), 2**7),
        ("int16 short", -(2**15), 2**15),
        ("uint16 ushort", 0, 2**16),
        ("int int32", -(2**31), 2**31),
        ("uint32 uint", 0, 2**32),
        ("long int64", -(2**63), 2**63),
        ("uint64 ulong", 0, 2**64),
    ]
    for name in names.split()
}
_ARRAY_TYPES: dict[type, str] = {
    bytearray: "System.Byte[]",
    list: "System.Object[]",
    dict: "System.Collections.Hashtable",
}
_LONGEST_NUMBER = 80


def to_text(value: Value, separator: str | None = " ") -> str:
    """An array's items are joined by `separator`. With None it gives its type's name, as in an array."""
    if isinstance(value, str):
        return str.__str__(value)
    if value is None:
        return ""
    if isinstance(value, int):
        return str(value)
    if isinstance(value, float):
        return f"{value:.15g}".upper()
    if isinstance(value, Object):
        return value.text()
    if isinstance(value, list | bytearray) and separator is not None:
        return separator.join([to_text(each, None) for each in value])
    if type(value) in _ARRAY_TYPES:
        return _ARRAY_TYPES[type(value)]
    raise CannotEvaluateError


def to_number(value: Value) -> int | float:
    if type(value) is int or type(value) is float:
        return value
    if type(value) is Char:
        return ord(value)
    if value is None or isinstance(value, bool):
        return int(bool(value))
    if isinstance(value, str) and len(written := value.strip()) <= _LONGEST_NUMBER:
        if written and not literals.NUMBER.fullmatch(written.lstrip("+-")):
            raise CannotEvaluateError
        return literals.number(written) if written else 0
    raise CannotEvaluateError


def to_integer(value: Value) -> int:
    return value if type(value) is int else round(to_number(value))


def to_char(value: Value) -> Char:
    if isinstance(value, str):
        # A longer string converts by way of a number.
        return Char(value) if len(value) == 1 else to_char(to_integer(value))
    if isinstance(value, float) or (code := to_integer(value)) > 0xFFFF:
        raise CannotEvaluateError
    return Char(chr(code))


def to_bytes(value: Value) -> bytearray:
    return value if type(value) is bytearray else bytearray(map(to_integer, items_of(value)))


def to_characters(value: Value) -> list[Value]:
    return list(map(Char, value)) if isinstance(value, str) else list(map(to_char, items_of(value)))


def items_of(value: Value) -> list[Value] | bytearray:
    return value if isinstance(value, list | bytearray) else [value]


def is_true(value: Value) -> bool:
    if type(value) is Unknown:
        raise CannotEvaluateError
    if isinstance(value, list | bytearray):
        return len(value) > 1 or (len(value) == 1 and (isinstance(value[0], list) or is_true(value[0])))
    return isinstance(value, dict) or (value != "\0" if type(value) is Char else bool(value))


def cast(name: str, value: Value) -> Value:
    if name == "char":
        return to_char(value)
    if name in _INTEGER_RANGES:
        if (integer := to_integer(value)) not in _INTEGER_RANGES[name]:
            raise CannotEvaluateError
        return integer
    if name.endswith("[]"):
        element = name[:-2]
        if element in ("byte", "char"):
            return to_bytes(value) if element == "byte" else to_characters(value)
        return [cast(element, each) for each in items_of(value)]
    match name:
        case "string":
            return to_text(value)
        case "double" | "float" | "single" | "decimal":
            return float(to_number(value))
        case "bool" | "boolean" | "switch":
            return is_true(value)
        case "array" | "collections.arraylist":
            return items_of(value)
        case "type":
            return value if isinstance(value, Type) else Type(literals.type_name(to_text(value)))
        case "object" | "psobject" | "hashtable" | "ordered" | "scriptblock" | "pscustomobject":
            return value
        case "void":
            return None
    raise CannotEvaluateError
