"""The processes that a `pygress run` has started."""

import os
import signal
from pathlib import Path

from tests.support.waiting import wait_until


def envoy_of(gateway):
    """Its process id, or None while it is being started again."""
    for listing in Path(f"/proc/{gateway.process.pid}/task").glob("*/children"):
        for pid in listing.read_text().split():
            if "--config-path" in Path(f"/proc/{pid}/cmdline").read_text():
                return int(pid)
    return None


def restart_envoy(gateway):
    """Returns at the moment that the gateway calls itself ready again."""
    old = envoy_of(gateway)
    os.kill(old, signal.SIGKILL)
    wait_until(lambda: envoy_of(gateway) not in (None, old), "a new Envoy")
    gateway.wait_for("/readyz")
