import hashlib
import json

import pytest

from tests.support import CRADLE, HARMLESS, assert_same_answer, encoded_command, metric
from whyflag.schema import METHODS, Explanation

SECRET = "hunter2-do-not-echo"
JSON = {"Content-Type": "application/json"}
BYTES = {"Content-Type": "application/octet-stream"}


def explain(client, text, **options):
    response = client.post("/explain", json={"text": text, **options})
    assert response.status_code == 200, response.text
    return Explanation.model_validate_json(response.content)


@pytest.mark.parametrize("method", METHODS)
def test_the_route_gives_the_librarys_answer(client, powershell, method):
    assert_same_answer(explain(client, CRADLE, method=method), powershell.explain(CRADLE, method))


def test_a_review_goes_to_its_own_model(client):
    result = explain(client, "A poor story, awful acting and a waste of an evening.", model="imdb")
    assert (result.verdict, result.model.name) == ("negative", "imdb")
    assert any("awful" in span.text for span in result.spans)


def test_a_repeat_is_the_same_answer_from_the_cache(client):
    first, second = (explain(client, encoded_command(CRADLE)) for _ in range(2))
    assert first.layers and first.indicators
    assert second == first.model_copy(update={"cached": True}) != first


def test_the_cache_tells_texts_and_options_apart(client):
    asked = [("Write-Output 'a b'", 10), ("Write-Output 'ab'", 10), ("Write-Output 'ab'", 1)]
    for text, top_k in asked:
        result = explain(client, text, top_k=top_k)
        assert not result.cached
        assert all(text[span.start : span.end] == span.text for span in result.spans)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_files_bytes_give_the_answer_of_its_text(client, encoding, line_end):
    text = f'Write-Output "a \u2014 b"{line_end}{CRADLE}'
    data = text.encode(encoding)
    answer = client.post("/explain?with_text=true", content=data, headers=BYTES).json()
    assert (answer["text"], answer["file_sha256"]) == (text, hashlib.sha256(data).hexdigest())
    assert_same_answer(Explanation(**answer), explain(client, text))
    assert {span["line"] for span in answer["spans"] if span["start"] > 21} == {2}


def test_a_declared_charset_is_believed(client):
    headers = {"Content-Type": "text/plain; charset=cp1251"}
    answer = client.post(
        "/explain?with_text=true", content="echo \u0434\u0430".encode("cp1251"), headers=headers
    )
    assert answer.json()["text"] == "echo \u0434\u0430"


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ('{"text": "SECRET', 422, "not JSON"),
        ('["SECRET"]', 422, "object"),
        ('{"text": "SECRET \\ud800"}', 422, "surrogate"),
        ('{"text": ["SECRET"]}', 422, "string"),
        ('{"top_k": 1}', 422, "text"),
        ('{"text": "", "SECRET": 1}', 422, "misspelt"),
        ('{"text": "SECRET", "top_k": true}', 422, "top_k"),
        ('{"text": "SECRET", "top_k": 101}', 422, "top_k"),
        ('{"text": "SECRET", "norm_threshold": NaN}', 422, "norm_threshold"),
        ('{"text": "", "method": "SECRET"}', 422, "method"),
        ('{"text": "", "target": "SECRET"}', 422, "target"),
        ('{"text": "", "target": "\\ud800"}', 422, "target"),
        ('{"text": "", "model": "SECRET"}', 404, "powershell"),
        ("[" * 100_000, 422, "deep"),
        (json.dumps({"text": "a" * 8_000_001}), 413, "8,000,000"),
        ("[" + "[]," * 1_100_000 + "[]]", 413, "2,000,000 values"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_bad_input_gets_its_cause_and_no_echo(client, body, status, cause):
    response = client.post("/explain", content=body.replace("SECRET", SECRET), headers=JSON)
    assert response.status_code == status
    assert cause in response.json()["error"]["message"]
    assert SECRET not in response.text


@pytest.mark.parametrize(
    "headers", [{"Content-Type": "application/x-www-form-urlencoded"}, JSON | {"Content-Encoding": "gzip"}]
)
def test_an_unsupported_body_is_named(client, headers):
    assert client.post("/explain", content=b"\xff", headers=headers).status_code == 415


def test_a_bad_item_fails_alone(client, powershell):
    body = json.dumps({"texts": [CRADLE, 7, "\ud800", HARMLESS]})
    first, number, surrogate, last = client.post("/explain/batch", content=body, headers=JSON).json()[
        "results"
    ]
    assert number["error"]["code"] == surrogate["error"]["code"] == "invalid_input"
    assert_same_answer(Explanation(**first), powershell.explain(CRADLE))
    assert_same_answer(Explanation(**last), powershell.explain(HARMLESS))


def test_a_batch_past_the_stated_limit_is_refused(client):
    most = client.get("/models").json()["limits"]["max_batch_items"]
    assert client.post("/explain/batch", json={"texts": [""] * most}).status_code == 200
    assert client.post("/explain/batch", json={"texts": [""] * (most + 1)}).status_code == 413


def test_models_names_the_engine_and_device(client, powershell):
    models = {model["name"]: model for model in client.get("/models").json()["models"]}
    own = models["powershell"]
    assert (own["engine"], own["device"]) == (powershell.engine.name, powershell.engine.device)
    assert own["thresholds"]["suspicious"] < own["thresholds"]["malicious"]
    assert models["imdb"]["labels"] == ["negative", "positive"]


def test_metrics_count_by_route_template_and_cache_result(client):
    for _ in range(3):
        explain(client, CRADLE)
    client.get(f"/{SECRET}")
    client.get(f"/v1/models/{SECRET}")
    assert metric(client, 'whyflag_request_seconds_count{cache="hit",route="/explain"}') == 2
    assert metric(client, 'whyflag_request_seconds_count{cache="miss",route="/explain"}') == 1
    assert metric(client, 'whyflag_verdicts_total{model="powershell",verdict="malicious"}') == 3
    assert metric(client, 'whyflag_stage_seconds_count{stage="model"}') == 1
    assert SECRET not in client.get("/metrics").text


def test_the_api_docs_need_no_other_host(client):
    page = client.get("/docs").text
    assert "swagger-ui-bundle.js" in page
    assert "https://" not in page
