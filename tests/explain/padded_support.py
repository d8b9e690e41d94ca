"""Runs the GPU's padded rounds on the CPU."""

import pytest

from whyflag.explain.explainer import Explainer
from whyflag.explain.methods import consensus
from whyflag.explain.methods.consensus import search
from whyflag.explain.methods.consensus.tuning import TUNED
from whyflag.model.engines import build_engine
from whyflag.model.padded import Buckets
from whyflag.schema import Options

SMALL = Buckets(lengths=(64, 256, 1024), fewest_texts=1)


def padded_explainer(bundle, buckets=SMALL):
    return Explainer(bundle, build_engine(bundle, "torch", "cpu", buckets))


def cases_of(explainer, requests):
    jobs = [explainer.prepare(text, Options(top_k=top_k, target=target)) for text, top_k, target in requests]
    return [case for _, case in explainer.cases(jobs) if len(case.tokens)]


def assert_same_picks(explainer, cases, tuning=TUNED):
    expected = search.rank(explainer.engine, cases, tuning)
    for own, other in zip(consensus.rank(explainer.engine, cases, tuning), expected, strict=True):
        assert [(first, last) for first, last, _ in own] == [(first, last) for first, last, _ in other]
        assert [pick.value for pick in own] == pytest.approx([pick.value for pick in other], abs=1e-4)
