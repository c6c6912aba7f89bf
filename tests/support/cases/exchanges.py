"""Sends a case's requests, and checks the replies."""

import re


def send(gateway, exchange):
    body = None if exchange.body is None else b"x" * exchange.body
    return gateway.request(
        exchange.host,
        exchange.target,
        method=exchange.method,
        headers=exchange.headers,
        body=iter([body]) if exchange.chunked else body,
        tls=exchange.scheme == "https",
        sni=exchange.sni,
        client=exchange.client,
    )


def check(exchange, replies, auth_calls):
    status, backends, detail = exchange.expected
    assert {reply.status for reply in replies} == {status or int(exchange.send.get("x-echo-status", 200))}
    reply = replies[-1]
    if backends:
        assert {reply.headers.get("x-backend") for reply in replies} == backends
        is_rewritten = detail != (exchange.stands_for or exchange.target) or " " in exchange.outcome
        if exchange.method != "HEAD":
            assert reply.echo["path"] == (detail if is_rewritten else exchange.target)
    elif detail:
        assert exchange.plain(reply.headers.get("location")) == detail
    if exchange.text is not None:
        assert reply.body.decode() == exchange.text
    check_headers(exchange, exchange.response, reply.headers)
    if exchange.upstream:
        check_headers(exchange, exchange.upstream, reply.echo["headers"])
    if exchange.asked:
        check_headers(exchange, exchange.asked, auth_calls[-1])


def check_headers(exchange, expected, actual):
    for name, wanted in expected.items():
        value = exchange.plain(actual.get(name))
        if isinstance(wanted, str) and wanted.startswith("~"):
            assert re.search(wanted[1:], value or ""), f"{name}: {value!r} does not match {wanted}"
        else:
            assert (name, value) == (name, wanted if wanted is None else str(wanted))
