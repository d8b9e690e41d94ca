"""Builds the benign PowerShell corpus from local clones: `python -m whyflag.training.corpus --help`."""

import argparse
import gzip
import json
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from random import Random
from typing import get_args

import numpy as np
from tqdm import tqdm

from whyflag.errors import InvalidInputError, WhyflagError
from whyflag.text.clones import committed_files, head_commit
from whyflag.text.examples import read_examples
from whyflag.text.files import decode_text
from whyflag.text.tokenizers import newest_tokenizer, tokenize
from whyflag.training.sources import SOURCES, Role, Source

_FENCED = re.compile(r"^[ \t]*```(?:powershell|pwsh|ps1?)[ \t]*\r?\n(.*?)^[ \t]*```", re.I | re.M | re.S)
_PROMPT = re.compile(r"^[ \t]*PS(?: [A-Z]:\\[^>\n]*)?> ?", re.M)
_SCOOP_HOOKS = ("pre_install", "installer", "post_install", "pre_uninstall", "uninstaller", "post_uninstall")
_SHINGLE = 8
_COPIED_SHARE = 0.8


def scripts(clone: Path, source: Source) -> Iterator[str]:
    for path, data in committed_files(clone, source.paths):
        with suppress(InvalidInputError):
            text = decode_text(data)
            if path.lower().endswith(".md"):
                yield from (_commands(block) for block in _FENCED.findall(text))
            elif path.endswith(".json"):
                yield _scoop_hooks(text)
            else:
                yield text


def _commands(block: str) -> str:
    """An example's commands: where it shows prompts, the lines without one are output."""
    prompted = [_PROMPT.sub("", line) for line in block.splitlines() if _PROMPT.match(line)]
    return "\n".join(prompted) if prompted else block.strip()


def _scoop_hooks(manifest: str) -> str:
    lines: list[str] = []
    for hook in map(json.loads(manifest).get, _SCOOP_HOOKS):
        script = hook.get("script") if isinstance(hook, dict) else hook
        lines += [script] if isinstance(script, str) else script or []
    return "\n".join(lines)


def shingles(keys: list[str]) -> set[int]:
    """Hashes of each run of tokens. Two scripts that share most of them are near copies."""
    hashes = np.array([zlib.crc32(key.encode(errors="replace")) for key in keys], np.uint64)
    size = min(_SHINGLE, len(keys))
    runs = np.lib.stride_tricks.sliding_window_view(hashes, size)
    return set((runs @ np.uint64(1_000_003) ** np.arange(size, dtype=np.uint64)).tolist())


def build_corpus(
    clones: Path, out: Path, known: list[Path], sources: list[Source] = SOURCES
) -> dict[str, int]:
    """Write a file for each role. No script is a near copy of one in `known` or in an earlier role."""
    tokenizer = newest_tokenizer("powershell")
    commits = {source: head_commit(clones / source.repository) for source in sources}
    earlier: set[int] = set()
    for example in (each for path in known for each in read_examples(path)):
        if keys := tokenize(example.text, tokenizer).in_order():
            earlier |= shingles(keys)
    out.mkdir(parents=True, exist_ok=True)
    counts = {}
    for role in get_args(Role):
        rows: list[dict[str, str]] = []
        this_role, exact = set(), set()
        for source in tqdm([each for each in sources if each.role == role], desc=role, disable=None):
            texts = list(scripts(clones / source.repository, source))
            Random(0).shuffle(texts)
            enough = len(rows) + source.most
            for text in texts:
                keys = tokenize(text, tokenizer).in_order()
                if not keys or tuple(keys) in exact:
                    continue
                own = shingles(keys)
                if len(own & earlier) < _COPIED_SHARE * len(own):
                    exact.add(tuple(keys))
                    this_role |= own
                    rows.append(
                        {"text": text, "label": "benign", "source": f"{source.repository}@{commits[source]}"}
                    )
                if len(rows) == enough:
                    break
        earlier |= this_role
        lines = "".join(json.dumps(row) + "\n" for row in rows)
        (out / f"benign-{role}.jsonl.gz").write_bytes(gzip.compress(lines.encode(), 6, mtime=0))
        counts[role] = len(rows)
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description="Build the benign PowerShell corpus from local clones.")
    parser.add_argument("clones", type=Path, help="holds a clone at OWNER/NAME for each entry of sources.py")
    parser.add_argument("out", type=Path)
    parser.add_argument(
        "--known", type=Path, nargs="*", default=[], help="labelled files; copies are left out"
    )
    arguments = parser.parse_args()
    try:
        print(build_corpus(arguments.clones, arguments.out, arguments.known))
    except WhyflagError as error:
        parser.exit(2, f"{error}\n")


if __name__ == "__main__":
    main()
