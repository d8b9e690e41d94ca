"""Explains the scripts of `whyflag explain` through a service."""

import os
from collections.abc import Iterable, Iterator
from typing import Any

from whyflag.cli.inputs import Item
from whyflag.client import Client, ServiceError
from whyflag.errors import UnknownModelError, WhyflagError
from whyflag.schema import Explanation, Failure, Options


class RemoteModel:
    def __init__(self, url: str, model: str, options: Options, items: Iterable[Item]) -> None:
        self._client, self._items = Client(url, os.environ.get("WHYFLAG_API_KEY")), items
        positive_labels = {each.name: each.positive_label for each in self._client.models().models}
        if model not in positive_labels:
            raise UnknownModelError(f"the service has no such model; there are: {', '.join(positive_labels)}")
        self.positive_label = positive_labels[model]
        self._choices: dict[str, Any] = options.model_dump() | {"model": model}
        self._client.explain_events([], **self._choices)  # so a wrong key or option is said only once

    def explained(self) -> Iterator[Item]:
        for item in self._items:
            try:
                yield item if item.result is not None else item.with_result(self._explain(item))
            except WhyflagError as error:
                yield item.with_result(error)

    def _explain(self, item: Item) -> Explanation:
        if not item.script.missing:
            context = item.script.context.model_dump(exclude_none=True)
            return self._client.explain(item.script.text, context=context, **self._choices)
        # The service makes the verdict, so it has to see that parts are missing.
        result, *_ = self._client.explain_events(item.script.originals, **self._choices)
        if isinstance(result, Failure):
            raise ServiceError(result.error.message, result.error.code)
        return result
