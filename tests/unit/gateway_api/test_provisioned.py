"""What the proxies of a provisioned Gateway are sent besides its routes."""

from pygress.diagnostics import Ref
from pygress.engine.memo import singleton
from pygress.frontends.resolve.options import OtherGateways
from pygress.model.guards import Authentication
from pygress.model.plugins import Module, Plugin, Rule, Scope
from pygress.model.screening import Screening
from pygress.model.text import Sensitive
from pygress.objects.gateway_api import CONTROLLER_NAME
from pygress.outputs.envoy.profile import Profile
from pygress.outputs.envoy.stages.output import EnvoyOutput
from tests.support.manifests.builders import service
from tests.support.manifests.built_ins import built_in
from tests.support.manifests.gateway_api import api_object, gateway, listener, route, rule
from tests.support.manifests.translated import Translated


def test_they_get_only_the_rules_of_plugins_that_name_their_routes():
    result = Translated(
        api_object("GatewayClass", "pygress", None, controllerName=CONTROLLER_NAME),
        *(gateway(listener("http", 80), name=name) for name in ("web", "plain")),
        route("shop", None, rule("/")),
        other_gateways=OtherGateways.PROVISIONED,
    )
    scopes = {
        b"key-of-shop": Scope(("default/shop", "bank/vault")),
        b"key-of-bank": Scope(("bank/vault",)),
        b"key-of-all": Scope(),
    }
    rules = tuple(Rule(scope, Sensitive(key)) for key, scope in scopes.items())
    plugin = Plugin(Ref("WasmPlugin", "system", "keys"), rules, module=Module("0" * 64, Sensitive(b"code")))
    result.model.plugins.include(singleton(), lambda *_: [(plugin.ref, plugin)])

    def sent_to(gateway_id):
        result.attach(output := EnvoyOutput(result.model, Profile(), gateway_id))
        result.settle()
        sent = b"".join(resource.body for resource in output.resources())
        return [text for text in (*scopes, b"bank/vault") if text in sent]

    assert len(sent_to("ingress")) == 4
    assert (sent_to("default/web"), sent_to("default/plain")) == ([b"key-of-shop"], [])


def test_they_get_only_the_consumers_that_a_built_in_allows_on_their_routes():
    consumers = [{"name": name, "credential": name} for name in ("shop", "bank")]
    rules = [{"ingress": ["shop"], "config": {"allow": ["shop"]}}]
    result = Translated(
        api_object("GatewayClass", "pygress", None, controllerName=CONTROLLER_NAME),
        gateway(listener("http", 80), name="web"),
        *service("shop", 8000),
        route("shop", None, rule("/", "shop")),
        built_in(
            "key-auth", {"defaultConfig": {"keys": ["key"], "consumers": consumers}, "matchRules": rules}
        ),
        built_in("ip-restriction", {"defaultConfig": {"deny": ["10.0.0.1"]}}),
        other_gateways=OtherGateways.PROVISIONED,
    )
    hosts = (host for key, host in result.model.hosts.values.items() if key.gateway == "default/web")
    (served,) = (each for host in hosts for each in host.routes if each.origin.ref)
    assert [each.name for each in served.policy(Authentication).always[0].consumers] == ["shop"]
    assert served.policy(Screening) is None
