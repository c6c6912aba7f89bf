"""Every case, against the translation's diagnostics and `explain`."""

from dataclasses import replace

import click
import pytest
import yaml

from pygress import explain
from pygress.app import snapshot
from pygress.cli import flags
from pygress.model.credentials import Login
from pygress.model.guards import (
    Authentication,
    AuthService,
    ClientCheck,
    ClientRateLimit,
    Passwords,
    SharedRateLimit,
)
from pygress.model.quotas import Quotas
from tests.support.authority import Authority
from tests.support.cases.loading import SERVICES, Case, load_cases

PORTS = {name: 9000 + index for index, name in enumerate(SERVICES)} | {"http": 8080, "https": 8443}


@click.command()
@flags.with_settings()
def load(settings):
    return snapshot.load(settings)


@pytest.fixture(scope="module")
def authority(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("authority"))


def translated(case, authority, folder):
    manifests = folder / "objects.yaml"
    manifests.write_text(yaml.dump_all(case.objects(PORTS, authority), Dumper=yaml.CSafeDumper))
    return load.main([str(manifests), *case.flags], standalone_mode=False)


def explained(loaded, exchange):
    length = {} if exchange.body is None or exchange.chunked else {"content-length": str(exchange.body)}
    url = f"{exchange.scheme}://{exchange.host}{exchange.target}"
    request = explain.RequestSpec(url, exchange.method, exchange.headers | length, exchange.client)
    return explain.explain(loaded.engine.model, request)


@pytest.mark.parametrize("case", load_cases(), ids=str)
def test_case(case, authority, tmp_path):
    loaded = translated(case, authority, tmp_path)
    case.check_diagnostics(loaded.diagnostics())
    for exchange in case.exchanges(PORTS):
        found = explained(loaded, exchange)
        if not exchange.live:
            assert agrees(exchange, found), f"{exchange}: not {exchange.outcome}\n{explain.as_text(found)}"


@pytest.mark.parametrize(
    ("annotations", "sent", "status"),
    [
        ({"limit-rps": 1}, {}, 503),
        ({"higress.io/route-limit-rps": 1}, {}, 429),
        ({"auth-url": "http://127.0.0.1:<auth>"}, {}, 401),
        ({"auth-url": "http://127.0.0.1:<auth>"}, {"x-auth-status": 403}, 403),
        ({"auth-url": "http://127.0.0.1:<auth>", "auth-signin": "https://sso.test/"}, {}, 302),
        ({"auth-url": "http://127.0.0.1:<dead>"}, {}, 500),
    ],
)
def test_a_guard_that_is_decided_live_excuses_only_its_own_status(
    annotations, sent, status, authority, tmp_path
):
    case = Case("live", {"annotations": annotations, "requests": [{"/app": status, "send": sent}]})
    exchange = case.exchanges(PORTS)[0]
    found = explained(translated(case, authority, tmp_path), exchange)
    excused = [other for other in range(200, 600) if agrees(replace(exchange, outcome=str(other)), found)]
    assert excused == [status]


def agrees(exchange, found):
    status, backends, detail = exchange.expected
    if status is None:
        services = {share.backend.partition("/")[2].partition(":")[0] for share in found.shares}
        reached = {member for name in services for member in SERVICES.get(name, (name,))} - {"dead"}
        return reached == backends and exchange.plain(found.forwarded_path) == detail
    if found.status is None:
        is_open = any(check.passes is None for check in found.checks)
        return is_open and status in set(live_refusals(exchange, found.route))
    return found.status == status and (not detail or exchange.plain(found.location) == detail)


def live_refusals(exchange, route):
    """The statuses that the route's guards can give this request, where `explain` leaves the outcome open."""
    if per_client := route.policy(ClientRateLimit):
        yield per_client.status
    if route.policy(SharedRateLimit) or route.policy(Quotas):
        yield 429
    if client := route.policy(ClientCheck):
        yield 302 if client.error_page else 400
        yield from [403] if client.subject_pattern else []
    if auth := route.policy(Authentication):
        service = auth.check(AuthService)
        answers = {401} if auth.check(Passwords) else set()
        answers |= {401, 403} if auth.caller_checks() else set()
        answers |= {302} if auth.check(Login) else set()
        answers |= service_refusals(exchange, service) if service else set()
        signs_in = service and service.sign_in
        yield from (302 if answer == 401 and signs_in else answer for answer in answers)


def service_refusals(exchange, service):
    """The cases' auth service answers as the request asks, and a cache may recall an earlier answer."""
    address = str(service.backend.address)
    if "/auth:" not in address and not address.endswith(f":{PORTS['auth']}"):
        return {500}
    answers = {int(exchange.send.get("x-auth-status", 401))}
    answers |= {status for status, _ in service.cache.lifetimes} if service.cache else set()
    return {status if status in (401, 403) else 500 for status in answers if status >= 300}
