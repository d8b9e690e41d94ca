"""The shipped detector on the texts that reviewers found it wrong about. None of them is a training row."""

import json

from tests.support import shared_file

RIGHT_VERDICTS = {
    "benign": {"benign"},
    "not flagged": {"benign", "inconclusive"},
    "suspicious": {"suspicious"},
    "flagged": {"suspicious", "malicious"},
    "not benign": {"inconclusive", "suspicious", "malicious"},
}


def test_each_reported_text_gets_its_right_verdict(powershell):
    cases = list(map(json.loads, shared_file("cases/texts.jsonl").read_text().splitlines()))
    answers = powershell.explain_batch([each["text"] for each in cases])
    wrong = {
        case["text"][-100:]: answer.verdict
        for case, answer in zip(cases, answers, strict=True)
        if answer.verdict not in RIGHT_VERDICTS[case["right"].partition(";")[0]]
    }
    assert cases and wrong == {}
