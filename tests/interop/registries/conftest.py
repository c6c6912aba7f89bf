from functools import partial

import pytest

from pygress.sources.registries import entry, eureka
from tests.support.registries.following import Following
from tests.support.registries.nacos_mock import NacosMock
from tests.support.registries.servers import Consul, Eureka, ZooKeeper

SERVERS = {
    "consul": Consul,
    "eureka": Eureka,
    "zookeeper": ZooKeeper,
    **{f"{kind}-mock": partial(NacosMock, type=kind) for kind in ("nacos", "nacos2", "nacos3")},
}


@pytest.fixture(scope="module", params=SERVERS)
def server(request, tmp_path_factory):
    with SERVERS[request.param](tmp_path_factory.mktemp(request.param)) as started:
        yield started


@pytest.fixture
def following(monkeypatch):
    monkeypatch.setattr(entry, "MIN_REFRESH_SECONDS", 0.1)
    monkeypatch.setattr(eureka, "POLL_SECONDS", 0.1)
    with Following() as running:
        yield running
