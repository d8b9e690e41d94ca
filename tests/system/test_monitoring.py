"""The shipped dashboard and alerts, against a real Prometheus."""

import json
import shutil
import subprocess

import httpx
import pytest
import yaml

from load_tests.processes import ROOT, free_port, running, wait_until, whyflag_server
from load_tests.traffic import Connection, traffic
from tests.support import CRADLE, program

FOLDER = ROOT / "docker/prometheus"
DASHBOARD = json.loads((ROOT / "docker/grafana/provisioning/dashboards/whyflag.json").read_text())
ALERTS = yaml.safe_load((FOLDER / "alerts.yml").read_text())["groups"][0]["rules"]
QUERIES = [target["expr"] for panel in DASHBOARD["panels"] for target in panel["targets"]]
# Each alert less its threshold, so that it has a value while all is well.
QUERIES += [alert["expr"].rsplit(" ", 2)[0] for alert in ALERTS]


def test_every_query_and_alert_has_data_from_a_loaded_service(tmp_path):
    command = [
        program("prometheus"),
        f"--config.file={tmp_path}/own.yml",
        f"--storage.tsdb.path={tmp_path}/data",
    ]
    with whyflag_server(max_queued_tokens=1) as server:
        settings = yaml.safe_load((FOLDER / "prometheus.yml").read_text())
        settings["global"] = {"scrape_interval": "500ms", "evaluation_interval": "500ms"}
        settings["scrape_configs"][0] |= {
            "static_configs": [{"targets": [f"127.0.0.1:{server.port}"]}],
            "dns_sd_configs": [],
        }
        (tmp_path / "own.yml").write_text(yaml.safe_dump(settings))
        shutil.copy(FOLDER / "alerts.yml", tmp_path)
        port = free_port()
        with running([*command, f"--web.listen-address=127.0.0.1:{port}"], port) as prometheus:

            def ask(route, **query):
                response = httpx.get(f"{prometheus.url}/api/v1/{route}", params=query)
                return response.json()["data"] if response.status_code == 200 else {}

            def has_data(query):
                Connection(server).explain(CRADLE)
                httpx.post(f"{server.url}/explain", json={})
                # No request can make the service fail, so its 422s stand in for 5xx.
                found = ask("query", query=query.replace("$__rate_interval", "1m").replace('"5.."', '"422"'))
                return any(series["value"][1] != "NaN" for series in found.get("result", []))

            def states():
                return {
                    rule["name"]: rule["state"]
                    for rule in ask("rules")["groups"][0]["rules"]
                    if rule["health"] == "ok"
                }

            with traffic(server, 3, pause=0.02):
                for query in QUERIES:
                    try:
                        wait_until(lambda query=query: has_data(query))
                    except TimeoutError:
                        pytest.fail(f"no data for {query}")
            assert states().keys() == {alert["alert"] for alert in ALERTS}
            assert states()["WhyflagDown"] == states()["WhyflagModelThreadDead"] == "inactive"
            server.process.kill()
            wait_until(lambda: states()["WhyflagDown"] == "pending")


def test_the_configuration_is_valid_as_shipped():
    assert "SUCCESS" in subprocess.check_output(
        [program("promtool"), "check", "config", FOLDER / "prometheus.yml"], text=True
    )


def test_the_alerts_fire_for_triages_that_fail_and_not_for_those_that_work():
    command = [program("promtool"), "test", "rules", ROOT / "tests/system/alert_cases.yml"]
    finished = subprocess.run(command, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stdout + finished.stderr
