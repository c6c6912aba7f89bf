"""The command's own rules, against two plain servers."""

import gzip
import itertools
import json
import socket

import pytest
from aiohttp import web
from click.testing import CliRunner

from pygress.cli import main
from pygress.migrate.compare import trial
from tests.support.ports import free_port
from tests.support.traffic.echo import Echo


def line(request):
    return f'10.0.0.1 - - [01/Jan/2026:00:00:00 +0000] "{request} HTTP/1.1" 200 5 "-" "curl"\n'


def answering(respond):
    async def handler(request):
        return respond(request)

    return Echo(handler=handler)


def redirect(location):
    return web.Response(status=302, headers={"location": location})


def compare(old, new, log, *flags):
    urls = ["--old", f"http://127.0.0.1:{old}", "--new", f"http://127.0.0.1:{new}"]
    arguments = ["compare", *urls, "--log", "-", "--host", "a.test", "--rate", "1000", *flags]
    return CliRunner().invoke(main, arguments, log, catch_exceptions=False)


def test_only_safe_methods_are_sent_unless_asked_and_each_request_once():
    log = line("GET /a/../b?c=%2f") * 3 + line("DELETE /d")
    with Echo() as old, Echo() as new:
        result = compare(old.port, new.port, gzip.compress(log.encode()))
        assert (result.exit_code, "unsafe methods (see --unsafe-methods): 1" in result.stdout) == (0, True)
        assert [(seen["path"], seen["headers"]["host"]) for seen in new.seen] == [("/a/../b?c=%2f", "a.test")]
    with Echo("old") as old, Echo("new") as new:
        result = compare(old.port, new.port, line("DELETE /d"), "--unsafe-methods", "--header", "X-Backend")
        assert (result.exit_code, "x-backend: old -> new" in result.stdout) == (1, True)
        assert [seen["method"] for seen in old.seen] == ["DELETE"]


def test_own_ports_relative_locations_and_nonces_are_no_difference():
    nonces = itertools.count()

    def absolute(request):
        return redirect(f"http://a.test:{old.port}/in?state={next(nonces)}")

    with answering(absolute) as old, answering(lambda _: redirect(f"/in?state={next(nonces)}")) as new:
        result = compare(old.port, new.port, line("GET /"))
    assert (result.exit_code, "Agreed only when repeated: 1" in result.stdout) == (0, True)


def test_logged_queries_and_cookies_are_not_printed():
    def respond(path):
        headers = {"location": f"{path}?token=hunter2", "set-cookie": f"id=hunter2; Path={path}"}
        return answering(lambda _: web.Response(status=302, headers=headers))

    with respond("/a") as old, respond("/b") as new:
        result = compare(
            old.port, new.port, line("GET /?key=hunter2"), "--header", "set-cookie", "--format=json"
        )
    assert "hunter2" not in result.output
    assert json.loads(result.stdout)["differing"][0]["differences"] == [
        {"aspect": "location", "old": "http://a.test/a?token=*", "new": "http://a.test/b?token=*"},
        {"aspect": "set-cookie", "old": "id; path=/a", "new": "id; path=/b"},
    ]


def test_silence_is_never_agreement():
    with Echo() as live, socket.create_server(("127.0.0.1", 0)) as listener:
        silent = listener.getsockname()[1]
        assert (
            "-> no answer (timed out)" in compare(live.port, silent, line("GET /"), "--timeout", "0.3").stdout
        )
        assert compare(silent, silent, line("GET /"), "--timeout", "0.05").exit_code == 2
        result = compare(live.port, free_port(), line("GET /"))
        assert (result.exit_code, "cannot connect to" in result.stderr) == (2, True)


@pytest.mark.parametrize(
    ("log", "flags", "cause"),
    [
        ("nothing of use\n", [], "no request to send"),
        (gzip.compress(line("GET /").encode())[:20], [], "cannot read the log"),
        ("", ["--old", "https://127.0.0.1:1"], "one https:// URL each"),
        ("", ["--old", "127.0.0.1:1"], "is not http[s]://"),
    ],
    ids=["no requests", "cut gzip", "unpaired", "no scheme"],
)
def test_what_cannot_be_compared_exits_with_2(log, flags, cause):
    with Echo() as server:
        result = compare(server.port, server.port, log, *flags)
    assert (result.exit_code, cause in result.stderr) == (2, True)


def test_the_pace_allows_no_burst_after_a_stall(monkeypatch):
    class Clock:
        now = 0.0

        def monotonic(self):
            return self.now

        def sleep(self, seconds):
            self.now += seconds

    monkeypatch.setattr(trial, "time", clock := Clock())
    pace, passed = trial.Pace(4), []
    for stall in (0, 0, 10, 0):
        clock.now += stall
        pace.wait()
        passed.append(clock.now)
    assert passed == [0, 0.25, 10.25, 10.5]
