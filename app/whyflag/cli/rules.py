"""List the rules, or check a folder of your own against their examples."""

import argparse
from pathlib import Path

from whyflag.cli.terminal import FLAGGED
from whyflag.display.visible import visible


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True)
    actions.add_parser(
        "list", help="every rule and exception that the settings give, and unsupported Sigma rules"
    )
    check = actions.add_parser("check", help="run each rule on its examples; the exit code is 1 if any fails")
    check.add_argument("folder", metavar="FOLDER", type=Path, nargs="?", help="default: the shipped rules")
    check.add_argument(
        "--attack", type=Path, metavar="FILE", help="MITRE's enterprise-attack.json, to check the ids"
    )


def run(arguments: argparse.Namespace) -> int:
    if arguments.action == "list":
        _list()
        return 0
    from whyflag.behaviours.checks import check_rules

    count, faults = check_rules(arguments.folder, arguments.attack)
    for fault in faults:
        print(visible(fault))
    print(f"{count} rules checked, {len(faults)} faults")
    return FLAGGED * bool(faults)


def _list() -> None:
    from whyflag.behaviours.knowledge import Knowledge
    from whyflag.settings import read_settings

    knowledge = Knowledge(read_settings())
    rows = [
        (each.id, each.severity, source, each.attack, each.name) for each, source, _ in knowledge.rules.rules
    ]
    rows += [
        (each.id, each.severity, each.source, each.attack, each.name) for each, _, _ in knowledge.sigma.rules
    ]
    for name, severity, source, attack, title in rows:
        print(visible(f"{name:<42} {severity:<8} {source:<7} {','.join(attack):<19} {title}"))
    for excepted in knowledge.exceptions:
        state = "expired exception" if excepted.is_expired else "exception"
        print(visible(f"{state} {excepted.written.id}: {excepted.written.reason}"))
    for unsupported in knowledge.sigma.unsupported:
        print(visible(f"unsupported Sigma rule {unsupported}"))
