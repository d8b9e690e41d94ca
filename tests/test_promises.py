"""What was released keeps working."""

import os
import subprocess
import sys

import pytest

from load_tests.processes import ROOT
from whyflag.cli.main import main
from whyflag.settings import Settings

SETTINGS = """api_keys models_dir adapters thresholds device engine threads batch_tokens redis_url
    cache_seconds cache_bytes shutdown_seconds max_body_bytes max_batch_items max_event_records
    max_queued_tokens body_seconds deadline_seconds"""
BUNDLE_FLAGS = "--out --name --version --positive-label --surrogates --epochs --seed --device"
FLAGS = {
    "serve": "--host --port",
    "explain": "--model --method --top-k --target --norm-threshold --format --input --url",
    "train": f"{BUNDLE_FLAGS} --tokenizer --architecture --valid --calibration --false-positive-rate "
    "--suspicious-rate",
    "wrap": f"{BUNDLE_FLAGS} --adapter",
    "evaluate": "--out --sample --peers",
    "diagnose": "--out --sample",
}


def test_a_program_written_against_the_first_release_runs(server):
    output = subprocess.check_output(
        [sys.executable, "-m", "tests.released_program", server.url, "new-key"],
        cwd=ROOT,
        env=os.environ | {"WHYFLAG_ADAPTERS": "tests.letters:LetterDetector"},
        text=True,
    )
    assert output.split()[1::2] == ["custom", "english", "lstm", "powershell"]


def test_every_released_setting_remains():
    assert set(SETTINGS.split()) <= Settings.model_fields.keys()


@pytest.mark.parametrize("command", FLAGS)
def test_every_released_flag_remains(command, capsys):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    assert set(FLAGS[command].split()) <= set(capsys.readouterr().out.split())
