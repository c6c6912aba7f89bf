"""Loopback ports for servers under test."""

import os
import random
import socket

# Below the kernel's ephemeral range, so that no outgoing connection takes a port before its server binds it.
_PORTS = random.SystemRandom().sample(range(16000, 32000, 2), 8000)
# Each of pytest's workers starts with a share of its own, as a port stays unbound for a while.
_WORKERS = int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", 1))
_WORKER = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
_candidates = iter(sorted(_PORTS, key=lambda port: port // 2 % _WORKERS != _WORKER))


def free_port():
    """A port that is free, as is the next one, and that this process has not handed out before."""
    for port in _candidates:
        with socket.socket() as first, socket.socket() as second:
            try:
                first.bind(("127.0.0.1", port))
                second.bind(("127.0.0.1", port + 1))
            except OSError:
                continue
        return port
    raise RuntimeError("no free port")
