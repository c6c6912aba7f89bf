"""A headless Chromium that can reach only loopback, driven over WebDriver."""

import base64
import contextlib
import json
import subprocess

from tests.support.ports import free_port
from tests.support.programs import require
from tests.support.traffic.gateway import send
from tests.support.waiting import wait_until

ARGUMENTS = [
    "--headless",
    "--no-sandbox",  # the sandbox refuses to run as root
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--window-size=1280,720",
]
TAB, ENTER = "\ue004", "\ue007"


class Browser(contextlib.ExitStack):
    def __init__(self, *arguments):
        """These override the usual ones."""
        super().__init__()
        self._arguments = [*ARGUMENTS, *arguments]

    def __enter__(self):
        self._port, self._session = free_port(), ""
        with contextlib.ExitStack() as stack:
            command = [require("chromedriver"), f"--port={self._port}", "--silent"]
            stack.callback(stack.enter_context(subprocess.Popen(command)).terminate)
            wait_until(lambda: self._call("GET", "/status")["ready"])
            wishes = {
                "goog:chromeOptions": {"args": self._arguments},
                "goog:loggingPrefs": {"browser": "ALL"},
            }
            self._session = (
                "/session/"
                + self._call("POST", "/session", capabilities={"alwaysMatch": wishes})["sessionId"]
            )
            stack.callback(self._call, "DELETE", "")
            self.push(stack.pop_all())
        return self

    def open(self, url):
        self._call("POST", "/url", url=url)

    def evaluate(self, expression):
        return self._call("POST", "/execute/sync", script=f"return {expression}", args=[])

    def shows(self, text):
        """Wait for a text, and return all that the page shows."""
        return wait_until(
            lambda: text in (shown := self.evaluate("document.body.innerText")) and shown, repr(text)
        )

    def click(self, text):
        self._call(
            "POST",
            self._find("xpath", f"//*[self::a or self::button or self::summary][.='{text}']") + "/click",
        )

    def type(self, selector, text):
        self._call("POST", self._find("css selector", selector) + "/value", text=text)

    def go(self, where):
        """`back`, `forward` or `refresh`."""
        self._call("POST", f"/{where}")

    def press(self, *keys):
        strokes = [{"type": kind, "value": key} for key in keys for kind in ("keyDown", "keyUp")]
        self._call("POST", "/actions", actions=[{"type": "key", "id": "keyboard", "actions": strokes}])

    def set_width(self, pixels):
        size = {"width": pixels, "height": 720, "deviceScaleFactor": 1, "mobile": pixels < 700}
        self._call("POST", "/goog/cdp/execute", cmd="Emulation.setDeviceMetricsOverride", params=size)

    def complaints(self):
        """Script errors, failed loads and refusals by the content security policy."""
        return [entry["message"] for entry in self._call("POST", "/se/log", type="browser")]

    def screenshot(self):
        return base64.b64decode(self._call("GET", "/screenshot"))

    def printed(self):
        """The page as a PDF."""
        return base64.b64decode(self._call("POST", "/print"))

    def _find(self, using, value):
        [element] = self._call("POST", "/elements", using=using, value=value)[-1].values()
        return f"/element/{element}"

    def _call(self, method, path, **members):
        body = json.dumps(members) if method == "POST" else None
        reply = send(self._port, "localhost", self._session + path, method=method, body=body)
        assert reply.status == 200, reply.body
        return json.loads(reply.body)["value"]
