import json
import os
import re
import subprocess
import sys
import sysconfig
from copy import deepcopy

import httpx
import kubernetes_validate
import pytest
import yaml

from load_tests.processes import ROOT, free_port, running
from tests.support import CRADLE, program

KUBERNETES = ROOT / "docker/kubernetes"


def test_compose_accepts_every_profile_and_publishes_only_on_loopback():
    command = [program("docker-compose"), "--profile", "*", "config", "--format", "json"]
    services = json.loads(subprocess.check_output(command, cwd=ROOT))["services"]
    assert services.keys() == {"whyflag", "gpu", "replica", "nginx", "redis", "prometheus", "grafana"}
    assert {port["host_ip"] for service in services.values() for port in service.get("ports", [])} == {
        "127.0.0.1"
    }
    mounts = [
        each["source"]
        for service in services.values()
        for each in service.get("volumes", [])
        if each["type"] == "bind"
    ]
    assert all(map(os.path.exists, mounts))


@pytest.mark.parametrize("overlay", ["base", "gpu"])
def test_the_manifests_match_the_kubernetes_schemas(overlay):
    built = subprocess.check_output([program("kustomize"), "build", KUBERNETES / overlay], text=True)
    for manifest in yaml.safe_load_all(built):
        kubernetes_validate.validate(manifest, kubernetes_validate.latest_version(), strict=True)
    assert ("nvidia.com/gpu" in built) == (overlay == "gpu")


def test_a_rollout_needs_no_second_gpu():
    built = subprocess.check_output([program("kustomize"), "build", KUBERNETES / "gpu"], text=True)
    specs = {
        each["kind"]: each["spec"]
        for each in yaml.safe_load_all(built)
        if each["metadata"]["name"] == "whyflag"
    }
    steps = specs["Deployment"]["strategy"]["rollingUpdate"]
    assert specs["HorizontalPodAutoscaler"]["maxReplicas"] + steps["maxSurge"] == steps["maxUnavailable"] == 1
    assert specs["HorizontalPodAutoscaler"]["minReplicas"] == 1


def test_the_inference_service_has_only_fields_that_kserve_knows():
    from kserve import V1beta1PredictorSpec

    predictor = yaml.safe_load((KUBERNETES / "kserve/inference-service.yaml").read_text())["spec"][
        "predictor"
    ]
    assert predictor.keys() <= set(V1beta1PredictorSpec.attribute_map.values())
    pod = {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": "a"},
        "spec": {"containers": deepcopy(predictor["containers"])},
    }
    kubernetes_validate.validate(pod, kubernetes_validate.latest_version(), strict=True)


def install(source, folder):
    """The environment of a process that finds this copy, and the dependencies of the one under test."""
    pip = [
        sys.executable,
        "-m",
        "pip",
        "install",
        "--quiet",
        "--no-deps",
        "--no-build-isolation",
        "--no-index",
    ]
    subprocess.run([*pip, "--target", folder, source], check=True)
    return {"PYTHONPATH": os.pathsep.join([str(folder), sysconfig.get_path("purelib")])}


# -S keeps the editable install out of the search path.
WHYFLAG = [sys.executable, "-S", "-m", "whyflag"]


def test_an_install_from_a_git_url_explains_a_script_from_another_folder(tmp_path):
    if not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    program("git")
    environment = os.environ | install(f"git+{ROOT.resolve().as_uri()}", tmp_path / "site")
    (tmp_path / "a.ps1").write_text(CRADLE)
    finished = subprocess.run(
        [*WHYFLAG, "explain", "a.ps1"], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert (finished.returncode, "malicious" in finished.stdout) == (1, True), finished.stderr


def test_a_wheel_serves_and_passes_the_images_health_check(tmp_path, monkeypatch):
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, ROOT], check=True
    )
    environment, port = install(next(tmp_path.glob("*.whl")), tmp_path / "site"), free_port()
    health = re.search(r"HEALTHCHECK .* CMD (.*)", (ROOT / "docker/Dockerfile").read_text())[1]
    check = [sys.executable, *json.loads(health.replace("8000", str(port)))[1:]]
    monkeypatch.chdir(tmp_path)
    with running([*WHYFLAG, "serve", "--port", str(port)], port, environment=environment) as server:
        assert subprocess.run(check).returncode == 0
        assert httpx.post(f"{server.url}/explain", json={"text": CRADLE}).json()["verdict"] == "malicious"
        assert httpx.get(f"{server.url}/page/main.js").status_code == 200
    assert subprocess.run(check, capture_output=True).returncode == 1
