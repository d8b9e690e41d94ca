"""Self-contained HTML, in which a submitted text is only ever text."""

import re
from collections.abc import Iterable, Sequence
from html import escape

from whyflag.display.visible import visible

Mark = tuple[int, int, float]  # start, end, and a strength from 0 to 1

_LONGEST_SHOWN = 2000  # of a stretch between highlights, or of one highlight
_STYLE = """
:root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif }
body { max-width: 75rem; margin: 2rem auto; padding: 0 1rem }
table { border-collapse: collapse; margin: 1rem 0 }
th, td { padding: .25rem .6rem; border-bottom: 1px solid #8886; text-align: left; vertical-align: top }
img { max-width: 100% }
.columns { display: grid; grid-template-columns: repeat(auto-fit, minmax(20rem, 1fr)); gap: 0 1rem }
"""
_TEXT_STYLE = "white-space:pre-wrap;overflow-wrap:anywhere;padding:.6rem;border:1px solid #8886"
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"


def inert(value: object) -> str:
    return escape(visible(re.sub(r"\r\n?", "\n", str(value)), keep="\n\t"))


def page(title: str, parts: Iterable[str], style: str = "") -> str:
    head = f'<meta charset="utf-8"><meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
    head += f'<meta name="viewport" content="width=device-width"><title>{inert(title)}</title>'
    body = "\n".join([f"<h1>{inert(title)}</h1>", *parts])
    head += f"<style>{_STYLE}{style}</style>"
    return f'<!doctype html>\n<html lang="en"><head>{head}</head><body>{body}</body></html>'


def table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    lines = ["".join(f"<th>{inert(cell)}</th>" for cell in header)]
    lines += ["".join(f"<td>{inert(cell)}</td>" for cell in row) for row in rows]
    return f"<table>{''.join(f'<tr>{line}</tr>' for line in lines)}</table>"


def marked(text: str, marks: Iterable[Mark], rgb: str = "255,170,0", longest: int = _LONGEST_SHOWN) -> str:
    pieces, position = [], 0
    for start, end, strength in sorted(marks):
        start = max(start, position)
        if end > start:
            style = f"color:inherit;background:rgba({rgb},{0.2 + 0.45 * strength:.2f})"
            pieces.append(abridged(text[position:start], longest))
            pieces.append(f'<mark style="{style}">{abridged(text[start:end], longest)}</mark>')
            position = end
    # A parser drops one line end after <pre>, so it gets one of its own.
    return f'<pre style="{_TEXT_STYLE}">\n{"".join(pieces)}{abridged(text[position:], longest)}</pre>'


def abridged(text: str, longest: int) -> str:
    if len(text) <= longest * 1.2:
        return inert(text)
    half = longest // 2
    return f"{inert(text[:half])}<i> [{len(text) - 2 * half:,} characters left out] </i>{inert(text[-half:])}"
