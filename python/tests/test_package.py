import importlib.metadata
import importlib.resources
import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import clconv

# With so long a switch interval, the second thread runs only while the first lets go of the GIL.
COUNT_WHILE_CONVOLVING = """
import sys, threading, time
import numpy as np
import clconv

ticks = 0

def tick():
    global ticks
    while True:
        time.sleep(1e-4)
        ticks += 1

def ticks_during(function, *arguments):
    before = ticks
    result = function(*arguments)
    assert ticks > before, f"{function} held the GIL"
    return result

sys.setswitchinterval(1000)
threading.Thread(target=tick, daemon=True).start()
x, w = (clconv.to_device(np.zeros((1, 1, size, size), np.float32)) for size in (4096, 1))
plan = ticks_during(clconv.Plan, "c=1 k=1 in=4096x4096 filter=1")
ticks_during(plan(x, w).get)
sequence = clconv.Sequence()
sequence.add(clconv.conv, x, w, activation="relu")
ticks_during(sequence.prepare)
sequence.run()  # and the exit must wait for it
"""


def test_the_version_is_the_library_s():
    assert clconv.__version__ == importlib.metadata.version("clconv")


def test_the_command_is_installed():
    command = Path(sysconfig.get_path("scripts")) / "clconv"
    assert clconv.__version__ in subprocess.check_output([command, "--version"], text=True)


def test_the_types_are_installed():
    files = {path.name for path in importlib.resources.files(clconv).iterdir()}
    assert {"py.typed", "_core.pyi"} <= files


def test_builds_and_waits_release_the_gil():
    subprocess.run(
        [sys.executable, "-c", COUNT_WHILE_CONVOLVING], env=os.environ | {"CLCONV_CACHE_DIR": ""}, check=True
    )
