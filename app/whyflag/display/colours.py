"""Colours for a terminal."""

from whyflag.fields import INCONCLUSIVE, MALICIOUS, SUSPICIOUS

RED, YELLOW, GREEN, BLUE, DIM, BOLD = "1;31", "1;33", "1;32", "1;34", "2", "1"


def painted(code: str, text: str, colour: bool) -> str:
    return f"\x1b[{code}m{text}\x1b[0m" if colour else text


def tone(word: str) -> str:
    return {MALICIOUS: RED, SUSPICIOUS: YELLOW, INCONCLUSIVE: YELLOW, "benign": GREEN}.get(word, BLUE)
