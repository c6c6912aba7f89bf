"""Conditions and their reasons, as the API's types and its conformance suite spell them."""

import pytest

from pygress.frontends.resolve.options import OtherGateways
from pygress.model.infrastructure import ProxyParameters
from pygress.objects.gateway_api import CONTROLLER_NAME
from tests.support.authority import Party
from tests.support.manifests.builders import ingress, manifest, secret, service
from tests.support.manifests.gateway_api import (
    EVERYWHERE,
    api_object,
    gateway,
    grant,
    listener,
    listener_set,
    route,
    rule,
    tls_policy,
)
from tests.support.manifests.generated import read
from tests.support.manifests.translated import Translated, unusual

PARTY = Party("app.test")
HTTP = listener("http", 80)
CLASS = api_object("GatewayClass", "pygress", None, controllerName=CONTROLLER_NAME)
BASE = [CLASS, *service("a", 8000), secret("tls", PARTY.pair), secret("tls", PARTY.pair, "other")]
ACCEPTED, RESOLVED, PROGRAMMED = "Accepted", "ResolvedRefs", "Programmed"


def provisioned(*manifests):
    return Translated(*BASE, *manifests, other_gateways=OtherGateways.PROVISIONED)


def foreign_certificate():
    return listener("own", 443, "HTTPS") | {
        "tls": {"certificateRefs": [{"name": "tls", "namespace": "other"}]}
    }


@pytest.mark.parametrize(
    ("own", "kind", "reason"),
    [
        (listener("own", 81, "SCTP"), ACCEPTED, "UnsupportedProtocol"),
        (listener("own", 15021), ACCEPTED, "PortUnavailable"),
        (listener("own", 80, "TCP"), ACCEPTED, "ProtocolConflict"),
        (listener("own", 81, allowedRoutes={"kinds": [{"kind": "TCPRoute"}]}), RESOLVED, "InvalidRouteKinds"),
        (listener("own", 443, "HTTPS", None, "lost"), RESOLVED, "InvalidCertificateRef"),
        (foreign_certificate(), RESOLVED, "RefNotPermitted"),
    ],
)
def test_a_listener_that_cannot_be_served(own, kind, reason):
    status = provisioned(gateway(HTTP, listener("fine", 8000), own)).status("Gateway", "web")
    told = unusual(status.listeners[2])
    assert (told[kind], told[PROGRAMMED][0]) == ((False, reason), False)
    assert unusual(status.listeners[1]) == {}
    assert status.conditions[0].holds


def test_a_grant_is_for_one_kind_of_referrer():
    opened = grant("other", "Gateway", "default", "Secret")
    web = gateway(foreign_certificate(), allowedListeners=EVERYWHERE)
    result = provisioned(web, opened, listener_set("team", foreign_certificate() | {"hostname": "team.test"}))
    assert unusual(result.status("Gateway", "web").listeners[0]) == {}
    assert unusual(result.status("ListenerSet", "team").listeners[0])[RESOLVED] == (False, "RefNotPermitted")


def test_the_gateway_and_then_the_oldest_listener_set_keep_a_port_and_a_hostname():
    own = listener("own", 80, "HTTP", "team.test")
    result = provisioned(
        gateway(HTTP, allowedListeners={"namespaces": {"from": "Same"}}, created=9),
        listener_set("young", own, created=2),
        listener_set("z-old", own, listener("raw", 80, "TCP"), created=1),
        listener_set("stranger", own, namespace="other", created=0),
    )
    old, young = (result.status("ListenerSet", name) for name in ("z-old", "young"))
    conflicts = [unusual(each).get("Conflicted") for each in (*old.listeners, *young.listeners)]
    assert conflicts == [None, (True, "ProtocolConflict"), (True, "HostnameConflict")]
    assert unusual(young)[ACCEPTED] == (False, "ListenersNotValid")
    assert unusual(result.status("ListenerSet", "stranger", "other"))[ACCEPTED] == (False, "NotAllowed")
    assert result.status("Gateway", "web").attached_listener_sets == 1


@pytest.mark.parametrize(
    ("own", "expected"),
    [
        (route("r", "app.test", rule("/", "a")), {}),
        (route("r", None, rule("/", "a"), section="none"), {ACCEPTED: (False, "NoMatchingParent")}),
        (route("r", "app.example", rule("/", "a")), {ACCEPTED: (False, "NoMatchingListenerHostname")}),
        (route("r", None, rule(None, "a"), kind="TCPRoute"), {ACCEPTED: (False, "NotAllowedByListeners")}),
        (route("r", None, rule("/", "lost")), {RESOLVED: (False, "BackendNotFound")}),
        (route("r", None, rule("/", {"name": "a", "port": 81})), {RESOLVED: (False, "BackendNotFound")}),
        (route("r", None, rule("/", {"name": "a", "kind": "Pod"})), {RESOLVED: (False, "InvalidKind")}),
        (
            route("r", None, rule("/", {"name": "a", "namespace": "x"})),
            {RESOLVED: (False, "RefNotPermitted")},
        ),
        (
            route("r", None, rule("/", "a", filters=[{"type": "New"}])),
            {ACCEPTED: (False, "UnsupportedValue")},
        ),
        (route("r", None, rule("/", "a"), rule("//", "a")), {"PartiallyInvalid": (True, "UnsupportedValue")}),
        (
            route("r", None, rule("/", "a"), annotations={"allowlist-source-range": "nobody"}),
            {"pygress.io/Served": (False, "BrokenGuard")},
        ),
    ],
)
def test_a_route_and_its_count(own, expected):
    result = provisioned(gateway(listener("http", 80, "HTTP", "*.test")), own)
    (parent,) = result.status(own["kind"], "r").parents
    assert unusual(parent) == expected
    assert result.status("Gateway", "web").listeners[0].attached_routes == (ACCEPTED not in expected)


def test_namespaces_are_selected_by_their_labels():
    expression = {"key": "kubernetes.io/metadata.name", "operator": "NotIn", "values": ["barred"]}
    selector = {"matchLabels": {"team": "shop"}, "matchExpressions": [expression]}
    web = gateway(
        listener("http", 80, allowedRoutes={"namespaces": {"from": "Selector", "selector": selector}})
    )
    labelled = [manifest("Namespace", name, labels={"team": "shop"}) for name in ("shop", "barred")]
    names = ("shop", "barred", "plain")
    result = provisioned(web, *labelled, *(route("r", None, rule("/"), namespace=name) for name in names))
    assert [result.status("HTTPRoute", "r", name).parents[0].conditions[0].holds for name in names] == [
        True,
        False,
        False,
    ]


def test_a_default_gateway_takes_the_routes_that_ask_for_one():
    asking = api_object("HTTPRoute", "r", useDefaultGateways="All")
    result = provisioned(gateway(HTTP, defaultScope="All"), gateway(HTTP, name="other"), asking)
    assert [each.parent.name for each in result.status("HTTPRoute", "r").parents] == ["web"]


def test_a_route_says_that_an_ingress_keeps_its_host():
    manifests = [
        *BASE,
        gateway(HTTP),
        route("r", "app.test", rule("/", "a")),
        ingress("old", "app.test", "a"),
    ]
    (parent,) = Translated(*manifests, classes={"": None}).status("HTTPRoute", "r").parents
    assert unusual(parent) == {"pygress.io/Served": (False, "HeldByIngress")}
    assert "Ingress default/old keeps app.test" in parent.conditions[-1].message


def test_another_controllers_objects_get_nothing():
    theirs = api_object("GatewayClass", "theirs", None, controllerName="example.com/other")
    broken = route("r", None, rule("//", "lost"))
    result = provisioned(theirs, gateway(HTTP, gatewayClassName="theirs"), broken)
    assert ([ref.name for ref in result.model.statuses.values], result.codes()) == (["pygress"], [])


def test_a_named_gateway_is_attached_and_the_others_are_provisioned():
    web, other = gateway(HTTP), gateway(HTTP, name="other")
    options = {"other_gateways": OtherGateways.PROVISIONED, "gateways": frozenset([read(web).ref])}
    result = Translated(*BASE, web, other, route("r", "app.test", rule("/", "a"), parent="other"), **options)
    assert [result.status("Gateway", name).gateway for name in ("web", "other")] == [
        "ingress",
        "default/other",
    ]
    assert [key.gateway for key in result.model.hosts.values if key.name == "app.test"] == ["default/other"]


def test_parameters_are_the_classs_and_then_the_gateways():
    def with_parameters(**data):
        reference = {"group": "", "kind": "ConfigMap", "name": "own"}
        common = reference | {"name": "common", "namespace": "system"}
        return provisioned(
            api_object("GatewayClass", "pygress", None, controllerName=CONTROLLER_NAME, parametersRef=common),
            manifest("ConfigMap", "common", "system", data={"replicas": "3", "cpu-limit": "2"}),
            manifest("ConfigMap", "own", data=data),
            gateway(HTTP, infrastructure={"parametersRef": reference}),
        )

    good = with_parameters(replicas="1").model.infrastructure.values["default/web"]
    assert (good.accepted, good.parameters) == (True, ProxyParameters(1, limits={"cpu": "2"}))
    for bad in (with_parameters(image="mine"), with_parameters(replicas="-1")):
        assert unusual(bad.status("Gateway", "web"))[ACCEPTED] == (False, "InvalidParameters")
        assert not bad.model.infrastructure.values["default/web"].accepted


def test_the_oldest_backend_tls_policy_wins_and_one_for_a_port_is_no_rival():
    policies = {
        "young": tls_policy("young", "a", "young.test", "ca", created=2),
        "z-old": tls_policy("z-old", "a", "old.test", "ca", created=1),
        "port": tls_policy("port", "a", "port.test", "ca", "lost", created=3, section="http"),
    }
    authority = manifest("ConfigMap", "ca", data={"ca.crt": PARTY.pem})
    result = provisioned(gateway(HTTP), route("r", "app.test", rule("/", "a")), authority, *policies.values())
    assert [unusual(result.status("BackendTLSPolicy", name).parents[0]) for name in policies] == [
        {ACCEPTED: (False, "Conflicted")},
        {},
        {RESOLVED: (False, "InvalidCACertificateRef")},
    ]
    assert [
        backend.tls.sni for host in result.model.hosts.values.values() for backend in host.backends()
    ] == ["port.test"]
