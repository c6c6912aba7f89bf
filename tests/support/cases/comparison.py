"""Holds what `explain` and `check` say against the answers of a real gateway."""

import gc
import json
import re
from urllib.parse import quote

from click.testing import CliRunner

from pygress.cli import main
from pygress.frontends.resolve.patterns import has_regex_syntax
from pygress.migrate.compare.samples import samples

SHUT = b"This route is shut"
_BACKEND_FAILURES = (502, 504)


def explained(gateway, exchange):
    """The running gateway's own explanation, and its text."""
    framing = {"transfer-encoding": "chunked"} if exchange.chunked else {"content-length": str(exchange.body)}
    name = exchange.sni if exchange.scheme == "https" and exchange.sni is not None else exchange.host
    question = {
        "url": f"{exchange.scheme}://{name or '127.0.0.1'}{exchange.target}",
        "method": exchange.method,
        "headers": {"host": exchange.host} | exchange.headers | ({} if exchange.body is None else framing),
        "client": exchange.client,
    }
    reply = gateway.admin("/api/explain", method="POST", body=json.dumps(question))
    assert reply.status == 200, reply
    answer = json.loads(reply.body)
    return answer["explanation"], answer["text"]


def check_explanation(gateway, exchange, replies, members):
    """`members` names the backends behind an address. A reply of None is a connection that was closed."""
    told, text = explained(gateway, exchange)
    for reply in replies:
        assert foresees(told, reply, members), f"{exchange}\ngot {reply}\nbut explain says:\n{text}"
    return told


def foresees(told, reply, members):
    if reply is None or told["closed"]:
        return reply is None and told["closed"]
    if any(not unknown["statuses"] for unknown in told["unknowns"]):
        return True
    backend = reply.headers.get("x-backend")
    reached = {name for share in told["shares"] if not share["status"] for name in members(share["backend"])}
    if backend == "pages" and backend not in reached:  # an error page, in place of the backend's own
        return bool(reached)
    if backend:
        seen = reply.echo
        sent = {"forwarded_path": seen.get("path"), "forwarded_host": seen.get("headers", {}).get("host")}
        is_as_told = all(_fits(told[key], value) for key, value in sent.items() if value and told[key])
        return told["status"] is None and backend in reached and is_as_told
    if reply.status in {status for unknown in told["unknowns"] for status in unknown["statuses"]}:
        return True
    if told["status"]:
        is_located = not told["location"] or _fits(told["location"], reply.headers.get("location", ""))
        return reply.status == told["status"] and is_located
    failures = _BACKEND_FAILURES if reached else ()
    return reply.status in (*failures, *(share["status"] for share in told["shares"]))


def _fits(told, actual):
    """A variable that only a connection has is shown in braces, and alternatives with `or`."""
    patterns = (re.sub(r"\\\{[a-z_]+(:.*?)?\\\}", ".*", re.escape(each)) for each in told.split(" or "))
    return any(re.fullmatch(pattern, actual) for pattern in patterns)


def verdicts(gateway, *flags):
    """By object, what `check` says of the manifests that the gateway serves."""
    arguments = ["check", str(gateway.manifests), "--complete", "--format", "json", *map(str, flags)]
    report = json.loads(CliRunner().invoke(main, arguments, catch_exceptions=False).stdout)
    gc.unfreeze()
    return {entry["object"]: entry["verdict"] for entry in report["verdicts"]}


def check_verdicts(gateway, objects, told):
    """A path is shut if all the requests that stand for it are. One of them may be another rule's."""
    for obj in objects:
        name = f"{obj['kind']} {obj['metadata'].get('namespace', 'default')}/{obj['metadata']['name']}"
        for host, path in _rules(obj) if told.get(name) == "same" else ():
            targets = samples(path) if has_regex_syntax(path.replace(".", "")) else (path,)
            targets = [
                quote(each, "/%") for each in (*targets, f"{path.rstrip('/')}/zq") if each.startswith("/")
            ]
            replies = (
                gateway.request(host.replace("*", "y") or "unknown.test", target) for target in targets
            )
            is_shut = targets and all(reply.body.startswith(SHUT) for reply in replies)
            assert not is_shut, f"{name} is called the same, but {host}{path} is shut"


def _rules(obj):
    for rule in obj["spec"].get("rules", ()) if obj["kind"] in ("Ingress", "HTTPRoute") else ():
        for path in rule.get("http", {}).get("paths", ()):
            yield rule.get("host", ""), path.get("path") or "/"
        for match in rule.get("matches", ()):
            yield from ((host, match["path"]["value"]) for host in obj["spec"]["hostnames"])
