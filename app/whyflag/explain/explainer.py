"""The synchronous explainer. The service runs its three steps (prepare, find, render) on batches."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import ValidationError

from whyflag.errors import InvalidInputError, TooLargeError
from whyflag.explain import spans
from whyflag.explain.finding import EXPLAINER_VERSION, Finding, Highlight
from whyflag.explain.methods import NEED_SURROGATES, RANKINGS, Ranking
from whyflag.explain.methods.case import Case
from whyflag.explain.verdict import Judgement, deciding_margin, judge, probabilities
from whyflag.model.bundle import Bundle
from whyflag.model.embedding import Embedded
from whyflag.model.engine import LIKELIEST, Engine
from whyflag.model.manifest import Thresholds
from whyflag.schema import (
    MAX_TEXT_CHARACTERS,
    Evidence,
    Explanation,
    Layer,
    Method,
    ModelRef,
    Notice,
    Options,
    describe_problems,
)
from whyflag.text.tokens import SUBMITTED, Tokens

NO_TOKENS = Notice(code="no_tokens", message="The text holds nothing for the model to read.")
NO_EVIDENCE = Notice(code="no_evidence", message="No part of the text points to the target.")
NOTHING_PASSED = Notice(code="nothing_passed", message="No token's gradient norm is below norm_threshold.")


@dataclass(frozen=True)
class Job:
    text: str
    options: Options
    tokens: Tokens
    embedded: Embedded


def text_digest(text: object) -> str:
    """The SHA-256 of a text that can be explained; anything else is refused."""
    if not isinstance(text, str):
        raise InvalidInputError("the text must be a string")
    if len(text) > MAX_TEXT_CHARACTERS:
        raise TooLargeError(f"the text is longer than {MAX_TEXT_CHARACTERS:,} characters")
    try:
        return hashlib.sha256(text.encode()).hexdigest()
    except UnicodeEncodeError as error:
        raise InvalidInputError(f"the text has half of a surrogate pair at offset {error.start}") from None


class Explainer:
    """One loaded bundle. `explain` and `explain_batch` are public; the rest serves the package."""

    def __init__(
        self,
        bundle: Bundle,
        engine: Engine,
        thresholds: Thresholds | None = None,
        rankings: Mapping[Method, Ranking] = RANKINGS,
    ) -> None:
        self.bundle, self.engine, self.manifest = bundle, engine, bundle.manifest
        self.thresholds = thresholds or bundle.manifest.thresholds
        self.model = ModelRef(name=self.manifest.name, version=self.manifest.version, digest=bundle.digest)
        self._rankings = rankings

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
        self.check(chosen)
        digests = [text_digest(text) for text in texts]
        jobs = [self.prepare(text, chosen) for text in texts]
        return [
            self.render(job.text, digest, chosen, finding, job.tokens)
            for job, digest, finding in zip(jobs, digests, self.find(jobs), strict=True)
        ]

    def warm_up(self) -> None:
        """Run the model once, so that its first request pays for no set-up and a broken one shows now."""
        method = "consensus" if self.manifest.surrogates else "gradient-x-input"
        self.explain_batch(["A good start, and a short one. " * 20, "ready"], method=method)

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

    def prepare(self, text: str, options: Options) -> Job:
        tokens = self.bundle.tokenizer.tokenize(text)
        return Job(text, options, tokens, self.bundle.embedding.embed(tokens))

    def find(self, jobs: Sequence[Job]) -> list[Finding]:
        judged = self.cases(jobs)
        found: list[list[Highlight]] = [[] for _ in jobs]
        by_method: defaultdict[Method, list[int]] = defaultdict(list)
        for number, job in enumerate(jobs):
            if job.options.top_k and len(job.tokens):
                by_method[job.options.method].append(number)
        for method, numbers in by_method.items():
            picks = self._rankings[method](self.engine, [judged[number][1] for number in numbers])
            for number, own in zip(numbers, picks, strict=True):
                found[number] = spans.highlights(judged[number][1], own)

        # A real second pass: the text is cut and read afresh, exactly as if it had been submitted so.
        reduced = [
            spans.without(job.text, [(each.start, each.end) for each in own if each.layer == SUBMITTED])
            for job, own in zip(jobs, found, strict=True)
            if own
        ]
        after = iter(self.scores(reduced))
        return [
            self._finding(judgement, case, own, next(after)[judgement.scored] if own else None)
            for (judgement, case), own in zip(judged, found, strict=True)
        ]

    def cases(self, jobs: Sequence[Job]) -> list[tuple[Judgement, Case]]:
        """The first pass, with the whole ensemble."""
        manifest, positive = self.manifest, self.manifest.positive
        wanted = [
            None if job.options.target is None else manifest.labels.index(job.options.target) for job in jobs
        ]
        asked = [positive if positive is not None else LIKELIEST if each is None else each for each in wanted]
        results = self.engine.gradients([job.embedded for job in jobs], asked, ensemble=True)
        judged = []
        for job, target, gradients in zip(jobs, wanted, results, strict=True):
            judgement = judge(gradients.logits, manifest, self.thresholds, job.tokens)
            target = judgement.default_target if target is None else target
            gate = job.options.norm_threshold
            case = Case(
                job.text,
                job.tokens,
                job.embedded,
                job.options,
                target,
                gradients if positive in (None, target) else gradients.for_other_class(),
                deciding_margin(target, manifest, self.thresholds),
                {"input": None, "dataset": manifest.norm_threshold}[gate] if isinstance(gate, str) else gate,
            )
            judged.append((judgement, case))
        return judged

    def scores(self, texts: Sequence[str]) -> list[list[float]]:
        """The detector's probability of each class, for each text."""
        if not texts:
            return []
        embedded = [self.bundle.embed(text) for text in texts]
        return probabilities(self.engine.logits(embedded, ensemble=False)[:, 0]).tolist()  # type: ignore[no-any-return]

    def _finding(
        self, judgement: Judgement, case: Case, found: list[Highlight], after: float | None
    ) -> Finding:
        labels, warnings = self.manifest.labels, list(case.tokens.unread)
        if len(case.tokens) == 0:
            warnings.append(NO_TOKENS)
        elif case.options.top_k and not found:
            gated = case.options.method == "on-manifold" and len(case.gradients.positions)
            warnings.append(NOTHING_PASSED if gated else NO_EVIDENCE)
        return Finding(
            verdict=judgement.verdict,
            label=labels[judgement.label],
            score=judgement.scores[judgement.scored],
            scores=dict(zip(labels, judgement.scores, strict=True)),
            votes=judgement.votes,
            target=labels[case.target],
            highlights=found,
            score_without_spans=after,
            warnings=warnings,
            has_layers=bool(case.tokens.layers),
        )

    def render(
        self, text: str, digest: str, options: Options, finding: Finding, tokens: Tokens | None
    ) -> Explanation:
        """Put the text back into a finding. With no `tokens`, the finding comes from a cache."""
        tokenizer = self.bundle.tokenizer
        layers = (tokenizer.tokenize(text) if tokens is None else tokens).layers if finding.has_layers else []
        by_layer: defaultdict[int, list[Highlight]] = defaultdict(list)
        for highlight in finding.highlights:
            by_layer[highlight.layer].append(highlight)
        after = finding.score_without_spans
        return Explanation(
            model=self.model,
            explainer_version=EXPLAINER_VERSION,
            text_sha256=digest,
            verdict=finding.verdict,
            label=finding.label,
            score=finding.score,
            threshold=self.thresholds.positive if self.thresholds else None,
            scores=finding.scores,
            votes=finding.votes,
            method=options.method,
            target=finding.target,
            spans=spans.spans(text, by_layer[SUBMITTED]),
            layers=[
                Layer(
                    kind=layer.kind,
                    parent=None if layer.parent == SUBMITTED else layer.parent,
                    start=layer.start,
                    end=layer.end,
                    text=layer.text,
                    spans=spans.spans(layer.text, by_layer[number]),
                )
                for number, layer in enumerate(layers)
            ],
            indicators=tokenizer.indicators(text, layers),
            evidence=None if after is None else Evidence(score_without_spans=after),
            warnings=finding.warnings,
            cached=tokens is None,
        )
