"""What the outputs and `explain` must decide alike, and names that must not change."""

import pytest
from msgspec import defstruct

from pygress.explain import RequestSpec
from pygress.explain.request import Seen
from pygress.model.backends import Backend, Balancer, ServiceAddress
from pygress.model.matching import EVERYTHING
from pygress.model.policies import Retry
from pygress.model.routes import Destination, Forward, Origin, Route
from pygress.model.text import Source, Variable
from pygress.model.tls import BackendTls, TlsParameters, TlsVersion
from pygress.outputs.envoy.clusters import cluster_name
from pygress.outputs.envoy.wire import digest
from pygress.outputs.istio import filters, forwarding

WEB = ServiceAddress("shop", "web", 80)
V1_1, V1_2, V1_3 = TlsVersion.V1_1, TlsVersion.V1_2, TlsVersion.V1_3


@pytest.mark.parametrize(
    ("own", "gateway", "settled"),
    [
        ((V1_3, None), (V1_2, V1_2), (V1_3, V1_3)),
        ((None, V1_2), (V1_3, V1_3), (V1_2, V1_2)),
        ((None, V1_1), (None, None), (V1_1, V1_1)),
        ((V1_1, None), (V1_2, V1_3), (V1_1, V1_3)),
        ((None, None), (None, None), (None, None)),
    ],
)
def test_a_hosts_tls_versions_win_where_they_cross_the_gateways(own, gateway, settled):
    assert TlsParameters(*own).over(TlsParameters(*gateway)) == TlsParameters(*settled)


@pytest.mark.parametrize("method", ["GET", "PUT", "PROPFIND", "PURGE", "POST", "PATCH", "LOCK"])
def test_istio_repeats_the_methods_that_nginx_does(method):
    route = Route(Origin(None), (EVERYTHING,), Forward((Destination(Backend(WEB)),)), (Retry(2),))
    patch = {}
    assert "reset" not in forwarding.retries(route, patch)["retryOn"].split(",")
    (order,) = patch["typed_per_filter_config"][filters.RETRIES]["mutations"]["request_mutations"]
    assert order["append"]["header"] == {"key": "x-envoy-retry-on", "value": "reset"}
    (listed,) = (each for each in filters.extensions() if each["name"] == filters.RETRIES)
    skips = listed["typed_config"]["xds_matcher"]["matcher_list"]["matchers"]
    skipped = [skip["predicate"]["single_predicate"]["value_match"]["exact"] for skip in skips]
    assert (method in skipped) == (method in ("POST", "PATCH", "LOCK"))


@pytest.mark.parametrize("query", ["LANG=de", "lang&lang=de", "Lang=de&lang=fr"])
def test_explain_reads_arguments_and_cookies_as_nginx_does(query):
    seen = Seen(RequestSpec(f"http://a.test/?{query}", headers={"cookie": query.replace("&", "; ")}))
    assert seen.expand((Variable(Source.ARGUMENT, "lang"), Variable(Source.COOKIE, "lang"))) == "dede"


def with_new_field(kind):
    return defstruct(kind.__name__, [("weight_class", int, 0)], bases=(kind,), frozen=True)


@pytest.mark.parametrize(
    ("settings", "name"),
    [
        ({"balancer": Balancer.HASH}, "shop/web:80/2e4d1e05410df932"),
        ({"tls": BackendTls("inner")}, "shop/web:80/641136896f0d967b"),
    ],
)
def test_clusters_keep_their_released_names_until_a_new_field_is_set(settings, name):
    grown = with_new_field(Backend)
    assert cluster_name(Backend(WEB, **settings)) == cluster_name(grown(WEB, **settings)) == name
    assert cluster_name(grown(WEB, **settings, weight_class=1)) != name


def test_a_new_field_changes_no_other_name():
    grown = with_new_field(BackendTls)
    assert digest((BackendTls("a"),)) == digest((grown("a"),)) != digest((grown("a", weight_class=1),))
