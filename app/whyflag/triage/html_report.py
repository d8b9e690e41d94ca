"""A triage as one self-contained page, with no scripts. It opens on the counts and the list of findings."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from whyflag.behaviours.tactics import TACTICS, tactics_of
from whyflag.display import html
from whyflag.display.code import numbered
from whyflag.display.explanation import marks_in, place_of, shortened, summary_of, title_of
from whyflag.schema import Behaviour
from whyflag.triage.report import Finding, Triage
from whyflag.triage.timeline import timeline
from whyflag.triage.wording import all_indicators, problem_line, seen, short_time, some, summary_lines

_MOST_EVENTS, _MOST_LAYERS, _MOST_LINKS, _LONGEST_COPY = 20, 8, 12, 500
_STYLE = Path(__file__).with_name("report.css")


def html_report(triage: Triage) -> str:
    summary, findings = triage.summary, triage.findings
    flagged = findings[: summary.findings]
    counts = [*summary.verdicts.items(), *[("not read", summary.problems)] * bool(summary.problems)]
    unread = [problem_line(each) for each in triage.problems]
    unread += [f"{each.source}: passed over: {each.cause}" for each in summary.passed_over]
    sections = {
        "Timeline": timeline(flagged),
        "Findings": "".join(_finding(*each) for each in enumerate(findings, start=1)) or "<p>None.</p>",
        "ATT&CK tactics": _tactics(flagged),
        "Indicators": _indicators(flagged),
        "Not read": _list(unread) if unread else "<p>Everything was read.</p>",
    }
    parts = [
        '<div class="counts">'
        + "".join(
            f'<p class="{html.inert(name)}"><b>{count:,}</b>{html.inert(name)}</p>' for name, count in counts
        )
        + "</div>",
        f"<p>{html.inert(' '.join(summary_lines(summary)))}</p>",
        "<nav>"
        + "".join(f'<a href="#part-{n}">{html.inert(title)}</a>' for n, title in enumerate(sections))
        + "</nav>",
        *(
            f'<h2 id="part-{n}">{html.inert(title)}</h2>{body}'
            for n, (title, body) in enumerate(sections.items())
        ),
    ]
    return html.page("whyflag triage", parts, _STYLE.read_text("utf-8"))


def _finding(number: int, finding: Finding) -> str:
    verdict = html.inert(finding.verdict)
    heading = f'{number}. <span class="verdict {verdict}">{verdict}</span> {html.inert(summary_of(finding))}'
    parts = [f"<p>Note: {html.inert(each.message)}</p>" for each in finding.warnings]
    if finding.behaviours:
        parts.append(
            html.table(
                ["severity", "behaviour", "why it matters", "first place"],
                map(_behaviour_row, finding.behaviours),
            )
        )
    parts += [f"<p>Why: {html.inert(each.message)}</p>" for each in finding.reasons]
    parts.append(f"<h3>Code</h3>{numbered(finding.text, marks_in(finding, None))}")
    layers = sorted(range(len(finding.layers)), key=lambda each: not marks_in(finding, each))[:_MOST_LAYERS]
    for each in sorted(layers):
        layer = finding.layers[each]
        parts.append(
            f"<h3>Layer {each}, decoded: {html.inert(layer.kind)}</h3>"
            + numbered(layer.text, marks_in(finding, each))
        )
    if copies := finding.near_copies[:_MOST_EVENTS]:
        parts.append(f"<h3>Near copies: {len(copies)} of {len(finding.near_copies)}</h3>")
        parts.append(_list(each.text[:_LONGEST_COPY] for each in copies))
    events = [
        [short_time(each.time), each.host, each.user, each.event_id, each.record_id, each.parent, each.source]
        for each in finding.events[:_MOST_EVENTS]
    ]
    parts.append(f"<h3>Events: {len(events)} of {finding.count:,}</h3>")
    header = ["time, UTC", "host", "user", "event", "record", "parent", "file"]
    parts.append(html.table(header, [["" if cell is None else cell for cell in row] for row in events]))
    parts.append(f"<p><small>SHA-256 of the text: {finding.text_sha256}</small></p>")
    # The id is inside, since a browser then opens the finding that a link leads to.
    return (
        f'<details class="finding"><summary>{heading} <small>{html.inert(seen(finding))}</small></summary>'
        f'<div id="finding-{number}">{"".join(parts)}</div></details>'
    )


def _behaviour_row(behaviour: Behaviour) -> list[str]:
    first = behaviour.matches[0]
    return [
        behaviour.severity,
        title_of(behaviour),
        behaviour.description,
        f"{place_of(first)} {shortened(first.text)}",
    ]


def _tactics(findings: Sequence[Finding]) -> str:
    numbers, techniques = defaultdict[str, list[int]](list), defaultdict[str, set[str]](set)
    for number, finding in enumerate(findings, start=1):
        for behaviour in finding.behaviours:
            for tactic in tactics_of(behaviour):
                numbers[tactic].append(number)
                techniques[tactic].update(behaviour.attack[:1])
    rows = {(each, some(sorted(techniques[each]), 20)): numbers[each] for each in TACTICS if each in numbers}
    return _linked_table(["tactic", "techniques"], rows)


def _indicators(findings: Sequence[Finding]) -> str:
    numbers = defaultdict[tuple[str, str], list[int]](list)
    for number, finding in enumerate(findings, start=1):
        for row in all_indicators(finding):
            numbers[row].append(number)
    ordered = sorted(numbers, key=lambda row: (row[0] in ("path", "registry-key"), row))
    return _linked_table(["kind", "value, defanged"], {row: numbers[row] for row in ordered})


def _linked_table(header: Sequence[str], rows: Mapping[tuple[str, str], list[int]]) -> str:
    lines = ["".join(f"<th>{each}</th>" for each in [*header, "findings"])]
    for cells, numbers in rows.items():
        links = [f'<a href="#finding-{each}">{each}</a>' for each in dict.fromkeys(numbers)]
        lines.append(
            "".join(f"<td>{each}</td>" for each in [*map(html.inert, cells), some(links, _MOST_LINKS)])
        )
    return f"<table>{''.join(f'<tr>{line}</tr>' for line in lines)}</table>" if rows else "<p>None.</p>"


def _list(items: Iterable[str]) -> str:
    return f"<ul>{''.join(f'<li>{html.inert(each)}</li>' for each in items)}</ul>"
