"""One loaded model: the library's calls, and the model's two steps of the pipeline."""

import threading
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from pydantic import ValidationError

from whyflag.behaviours.knowledge import LANGUAGE, Knowledge
from whyflag.errors import InvalidInputError
from whyflag.explain import spans
from whyflag.explain.analysis import Origin, Subject
from whyflag.explain.assessment import Assessment, Highlight
from whyflag.explain.methods import NEED_SURROGATES, RANKINGS, Ranking
from whyflag.explain.methods.case import Case
from whyflag.explain.pipeline import Job, explain
from whyflag.explain.policy import is_suspicious
from whyflag.explain.prediction import Prediction, deciding_margin, no_prediction, predict, probabilities
from whyflag.model.bundle import Bundle
from whyflag.model.embedding import Embedded, Floats
from whyflag.model.engine import LIKELIEST, Engine
from whyflag.model.manifest import Thresholds
from whyflag.schema import Explanation, Method, ModelRef, Notice, Options, describe_problems
from whyflag.text.checks import checked_utf8

NO_TOKENS = Notice(code="no_tokens", message="The text holds nothing for the model to read.")
NO_EVIDENCE = Notice(code="no_evidence", message="No part of the text points to the target.")
NOTHING_PASSED = Notice(code="nothing_passed", message="No token's gradient norm is below norm_threshold.")


class Explainer:
    """One loaded bundle. `explain` and `explain_batch` are public; the rest serves the package."""

    def __init__(
        self,
        bundle: Bundle,
        engine: Engine,
        thresholds: Thresholds | None = None,
        rankings: Mapping[Method, Ranking] = RANKINGS,
        knowledge: Knowledge | None = None,
    ) -> None:
        self.bundle, self.engine, self.manifest = bundle, engine, bundle.manifest
        self.device = engine.device
        self.thresholds = thresholds or bundle.manifest.thresholds
        self.model = ModelRef(name=self.manifest.name, version=self.manifest.version, digest=bundle.digest)
        self.reader, self._rankings = bundle.reader, rankings
        self.knowledge = knowledge if self.reader.tokenizer.language == LANGUAGE else None

    def explain(
        self,
        text: str,
        method: Method = "consensus",
        top_k: int = 10,
        norm_threshold: float | Literal["input", "dataset"] = 0.1,
        target: str | None = None,
    ) -> Explanation:
        """A verdict on the text, and the spans that explain it. docs/api.md describes the options."""
        return self.explain_batch(
            [text], method=method, top_k=top_k, norm_threshold=norm_threshold, target=target
        )[0]

    def explain_batch(self, texts: Sequence[str], **options: Any) -> list[Explanation]:
        """`explain` for each text, computed together."""
        if isinstance(texts, str):
            raise InvalidInputError("explain_batch takes a list of texts; for one, call explain")
        try:
            chosen = Options(**options)
        except ValidationError as error:
            raise InvalidInputError(describe_problems(error.errors())) from None
        return self.explain_all(texts, chosen, [Origin()] * len(texts))

    def explain_all(
        self, texts: Sequence[str], options: Options, origins: Sequence[Origin]
    ) -> list[Explanation]:
        self.check(options)
        subjects = [Subject(checked_utf8(text), origin) for text, origin in zip(texts, origins, strict=True)]
        return explain(self, subjects, options)

    def warm_up(self) -> None:
        """Run the model once, so that its first request pays for no set-up and a broken one shows now."""
        self.explain_batch(["A good start, and a short one. " * 20, "ready"])

    def check(self, options: Options) -> None:
        """Refuse options that this bundle cannot serve."""
        if options.target is not None and options.target not in self.manifest.labels:
            raise InvalidInputError(
                f"target must be one of this model's labels: {', '.join(self.manifest.labels)}"
            )
        if options.method in NEED_SURROGATES and options.top_k and not self.manifest.surrogates:
            others = ", ".join(method for method in RANKINGS if method not in NEED_SURROGATES)
            raise InvalidInputError(
                f"{options.method} needs surrogates, and this model has none; use {others}"
            )
        if options.norm_threshold == "dataset" and self.manifest.norm_threshold is None:
            raise InvalidInputError("this model's manifest has no norm_threshold for its data set")

    def find(self, jobs: Sequence[Job], cancelled: threading.Event | None = None) -> list[Assessment]:
        """Each text's prediction and highlights. `rescore` gives what is then left to add."""
        engine = self.engine.until(cancelled) if cancelled else self.engine
        by_method: defaultdict[Method | None, list[int]] = defaultdict(list)
        for number, job in enumerate(jobs):
            wants_spans = job.options.top_k and len(job.reading.tokens)
            by_method[job.options.method if wants_spans else None].append(number)
        found: dict[int, Assessment] = {}
        for method, numbers in by_method.items():
            own = [jobs[number] for number in numbers]
            assessed = self._explained(own, engine, method) if method else self._scored(own, engine)
            found.update(zip(numbers, assessed, strict=True))
        return [found[number] for number in range(len(jobs))]

    def rescore(
        self, texts: Sequence[Embedded], cancelled: threading.Event | None = None
    ) -> list[dict[str, float]]:
        """The detector's probability of each label, for each text."""
        if not texts:
            return []
        engine = self.engine.until(cancelled) if cancelled else self.engine
        logits = engine.logits(texts, ensemble=False)[:, 0]
        rows = probabilities(logits, self.bundle.detector.is_multi_label).tolist()
        return [dict(zip(self.manifest.labels, row, strict=True)) for row in rows]

    def unscored(self, options: Options) -> Assessment:
        """What stands for a text until the model has seen it."""
        prediction = no_prediction(self.manifest)
        return Assessment(
            model=self.model,
            thresholds=self.thresholds,
            prediction=prediction,
            method=options.method,
            target=options.target or prediction.scored_label,
            highlights=[],
            unread=[],
            warnings=[],
        )

    def scores(self, texts: Sequence[str]) -> list[list[float]]:
        """The detector's probabilities in the labels' order, for each text."""
        return [list(each.values()) for each in self.rescore([self.bundle.embed(text) for text in texts])]

    def cases(self, jobs: Sequence[Job], engine: Engine | None = None) -> list[tuple[Prediction, Case]]:
        """The first pass, with the whole ensemble."""
        manifest, positive, engine = self.manifest, self.manifest.positive, engine or self.engine
        is_multi_label = self.bundle.detector.is_multi_label
        wanted = [
            None if job.options.target is None else manifest.labels.index(job.options.target) for job in jobs
        ]
        asked = [positive if positive is not None else LIKELIEST if each is None else each for each in wanted]
        results = engine.gradients([job.reading.embedded for job in jobs], asked, ensemble=True)
        predicted = []
        for job, gradients in zip(jobs, results, strict=True):
            reading, gate = job.reading, job.options.norm_threshold
            prediction = self._prediction(job, gradients.logits)
            target = manifest.labels.index(self._target(job, prediction))
            if positive not in (None, target):
                gradients = (
                    engine.gradients([reading.embedded], [target], ensemble=True)[0]
                    if is_multi_label
                    else gradients.for_other_class()
                )
            case = Case(
                reading.text,
                reading.tokens,
                reading.embedded,
                self.bundle.detector,
                job.options,
                target,
                gradients,
                deciding_margin(target, prediction, manifest, self.thresholds),
                {"input": None, "dataset": manifest.norm_threshold}[gate] if isinstance(gate, str) else gate,
            )
            predicted.append((prediction, case))
        return predicted

    def _scored(self, jobs: Sequence[Job], engine: Engine) -> list[Assessment]:
        """With no spans to choose, no gradient is needed."""
        logits = engine.logits([job.reading.embedded for job in jobs], ensemble=True)
        return list(map(self._assessment, jobs, map(self._prediction, jobs, logits)))

    def _explained(self, jobs: Sequence[Job], engine: Engine, method: Method) -> list[Assessment]:
        predictions, cases = zip(*self.cases(jobs, engine), strict=True)
        assessments = []
        for job, prediction, case, picks in zip(
            jobs, predictions, cases, self._rankings[method](engine, cases), strict=True
        ):
            found = spans.highlights(case, picks)
            is_gated = method == "on-manifold" and len(case.gradients.positions)
            warnings = [] if found else [NOTHING_PASSED if is_gated else NO_EVIDENCE]
            assessments.append(self._assessment(job, prediction, found, warnings))
        return assessments

    def _prediction(self, job: Job, logits: Floats) -> Prediction:
        has_tokens, is_multi_label = len(job.reading.tokens) > 0, self.bundle.detector.is_multi_label
        return predict(logits, self.manifest, self.thresholds, has_tokens, is_multi_label)

    def _target(self, job: Job, prediction: Prediction) -> str:
        if job.options.target is not None:
            return job.options.target
        # Of a suspicious text, an analyst wants the evidence against it.
        return prediction.scored_label if is_suspicious(prediction, self.thresholds) else prediction.label

    def _assessment(
        self,
        job: Job,
        prediction: Prediction,
        found: Sequence[Highlight] = (),
        warnings: Sequence[Notice] = (),
    ) -> Assessment:
        return Assessment(
            model=self.model,
            thresholds=self.thresholds,
            prediction=prediction,
            method=job.options.method,
            target=self._target(job, prediction),
            highlights=list(found),
            unread=job.reading.tokens.unread,
            warnings=list(warnings) if prediction.has_tokens else [NO_TOKENS],
        )
