"""A record of the answers on a sample of the test scripts. `python -m tests.answers` writes it anew."""

import json
from hashlib import sha256
from pathlib import Path

import whyflag
from tests.support import shared_file
from whyflag.text.examples import read_examples

RECORD = Path(__file__).parent / "fixtures" / "answers.jsonl"
_DIGESTED = ["summary", "steps", "behaviours", "layers", "indicators", "spans", "votes", "warnings"]


def sample():
    examples = read_examples(shared_file("data/powershell/test.jsonl.xz"))
    malicious, benign = ([e.text for e in examples if e.label == label] for label in ("malicious", "benign"))
    return malicious[::2] + benign[::16]


def entry(text, answer):
    """The scripts hold malware, so only digests of them and of their answers are kept."""
    # A fraction's last digits depend on the processor, so the digests leave fractions out.
    fields = json.loads(answer.model_dump_json(), parse_float=lambda _: None)
    return {
        "text": _digest(text),
        "verdict": answer.verdict,
        "score": round(answer.score, 4),
        "score_without_spans": answer.evidence and round(answer.evidence.score_without_spans, 4),
        **{name: _digest(fields[name]) for name in _DIGESTED},
    }


def _digest(value):
    return sha256(json.dumps(value).encode()).hexdigest()[:6]


if __name__ == "__main__":
    explainer = whyflag.load("powershell")
    RECORD.write_text("".join(json.dumps(entry(each, explainer.explain(each))) + "\n" for each in sample()))
