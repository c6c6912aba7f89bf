import asyncio
import json

import pytest

from pygress.companion.counting import windows
from pygress.companion.counting.handler import RequestCounter
from pygress.http_server import ServerRequest


def line(value, *rules):
    common = {"counter": "c", "shared": False, "seconds": 60}
    return "\t".join([value, *(json.dumps(common | rule) for rule in rules)])


def count(counter, *lines):
    request = ServerRequest("POST", b"/count", {}, "\n".join(lines).encode())
    return dict(asyncio.run(counter.handle(request)).headers).get("x-count")


@pytest.mark.parametrize(
    ("value", "answer"),
    [("10.1.2.3%2C%208.8.8.8", "0 0 1 60"), ("team-7", "0 1 2 60"), ("11.0.0.1", None), ("%FF", None)],
)
def test_the_first_rule_that_fits_counts(value, answer):
    rules = {"requests": 1, "network": "10.0.0.0/8"}, {"requests": 2, "pattern": r"-\d$"}
    assert count(RequestCounter(), line(value, *rules)) == answer


def test_the_answer_is_of_the_limit_with_the_least_left():
    counter, lines = RequestCounter(), (line("a", {"requests": 5}), line("b", {"requests": 1}))
    assert [count(counter, *lines) for _ in range(2)] == ["1 0 1 60", "1 -1 1 60"]


def test_a_window_ends_and_a_full_limit_forgets_only_its_own_oldest(monkeypatch):
    def used(counter, client, now):
        monkeypatch.setattr(windows.time, "monotonic", lambda: now)
        return local.count(counter, client, 10).used

    local = windows.LocalWindows(capacity=2)
    assert [used("other", b"a", 0), *(used("full", client, 1) for client in (b"a", b"a", b"b", b"c"))] == [
        1,
        1,
        2,
        1,
        1,
    ]
    assert [used("full", b"a", 2), used("other", b"a", 9), used("other", b"a", 10)] == [1, 2, 1]
