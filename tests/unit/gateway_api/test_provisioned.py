"""What the proxies of a provisioned Gateway are sent besides its routes."""

from pygress.diagnostics import Ref
from pygress.engine.memo import singleton
from pygress.frontends.resolve.options import OtherGateways
from pygress.model.plugins import Module, Plugin, Rule, Scope
from pygress.model.text import Sensitive
from pygress.objects.gateway_api import CONTROLLER_NAME
from pygress.outputs.envoy.profile import Profile
from pygress.outputs.envoy.stages.output import EnvoyOutput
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
