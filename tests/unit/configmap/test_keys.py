from pathlib import Path

import pytest

from pygress.diagnostics import Code, Effect
from pygress.frontends.annotations.configmap import (
    compression,
    connections,
    proxies,
    reference,
    route_keys,
    telemetry,
)
from pygress.frontends.annotations.configmap.catalog import INHERITED, OWN
from pygress.frontends.annotations.declaration import Option
from tests.support.manifests.builders import manifest
from tests.support.manifests.generated import build, read


def configured(**data):
    data = {key.replace("_", "-"): value for key, value in data.items()}
    engine, _ = build([read(manifest("ConfigMap", "settings", data=data))])
    return engine.model.settings.values["ingress"], [
        found for found in engine.diagnostics() if found.ref.name == "settings"
    ]


def test_the_page_is_current():
    page = (Path(__file__).parents[3] / "docs/configmap.md").read_text()
    assert page[page.index(reference.MARKER) :] == reference.markdown() + "\n"


@pytest.mark.parametrize("module", [compression, connections, proxies, route_keys, telemetry])
def test_every_declared_key_is_in_the_catalog(module):
    declared = [value for value in vars(module).values() if isinstance(value, Option)]
    assert [option.name for option in declared if OWN.get(option.name) is not option] == []
    assert OWN.keys().isdisjoint(INHERITED)


@pytest.mark.parametrize(
    ("key", "effect"),
    [
        ("whitelist-source-ranges", Effect.ROUTE_DENIED),
        ("Global-Auth-URL", Effect.ROUTE_DENIED),
        ("block-user-agent", Effect.ROUTE_DENIED),
        ("no-auth-location", Effect.NOT_ENFORCED),
        ("jwt-issuer", Effect.NOT_ENFORCED),
        ("colour", Effect.IGNORED),
    ],
)
def test_an_unknown_key(key, effect):
    _, (found,) = configured(**{key: "value"})
    assert (found.code, found.field, found.effect) == (Code.UNKNOWN_SETTING, ("data", key), effect)


def test_two_allow_lists_that_disagree():
    _, (found,) = configured(allowlist_source_range="10.0.0.1", whitelist_source_range="10.0.0.2")
    assert (found.field[-1], found.effect) == ("whitelist-source-range", Effect.SUPERSEDED)


def test_a_bad_value_leaves_the_default():
    gateway, found = configured(keep_alive="-1", large_client_header_buffers="4 0", ssl_protocols="SSLv3")
    assert gateway == configured()[0]
    assert [(one.code, one.effect) for one in found] == [(Code.BAD_VALUE, Effect.IGNORED)] * 3


def test_a_url_is_never_quoted():
    _, (found,) = configured(global_auth_url="https://user:hunter2@auth/")
    assert found.effect is Effect.ROUTE_DENIED
    assert "hunter2" not in str(found)


def test_a_missing_config_map_is_reported():
    engine, _ = build([])
    (found,) = (found for found in engine.diagnostics() if found.ref.name == "settings")
    assert (found.code, found.effect) == (Code.MISSING_RESOURCE, Effect.NOT_ENFORCED)
