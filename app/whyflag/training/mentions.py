"""Harmless rows that only mention hostile names, so that a model tells mention from use."""

import re
from collections.abc import Iterator, Sequence
from random import Random

from whyflag.text.examples import Example

_MENTIONS_PER_POSITIVE = 0.4
_NAME = re.compile(r"(?<![\w$-])[A-Za-z][A-Za-z-]{6,30}[A-Za-z](?![\w-])")
_USES_OF_A_LIST = [
    "$list = @({0})\n$list.Length",
    '$known = {0}\nWrite-Host "Loaded $($known.Count) entries"',
    "$patterns = @(\n{0}\n)\nforeach ($pattern in $patterns) {{ Write-Output $pattern }}",
    "{0} | Sort-Object | Out-String",
    "Select-String -Path $log -Pattern {0}",
    "$events | Where-Object {{ $_.Name -in @({0}) }} | Measure-Object",
]


def mentions(examples: Sequence[Example], positive_label: str, random: Random) -> Iterator[Example]:
    """Lists of names that only positive examples use, as a scanner would hold them."""
    negatives = [each for each in examples if each.label != positive_label]
    positives = [each for each in examples if each.label == positive_label]
    harmless = {name.lower() for each in negatives for name in _NAME.findall(each.text)}
    names_by_family = {
        each.family: names
        for each in positives
        if (names := sorted({name for name in _NAME.findall(each.text) if name.lower() not in harmless}))
    }
    pools = list(names_by_family.values())
    commands = sorted({name for pool in pools for name in pool if name.count("-") == 1})
    for _ in range(int(_MENTIONS_PER_POSITIVE * len(positives)) if pools and negatives else 0):
        pools_used = random.choices(
            [*pools, *[commands] * len(pools)] if commands else pools, k=random.randint(2, 12)
        )
        items = ", ".join(f"'{random.choice(pool)}'" for pool in pools_used)
        yield Example(random.choice(_USES_OF_A_LIST).format(items), negatives[0].label, family="mentions")
