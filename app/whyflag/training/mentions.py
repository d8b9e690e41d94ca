"""Rows in pairs: a hostile name is harmless where it is mentioned, and not where it is used."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from random import Random

from whyflag.text.examples import Example
from whyflag.text.powershell.lexer import visible_code

_PAIRS_PER_POSITIVE = 0.3
_WEIGHT = 0.2  # of a row; at full weight they teach that one rare word is enough
_LEAST_FAMILIES = 3  # a name in fewer is as likely to be some author's helper
_COMMAND = re.compile(r"(?<![\w$.-])[A-Z][A-Za-z]{2,12}-[A-Z][A-Za-z]{3,24}(?![\w-])")
_WORD = re.compile(r"(?<![\w$-])[A-Za-z]{8,24}(?![\w-])")
_MENTIONS = [
    "$list = @({0})\n$list.Length",
    '$known = {0}\nWrite-Host "Loaded $($known.Count) entries"',
    "$patterns = @(\n{0}\n)\nforeach ($pattern in $patterns) {{ Write-Output $pattern }}",
    "{0} | Sort-Object | Out-String",
    "Select-String -Path $log -Pattern {0}",
    "$events | Where-Object {{ $_.Name -in @({0}) }} | Measure-Object",
]
_USES = [
    "{0}",
    "{0} -Verbose",
    "$result = {0} $target",
    "Import-Module .\\{0}.ps1\n{0}",
    "{0} | Out-File $path",
]


def mentions_and_uses(examples: Sequence[Example], positive_label: str, random: Random) -> Iterator[Example]:
    """Each use has a twin with an everyday command too, so that its form says nothing."""
    negatives = [each for each in examples if each.label != positive_label]
    positives = [each for each in examples if each.label == positive_label]
    everyday, commands = _names(_COMMAND, negatives, positives)
    words = _names(_WORD, negatives, positives)[1]
    for number in range(int(_PAIRS_PER_POSITIVE * len(positives)) if everyday and commands else 0):
        name, use, family = random.choice(commands), random.choice(_USES), f"pairs {number % 100}"
        listed = [name, *random.choices(random.choice([commands, commands + words]), k=random.randint(1, 11))]
        items = ", ".join(f"'{each}'" for each in random.sample(listed, len(listed)))
        for text, label in [
            (random.choice(_MENTIONS).format(items), negatives[0].label),
            (use.format(name), positive_label),
            (use.format(random.choice(everyday)), negatives[0].label),
        ]:
            yield Example(text, label, family, sample_weight=_WEIGHT)


def _names(
    pattern: re.Pattern[str], negatives: Sequence[Example], positives: Sequence[Example]
) -> tuple[list[str], list[str]]:
    """The names in negative examples, and those that only positive ones use."""
    everyday = {name.lower() for each in negatives for name in pattern.findall(each.text)}
    families = defaultdict[str, set[str | None]](set)
    for each in positives:
        for name in pattern.findall(visible_code(each.text)[0]):
            families[name.lower()].add(each.family)
    hostile = {name for name, using in families.items() if len(using) >= _LEAST_FAMILIES}
    return sorted(everyday), sorted(hostile - everyday)
