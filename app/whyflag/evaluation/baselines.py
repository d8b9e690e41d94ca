"""Two plain PowerShell detectors to measure ours against. Each maps texts to scores."""

import re
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from whyflag.text.examples import Example

Scorer = Callable[[Sequence[str]], NDArray[np.float64]]

_KEYWORDS = re.compile(
    r"invoke-expression|\biex\b|download(?:string|file|data)|net\.webclient|frombase64string|-enc\w*|-nop\b"
    r"|bypass|hidden|virtualalloc|createthread|reflection\.assembly|gzipstream|deflatestream|-bxor|amsi"
    r"|mimikatz|shellcode|tcpclient|getprocaddress|start-bitstransfer|add-mppreference|schtasks"
)


def keyword_scores(texts: Sequence[str]) -> NDArray[np.float64]:
    """How many different words of a typical alert rule each text holds."""
    return np.array([len(set(_KEYWORDS.findall(text.lower()))) for text in texts], float)


def fit_tf_idf(examples: Sequence[Example], positive_label: str) -> Scorer:
    """Logistic regression on character 3- and 4-grams."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline

    model = make_pipeline(
        TfidfVectorizer(analyzer="char", ngram_range=(3, 4), min_df=3, sublinear_tf=True),
        LogisticRegression(C=10, class_weight="balanced", max_iter=1000),
    ).fit([each.text for each in examples], [each.label == positive_label for each in examples])
    return lambda texts: np.asarray(model.decision_function(texts))
