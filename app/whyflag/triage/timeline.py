"""When the findings were seen, as a bar chart in SVG."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime

from whyflag.display import html
from whyflag.triage.report import Finding
from whyflag.triage.wording import short_time

_BARS, _BAR_WIDTH, _WIDTH, _HEIGHT = 90, 8, 900, 80


def timeline(findings: Sequence[Finding]) -> str:
    """Each bar links to the most urgent finding in it."""
    seen = [
        (datetime.fromisoformat(event.time), number)
        for number, finding in enumerate(findings, start=1)
        for event in finding.events
        if event.time
    ]
    if not seen:
        return "<p>No finding has a time.</p>"
    first, last = min(seen)[0], max(seen)[0]
    step = (last - first) / _BARS
    placed = [(min(int((time - first) / step), _BARS - 1) if step else 0, number) for time, number in seen]
    counts, most_urgent = Counter(bar for bar, _ in placed), dict(reversed(placed))
    bars = []
    for bar, count in counts.items():
        height, number = 6 + (_HEIGHT - 6) * count // max(counts.values()), most_urgent[bar]
        title = f"{count:,} from {short_time((first + bar * step).isoformat())}; see finding {number}"
        shape = f'x="{bar * _WIDTH // _BARS}" y="{_HEIGHT - height}" width="{_BAR_WIDTH}" height="{height}"'
        verdict = html.inert(findings[number - 1].verdict)
        rect = f'<rect class="{verdict}" {shape}><title>{title}</title></rect>'
        bars.append(f'<a href="#finding-{number}">{rect}</a>')
    ends = "".join(f"<span>{short_time(each.isoformat())} UTC</span>" for each in (first, last))
    chart = f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT}" aria-label="Events over time">{"".join(bars)}</svg>'
    return f'{chart}<p class="ends">{ends}</p>'
