import os
import subprocess
import sys

from load_tests.processes import ROOT


def test_ids_are_the_same_in_a_later_process(request):
    """Each xdist worker collects the tests, and all fail if an id holds a time or a set's order."""
    output = subprocess.check_output(
        [sys.executable, "-m", "pytest", "--collect-only", "--quiet", "-p", "no:cacheprovider"],
        cwd=ROOT,
        env=os.environ | {"PYTHONHASHSEED": "random"},
        text=True,
    )
    assert {item.nodeid for item in request.session.items} - set(output.splitlines()) == set()
