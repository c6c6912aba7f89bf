"""Every case, against the translation's diagnostics and `explain`."""

import click
import pytest
import yaml

from pygress import explain
from pygress.app import snapshot
from pygress.cli import flags
from tests.support.authority import Authority
from tests.support.cases.loading import SERVICES, load_cases

PORTS = {name: 9000 + index for index, name in enumerate(SERVICES)} | {"http": 8080, "https": 8443}


@click.command()
@flags.with_settings()
def load(settings):
    return snapshot.load(settings)


@pytest.fixture(scope="module")
def authority(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("authority"))


@pytest.mark.parametrize("case", load_cases(), ids=str)
def test_case(case, authority, tmp_path):
    manifests = tmp_path / "objects.yaml"
    manifests.write_text(yaml.dump_all(case.objects(PORTS, authority), Dumper=yaml.CSafeDumper))
    loaded = load.main([str(manifests), *case.flags], standalone_mode=False)
    case.check_diagnostics(loaded.diagnostics())
    for exchange in case.exchanges(PORTS):
        length = {} if exchange.body is None or exchange.chunked else {"content-length": str(exchange.body)}
        url = f"{exchange.scheme}://{exchange.host}{exchange.target}"
        request = explain.Request(url, exchange.method, exchange.headers | length, exchange.client)
        found = explain.explain(loaded.engine.hosts.values, request)
        if not exchange.live:
            assert agrees(exchange, found), f"{exchange}: not {exchange.outcome}\n{explain.as_text(found)}"


def agrees(exchange, found):
    status, backends, detail = exchange.expected
    if status is None:
        services = {share.backend.partition("/")[2].partition(":")[0] for share in found.shares}
        reached = {member for name in services for member in SERVICES.get(name, (name,))} - {"dead"}
        return reached == backends and exchange.plain(found.forwarded_path) == detail
    if found.status is None:
        return any(check.passes is None for check in found.checks)
    return found.status == status and (not detail or exchange.plain(found.location) == detail)
