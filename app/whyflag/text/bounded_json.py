"""JSON whose parsed form has a bounded size."""

import json
import re
from itertools import islice
from typing import Any

from whyflag.errors import TooLargeError
from whyflag.limits import MAX_JSON_VALUES

# Up to the next comma or opening bracket outside a string. Each of those starts one value.
_TO_NEXT_VALUE = re.compile(r'(?:[^",\[{]++|"(?:[^"\\]++|\\.?)*+"?)*+(?:[,\[{]|\Z)', re.DOTALL)


def parse_json(text: str) -> Any:
    if len(text) > MAX_JSON_VALUES and next(
        islice(_TO_NEXT_VALUE.finditer(text), MAX_JSON_VALUES, None), None
    ):
        raise TooLargeError(f"the JSON has more than {MAX_JSON_VALUES:,} values")
    # Windows tools put raw tabs and line ends in strings; they can mean only themselves.
    return json.loads(text, strict=False)
