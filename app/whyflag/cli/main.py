"""Runs a command. Nothing slow is imported until Ctrl-C can be caught."""

import io
import os
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from whyflag.cli.tuning import INTERRUPTED, frozen_after_loading

if TYPE_CHECKING:
    from argparse import ArgumentParser

_COMMANDS = ("serve", "triage", "explain", "rules", "train", "wrap", "evaluate", "diagnose")


def main(arguments: Sequence[str] | None = None) -> int:
    try:
        return _run(sys.argv[1:] if arguments is None else arguments)
    except KeyboardInterrupt:
        return INTERRUPTED


def _parser(arguments: Sequence[str]) -> "ArgumentParser":
    """With only the command that is named, if one is: the others would take long to import."""
    from argparse import ArgumentParser
    from importlib import import_module

    parser = ArgumentParser(prog="whyflag", description="Tells you why a script was flagged.")
    named = [name for name in arguments[:1] if name in _COMMANDS]
    if not named:
        from importlib.metadata import version

        parser.add_argument("--version", action="version", version=version("whyflag"))
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name in named or _COMMANDS:
        module = import_module(f"whyflag.cli.{name}")
        command = commands.add_parser(
            name, help=str(module.__doc__).partition("\n")[0], description=module.__doc__
        )
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser


def _run(arguments: Sequence[str]) -> int:
    # Or pydantic would look through every installed package for plugins, and show them what it validates.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    with frozen_after_loading():
        import traceback

        from whyflag.cli.terminal import FAILED, tell
        from whyflag.errors import WhyflagError

        chosen = _parser(arguments).parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):  # the console's code page may lack a script's characters
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return int(chosen.run(chosen))
    except BrokenPipeError:
        sys.stdout = None  # or Python would try to flush it again at exit
        return FAILED
    except WhyflagError as error:
        tell(str(error))
    except OSError as error:
        tell(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except Exception:  # Python's own exit code for this would mean "flagged"
        traceback.print_exc()
    return FAILED
