"""A command's scripts in groups that are judged together. The groups depend on the input alone."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from whyflag.cli.inputs import Item
from whyflag.errors import WhyflagError
from whyflag.explain.analysis import Origin, Subject
from whyflag.explain.pipeline import Model, explain
from whyflag.schema import Explanation, Options
from whyflag.text.checks import checked_utf8

Results = Sequence[Explanation | WhyflagError]

_SCRIPTS_PER_CHUNK = 32
_CHARACTERS_PER_CHUNK = 200_000
_WORK_PER_SCRIPT = 300  # what a script costs beyond its own characters


class Chunk(NamedTuple):
    items: list[Item]
    options: Options
    with_benign_spans: bool

    @property
    def work(self) -> int:
        return sum(_WORK_PER_SCRIPT + len(each.script.text) for each in self.items)

    @property
    def job(self) -> Callable[[Model], Results]:
        """It pickles, and gives a result for each item that has none."""
        scripts = [each.script for each in self.items if each.result is None]
        texts = [(each.text, Origin(each.context, each.file_sha256, each.missing)) for each in scripts]
        return partial(_results, texts, self.options, self.with_benign_spans)

    def with_results(self, results: Results) -> list[Item]:
        waiting = iter(results)
        return [each.with_result(next(waiting)) if each.result is None else each for each in self.items]


def chunks(items: Iterable[Item], options: Options, with_benign_spans: bool) -> Iterator[Chunk]:
    waiting: list[Item] = []
    characters = 0
    for item in items:
        waiting.append(item)
        characters += len(item.script.text)
        if len(waiting) == _SCRIPTS_PER_CHUNK or characters >= _CHARACTERS_PER_CHUNK:
            yield Chunk(waiting, options, with_benign_spans)
            waiting, characters = [], 0
    if waiting:
        yield Chunk(waiting, options, with_benign_spans)


def _results(
    texts: list[tuple[str, Origin]], options: Options, with_benign_spans: bool, model: Model
) -> Results:
    """If they fail together, each is tried alone."""
    try:
        subjects = [Subject(checked_utf8(text), origin) for text, origin in texts]
        return explain(model, subjects, options, with_benign_spans)
    except WhyflagError as error:
        if len(texts) == 1:
            return [error.with_traceback(None)]
    return [result for each in texts for result in _results([each], options, with_benign_spans, model)]
