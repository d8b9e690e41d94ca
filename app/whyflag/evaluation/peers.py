"""Captum, LIME and SHAP, at their defaults, on one of our models. Each ranks extents of the text."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor

from whyflag.errors import needs_extra
from whyflag.evaluation.faithfulness import BUDGETS, Extent, Ranker, ranked_extents
from whyflag.explain.explainer import Explainer
from whyflag.model.autograd import AutogradEngine, bound
from whyflag.text.tokens import Tokens

with needs_extra("peers"):
    import shap
    from captum.attr import InputXGradient, IntegratedGradients
    from lime.lime_text import LimeTextExplainer

_TEXTS_AT_ONCE = 64


def peers(explainer: Explainer) -> dict[str, Ranker]:
    rankers = {
        "Captum, one gradient": gradient_ranking,
        "Captum, greedy": greedy_ranking,
        "Captum": captum_ranking,
        "LIME": lime_ranking,
        "SHAP": shap_ranking,
    }
    return {name: partial(ranker, explainer) for name, ranker in rankers.items()}


def captum_attribution(
    explainer: Explainer, tokens: Tokens, target: int, method: type = IntegratedGradients
) -> np.ndarray:
    """Of the detector's margin, for each token."""
    bundle, embedded = explainer.bundle, explainer.bundle.embedding.embed(tokens)
    rows, owners = embedded.rows()
    device = explainer.device if explainer.engine.name == "autograd" else "cpu"  # where the detector is
    detector = bound(bundle.detector, embedded, device)
    windowed = AutogradEngine([detector], device, bundle.manifest.alert_class)
    fits = len(rows) <= (bundle.detector.max_tokens or len(rows))

    def forward(inputs: Tensor) -> Tensor:
        if fits:
            logits = detector(inputs, inputs.new_ones(inputs.shape[:2], dtype=torch.bool))
        else:
            logits = torch.stack([windowed.read(detector, each)[0] for each in inputs])
        return detector.margin(logits, torch.full_like(logits[:, 0], target))

    inputs = torch.from_numpy(embedded.dense())[None].to(device).requires_grad_()
    # All 50 steps of a transformer at once would take gigabytes.
    is_large = detector.has_attention and method is IntegratedGradients
    attribution = method(forward).attribute(inputs, **{"internal_batch_size": 10} if is_large else {})
    return np.bincount(owners, attribution[0].sum(-1).detach().cpu().numpy())


def captum_ranking(explainer: Explainer, text: str, target: int) -> list[Extent]:
    """Integrated gradients, in 50 steps."""
    tokens = explainer.bundle.tokenize(text)
    return ranked_extents(tokens, captum_attribution(explainer, tokens, target))


def gradient_ranking(explainer: Explainer, text: str, target: int) -> list[Extent]:
    tokens = explainer.bundle.tokenize(text)
    return ranked_extents(tokens, captum_attribution(explainer, tokens, target, InputXGradient))


def greedy_ranking(explainer: Explainer, text: str, target: int) -> list[Extent]:
    """Blanks the top token of gradient times input, and submits the text again, up to the largest budget."""
    taken: list[Extent] = []
    while len(taken) < BUDGETS[-1] and (ranked := gradient_ranking(explainer, text, target)):
        taken.append(ranked[0])
        start, end = ranked[0]
        text = text[:start] + " " * (end - start) + text[end:]
    return taken


def lime_ranking(explainer: Explainer, text: str, target: int) -> list[Extent]:
    # `num_features` only says how many words come back; its default of 10 could not fill the budget.
    result = LimeTextExplainer(random_state=0).explain_instance(
        text, _probabilities(explainer), labels=[target], num_features=len(text)
    )
    words = result.domain_mapper.indexed_string
    return [
        (start, start + len(words.word(word)))
        for word, weight in result.local_exp[target]  # by falling size
        if weight > 0
        for start in words.string_position(word).tolist()
    ]


def shap_ranking(explainer: Explainer, text: str, target: int) -> list[Extent]:
    masker = shap.maskers.Text()
    values = shap.Explainer(_probabilities(explainer), masker)([text], silent=True).values[0][:, target]
    extents = masker.tokenizer(text)["offset_mapping"]
    order = np.argsort(-values, kind="stable")
    return [extents[each] for each in order if values[each] > 0 and extents[each][0] < extents[each][1]]


def _probabilities(explainer: Explainer) -> Callable[[Sequence[str]], np.ndarray]:
    def predict(texts: Sequence[str]) -> np.ndarray:
        starts = range(0, len(texts), _TEXTS_AT_ONCE)
        return np.concatenate(
            [explainer.scores(list(map(str, texts[at : at + _TEXTS_AT_ONCE]))) for at in starts]
        )

    return predict
