"""The sidecar container's own lifecycle hooks, which call the agent over loopback."""

import time

from pygress.local_http import LocalCallError, call_local
from pygress.sidecar.conventions import READY_PATH, SidecarError

POLL_SECONDS = 0.1
REQUEST_SECONDS = 10


def wait_until_ready(status_port: int, timeout: float) -> None:
    deadline = time.monotonic() + timeout
    while True:
        try:
            return _call("GET", status_port, READY_PATH)
        except SidecarError as error:
            if time.monotonic() >= deadline:
                raise SidecarError(f"the sidecar is not ready after {timeout:g} s: {error}") from error
        time.sleep(POLL_SECONDS)


def request_drain(status_port: int) -> None:
    _call("POST", status_port, "/drain")


def _call(method: str, port: int, path: str) -> None:
    try:
        status, _ = call_local(("127.0.0.1", port), method, path, REQUEST_SECONDS)
    except LocalCallError as error:
        raise SidecarError(f"cannot reach the agent on port {port}: {error}") from error
    if status != 200:
        raise SidecarError(f"{path} answered {status}")
