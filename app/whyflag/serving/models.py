"""The models as a worker process has them. One that needs torch stays in the main process, and is asked."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeVar

from whyflag.explain.assessment import Assessment
from whyflag.explain.pipeline import Job, Model, Reads
from whyflag.model.embedding import Embedded
from whyflag.model.manifest import Custom
from whyflag.model.reader import Reading
from whyflag.schema import Options
from whyflag.serving.worker import ask
from whyflag.text.document import Document

if TYPE_CHECKING:
    from whyflag.explain.explainer import Explainer

Result = TypeVar("Result")

_installed: dict[str, Model] = {}  # in a worker process, by name


class Request(NamedTuple):
    """From a worker, for the model in the main process."""

    step: Literal["tokenize", "model", "rescore"]
    given: Sequence[Any]

    def answered_by(self, explainer: "Explainer") -> list[Any]:
        if self.step == "tokenize":
            return [explainer.reader.tokenized(Document(text)) for text in self.given]
        return explainer.find(self.given) if self.step == "model" else explainer.rescore(self.given)


class AskedModel:
    def __init__(self, explainer: "Explainer") -> None:
        is_custom = isinstance(explainer.manifest.detector, Custom)
        self.reader: Reads = _AskedReader(explainer.reader.language) if is_custom else explainer.reader
        self.knowledge, self._unscored = explainer.knowledge, explainer.unscored(Options())

    def find(self, jobs: Sequence[Job]) -> list[Assessment]:
        return list(ask(Request("model", jobs)))

    def rescore(self, texts: Sequence[Embedded]) -> list[dict[str, float]]:
        return list(ask(Request("rescore", texts)))

    def unscored(self, options: Options) -> Assessment:
        target = options.target or self._unscored.target
        return self._unscored.model_copy(update={"method": options.method, "target": target})


@dataclass(frozen=True)
class _AskedReader:
    """A custom detector splits words itself, in the text as it was submitted."""

    language: str

    def tokenized(self, document: Document) -> Reading:
        reading: Reading = ask(Request("tokenize", [document.text]))[0]
        return reading


def runs_in_workers(explainer: "Explainer") -> bool:
    """torch would cost each worker seconds and hundreds of megabytes, and a GPU needs one queue."""
    return explainer.engine.name == "numpy"


def for_workers(explainers: Iterable["Explainer"]) -> dict[str, Model]:
    return {each.model.name: each if runs_in_workers(each) else AskedModel(each) for each in explainers}


def install(models: Mapping[str, Model]) -> None:
    _installed.update(models)


def with_model(name: str, job: Callable[[Model], Result]) -> Result:
    return job(_installed[name])
