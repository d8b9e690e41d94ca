"""Runs a model before any request does."""

from whyflag.explain.explainer import Explainer
from whyflag.explain.methods import consensus
from whyflag.schema import Options

_PADDING = 8  # a short text is priced at under a third of its row, and the number of rows can double


def exercise(explainer: Explainer) -> None:
    """Run a model once, so that its first request pays for no set-up and a broken one shows now."""
    method = "consensus" if explainer.manifest.surrogates else "gradient-x-input"
    explainer.explain_batch(["Write-Output 'a good start'; " * 20, "ready"], method=method)


def warm_buckets(explainer: Explainer, batch_tokens: int) -> None:
    """Run the padded shapes that batches of this size usually get, so the device has their kernels."""
    if explainer.manifest.surrogates and (model := consensus.padded_model(explainer.engine)):
        for texts, tokens in model.buckets.shapes(min(_PADDING * batch_tokens, model.budget.tokens)):
            ((_, case),) = explainer.cases([explainer.prepare("good start " * (tokens // 2), Options())])
            consensus.rank(explainer.engine, [case] * texts)
