"""After any edits to Gateways, routes and Ingresses, all is as a cold build would have it."""

import os
import random

import pytest

from pygress.app.translation import Translation
from pygress.diagnostics import Code, Ref
from pygress.frontends.resolve.options import Options, OtherGateways
from pygress.objects.gateway_api import CONTROLLER_NAME, ROUTE_KINDS
from pygress.outputs.envoy.profile import Profile, Transport
from pygress.outputs.envoy.stages.output import EnvoyOutput
from tests.support.authority import Party
from tests.support.manifests import gateway_api as api
from tests.support.manifests.builders import ingress, manifest, secret, service
from tests.support.manifests.generated import by_ref, certificate, read

SEEDS = range(int(os.environ.get("PYGRESS_TEST_SEEDS", 12)))
PARTIES = [Party("one.test"), Party("two.test")]
HOSTS = [None, None, "*.test", "*.a.test", "a.test", "b.a.test"]
PLACES = [
    (80, "HTTP"),
    (443, "HTTPS"),
    (443, "TLS"),
    (90, "HTTP"),
    (91, "HTTPS"),
    (91, "TLS"),
    (90, "TCP"),
    (90, "UDP"),
]
OPTIONS = Options(
    classes={"": None},
    fallback_certificate=certificate("fallback"),
    gateways=frozenset(Ref("Gateway", "default", name) for name in ("web", "second")),
    other_gateways=OtherGateways.PROVISIONED,
)
CLASS = api.api_object("GatewayClass", "pygress", None, controllerName=CONTROLLER_NAME)
FILTERS = [
    api.route_filter("RequestRedirect", hostname="b.test"),
    api.route_filter("RequestMirror", backendRef={"name": "b", "port": 80}),
    api.route_filter("ExternalAuth", protocol="HTTP", http={}, backendRef={"name": "b", "port": 80}),
    {"type": "New"},
]


class Edits(random.Random):
    def listeners(self):
        for number, (port, protocol) in enumerate(self.sample(PLACES, self.randint(1, 4))):
            hostname = None if protocol in ("TCP", "UDP") else self.choice(HOSTS)
            ends_tls = protocol == "HTTPS" or (protocol == "TLS" and self.random() < 0.5)
            secrets = self.sample(["one", "two"], self.randint(1, 2)) if ends_tls else ()
            yield api.listener(f"l{number}", port, protocol, hostname, *secrets)

    def gateway(self):
        checked = {"frontend": {"default": {"validation": {"caCertificateRefs": api.config_maps("ca")}}}}
        return api.gateway(
            *self.listeners(),
            name=self.choice(["web", "second", "own"]),
            allowedListeners=self.choice([api.EVERYWHERE, api.EVERYWHERE, {}]),
            tls=self.choice([{}, {}, checked, {"backend": {"clientCertificateRef": {"name": "one"}}}]),
            created=self.randrange(3),
        )

    def route(self):
        kind = self.choice([*ROUTE_KINDS, *["HTTPRoute"] * 4])
        hostname = (
            None if kind in ("TCPRoute", "UDPRoute") else self.choice(HOSTS[2 * (kind == "TLSRoute") :])
        )
        own = api.rule(None, *self.sample(["a", "b", "lost"], self.randint(1, 2)))
        if kind == "HTTPRoute":
            filters = self.sample(FILTERS, self.choice([0, 0, 1]))
            own = api.rule(self.choice(["/", "/x"]), *self.sample("ab", self.randint(0, 2)), filters=filters)
        parent = self.choice(["web", "web", "second", "own", {"kind": "ListenerSet", "name": "set0"}])
        return api.route(
            f"r{self.randrange(3)}", hostname, own, kind=kind, parent=parent, created=self.randrange(3)
        )

    def manifests(self):
        party, name = self.choice(PARTIES), self.choice(["one", "two"])
        others = [
            [api.listener_set(f"set{self.randrange(2)}", *self.listeners(), created=self.randrange(3))],
            [ingress(name, self.choice(HOSTS) or "", "a", secret=self.choice([None, name]))],
            [secret(name, party.pair)],
            [manifest("ConfigMap", "ca", data={"ca.crt": party.pem})],
            [api.tls_policy(name, self.choice("ab"), "a.test", "ca", created=self.randrange(3))],
            service(self.choice("ab"), 8000),
            [CLASS],
        ]
        return self.choice(
            [[self.gateway()], [self.route()], [self.route()], self.choice(others), self.choice(others)]
        )


def built(objects):
    engine = Translation(OPTIONS)
    profile = Profile(Transport.DELTA_ADS)
    outputs = [EnvoyOutput(engine.model, profile, gateway) for gateway in ("ingress", "default/own")]
    engine.attach(*outputs)
    engine.apply(objects)
    engine.settle()
    return engine, outputs


def state(engine, outputs):
    model = engine.model
    tables = (
        model.statuses,
        model.hosts,
        model.servers,
        model.listeners,
        model.settings,
        model.infrastructure,
    )
    return [table.values for table in tables], engine.diagnostics(), [each.resources() for each in outputs]


@pytest.mark.parametrize("seed", SEEDS)
def test_warm_equals_cold_and_nothing_is_left_behind(seed):
    edits, objects = Edits(seed), by_ref([read(CLASS)])
    engine, outputs = built(objects)
    for number in range(12):
        changes = dict.fromkeys(edits.sample(sorted(objects), min(len(objects) - 1, edits.randrange(3))))
        changes |= by_ref(read(each) for _ in range(3 if number else 25) for each in edits.manifests())
        objects = {ref: obj for ref, obj in (objects | changes).items() if obj}
        engine.apply(changes)
        engine.settle()
        assert state(engine, outputs) == state(*built(dict(reversed(objects.items()))))
        assert [str(each) for each in engine.diagnostics() if each.code is Code.INTERNAL_ERROR] == []
        for resources in (output.resources() for output in outputs):
            assert {key for each in resources for key in each.references} <= {each.key for each in resources}
    engine.apply(dict.fromkeys(objects))
    engine.settle()
    assert state(engine, outputs) == state(*built({}))
