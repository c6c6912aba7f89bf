"""The layout of the route tables depends on the hosts alone, so replicas agree whatever they have seen."""

from pygress import xds
from pygress.outputs.envoy.layout import MOST_SMALL_HOSTS
from tests.support.manifests.builders import ingress, service
from tests.support.manifests.generated import build, by_ref, read

CLOSED = {"allowlist-source-range": "192.0.2.0/24"}
BASE = [*map(read, service("a", 8000)), read(ingress("closed", "closed.test", "a", annotations=CLOSED))]
HOSTS = [read(ingress(f"host-{n}", f"host-{n}.test", "a")) for n in range(MOST_SMALL_HOSTS)]
WILDCARDS = [read(ingress(f"wild-{n}", f"*.wild-{n}.test", "a")) for n in range(40)]


def tables(output):
    return {each.name: each.body for each in output.resources() if each.type_url == xds.ROUTE_CONFIGURATION}


def test_a_gateway_that_has_grown_and_shrunk_equals_a_new_one_and_never_changed_a_listener():
    engine, output = build(BASE)
    output.take()
    for more in (HOSTS + WILDCARDS, HOSTS[3:], []):
        engine.apply(dict.fromkeys(by_ref(HOSTS + WILDCARDS)) | by_ref(more))
        engine.settle()
        assert output.resources() == build(BASE + more)[1].resources()
        changed = {each.type_url for each in output.take()[0]}
        assert changed <= {xds.ROUTE_CONFIGURATION, xds.EXTENSION_CONFIG}


def test_a_change_among_many_wildcards_leaves_the_hashed_tables_alone():
    engine, output = build(BASE + WILDCARDS[1:])
    output.take()
    engine.apply(by_ref(WILDCARDS[:1]))
    engine.settle()
    assert sorted(each.name for each in output.take()[0]) == ["small", "wildcards"]


def test_the_wildcards_table_names_the_guarded_hosts_that_it_must_not_serve():
    body = tables(build([*BASE, HOSTS[0], *WILDCARDS])[1])["wildcards"]
    assert (b"closed.test" in body, b"host-0.test" in body) == (True, False)
