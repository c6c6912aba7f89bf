"""Addresses for pods. The API server refuses endpoints on 127.0.0.0/8, so they get a network namespace."""

import contextlib
import ctypes
import os
import subprocess

from tests.support.programs import require, unavailable

POD_PREFIX = "10.244.0."
_CLONE_NEWNET = 0x40000000
_libc = ctypes.CDLL(None, use_errno=True)


@contextlib.contextmanager
def pod_network():
    """Move this thread, and the threads and processes that it starts, to a new network namespace.

    There, loopback also answers at every address under `POD_PREFIX`. Servers outside are out of reach,
    so start a `Cluster` of your own inside.
    """
    ip = require("ip")
    with open("/proc/thread-self/ns/net") as outside:
        if _libc.unshare(_CLONE_NEWNET):
            cause = os.strerror(ctypes.get_errno())
            unavailable(f"no network namespace ({cause}): run as root")
        try:
            subprocess.run([ip, "link", "set", "lo", "up"], check=True)
            subprocess.run([ip, "address", "add", f"{POD_PREFIX}1/24", "dev", "lo"], check=True)
            yield
        finally:
            if _libc.setns(outside.fileno(), _CLONE_NEWNET):
                raise OSError(ctypes.get_errno(), "cannot leave the network namespace")
