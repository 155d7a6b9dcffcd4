"""Starting, watching and ending child processes."""

import contextlib
import os
import secrets
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

NPTOT = (sys.executable, "-P", "-m", "app.cli")
PATIENCE = 180  # a first run compiles kernels, perhaps on a busy machine


def wait_until(condition, what="the condition", timeout=PATIENCE, pause=0.05):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        if time.monotonic() > deadline:
            pytest.fail(f"waited {timeout} s for {what}")
        time.sleep(pause)
    return value


def free_port():
    """Below the ports that systems give to outgoing connections, one of which could take it meanwhile."""
    while True:
        port = 10_000 + secrets.randbelow(22_000)
        with contextlib.suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port


def missing(program):
    """Skip for want of a program, except in CI, where nothing may be left untested."""
    reason = f"{program} is not installed"
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


def clean_environment(**settings):
    """This process's environment without its NPTOT_ variables, plus the settings given by field name."""
    settings = {"encoder": "none"} | settings  # only tests of meaning pay for encoding
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("NPTOT_")}
    return inherited | {f"NPTOT_{name.upper()}": str(value) for name, value in settings.items()}


def is_alive(pid):
    state = subprocess.run(
        ["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True
    ).stdout.strip()
    return bool(state) and not state.startswith("Z")


class Process:
    """A child in a process group of its own, with its output in a file."""

    def __init__(self, command, log, **options):
        self.log_path = Path(log)
        with self.log_path.open("wb") as output:
            self.popen = subprocess.Popen(
                [str(part) for part in command],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                start_new_session=True,
                **options,
            )
        self.pid = self.popen.pid

    @property
    def log(self):
        return self.log_path.read_text(errors="replace")

    def wait_for(self, condition, what):
        """As wait_until, but fails at once, with the log, if the process ends."""

        def check():
            assert self.popen.poll() is None, f"the process ended before {what}:\n{self.log[-4000:]}"
            return condition()

        return wait_until(check, what)

    def wait_for_log(self, text, count=1):
        self.wait_for(lambda: self.log.count(text) >= count, f"{text!r} in {self.log_path}")

    def children(self):
        """The command line of each child, by process id."""
        listing = subprocess.run(["ps", "-Aww", "-o", "pid=,ppid=,args="], capture_output=True, text=True)
        rows = (line.split(None, 2) for line in listing.stdout.splitlines())
        return {int(row[0]): row[2] for row in rows if int(row[1]) == self.pid}

    def signal(self, number):
        self.popen.send_signal(number)

    def wait(self):
        return self.popen.wait(PATIENCE)

    def stop(self):
        """SIGTERM; returns the exit status."""
        self.popen.terminate()
        return self.wait()

    def kill(self):
        """kill -9 of the process and its children."""
        if self.popen.poll() is None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.pid, signal.SIGKILL)
        self.popen.wait()
