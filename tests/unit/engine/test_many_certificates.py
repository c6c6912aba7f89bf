"""Which certificates get a filter chain of their own."""

from envoy.config.listener.v3.listener_pb2 import Listener
from envoy.extensions.transport_sockets.tls.v3.secret_pb2 import Secret

from pygress import xds
from pygress.outputs.envoy.profile import RESUMABLE_CERTIFICATES, Profile, Transport
from pygress.outputs.envoy.stages.on_demand import CHAINS_WITH_PLUGINS, MANY_HOSTS
from tests.support.authority import Party
from tests.support.manifests.builders import ingress, manifest, secret
from tests.support.manifests.gateway_api import EVERYWHERE, gateway, listener, listener_set
from tests.support.manifests.generated import build, read

PARTY = Party("*.shop.test")
ALL_ON_DEMAND = Profile(Transport.DELTA_ADS, scoped=True, resumable_certificates=0)
USUAL = Profile(Transport.DELTA_ADS, scoped=True)


def rendered(documents, profile=USUAL):
    """The number of certificates with a chain, and the secrets that keepers hold."""
    _, output = build(map(read, documents), profile)
    resources = {each.key: each for each in output.resources()}
    listeners = (Listener.FromString(each.body) for key, each in resources.items() if key[0] == xds.LISTENER)
    chains = {chain.name for each in listeners for chain in each.filter_chains}
    keepers = (each for (_, name), each in resources.items() if name.startswith("pygress.keeper/"))
    kept = {key[1]: Secret.FromString(resources[key].body) for each in keepers for key in each.references}
    return sum(name.startswith("certificate/") for name in chains), kept


def hosts(count, shared=None):
    for name in (f"h{number}" for number in range(count)):
        yield ingress(name, f"{name}.shop.test", "web", secret=shared or name)
        yield secret(shared or name, PARTY.pair)


def test_chains_stop_growing_with_the_certificates():
    assert rendered(hosts(RESUMABLE_CERTIFICATES)) == (RESUMABLE_CERTIFICATES, {})
    (chains, kept), (more_chains, more_kept) = rendered(hosts(100)), rendered(hosts(200))
    assert chains == more_chains < 60
    assert (len(kept), len(more_kept)) == (100 - RESUMABLE_CERTIFICATES, 200 - RESUMABLE_CERTIFICATES)


def test_with_a_plugin_few_chains_hold_a_copy_of_it():
    plugin = manifest(
        "WasmPlugin", "own", "default", "extensions.higress.io/v1alpha1", spec={"url": "file:///own.wasm"}
    )
    chains, kept = rendered([*hosts(30), plugin])
    assert (chains, len(kept)) == (CHAINS_WITH_PLUGINS, 30 - CHAINS_WITH_PLUGINS)


def test_a_certificate_of_many_hosts_is_held_once():
    assert rendered(hosts(MANY_HOSTS, "shared"), ALL_ON_DEMAND) == (1, {})


def test_without_delta_every_certificate_has_a_chain():
    assert rendered(hosts(3), Profile(Transport.ADS, resumable_certificates=0)) == (3, {})


def test_listener_sets_are_served_on_demand_unless_two_ports_differ_over_a_name():
    parties = {name: Party("any.test") for name in ("one", "two", "three")}
    documents = [
        gateway(listener("http", 80), allowedListeners=EVERYWHERE),
        listener_set("alone", listener("https", 443, "HTTPS", "alone.test", "one")),
        listener_set(
            "twice",
            listener("a", 443, "HTTPS", "twice.test", "two"),
            listener("b", 9443, "HTTPS", "twice.test", "three"),
        ),
        *(secret(name, party.pair) for name, party in parties.items()),
    ]
    chains, kept = rendered(documents, ALL_ON_DEMAND)
    assert (chains, list(kept)) == (2, ["alone.test"])
    assert kept["alone.test"].tls_certificate.certificate_chain.inline_bytes.decode() == parties["one"].pem
