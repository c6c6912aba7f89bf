"""Which certificate `higress-https` gives a host. The expectations follow Higress's ConvertGateway."""

import pytest
import yaml

from pygress.app.translation import Translation
from pygress.frontends.resolve.options import Options
from pygress.model.gateway import ingress_host
from pygress.objects.mentions import mentioned
from tests.support.authority import Party
from tests.support.manifests.builders import ingress, manifest, secret, service
from tests.support.manifests.generated import by_ref, read

LISTED = [
    {"domains": ["Exact.shop.test"], "tlsSecret": "certificates/exact"},
    {"domains": ["*.shop.test"], "tlsSecret": "wild"},
]
HELD = (("system", "wild"), ("certificates", "exact"), ("default", "own"))


def settled(host, tls, home="system", **settings):
    web = ingress("web", host, "web")
    web["spec"] |= {"ingressClassName": "higress", "tls": tls}
    text = yaml.dump({"credentialConfig": LISTED, **settings})
    objects = [web, *service("web", 80), manifest("ConfigMap", "higress-https", home, data={"cert": text})]
    objects += (secret(name, Party(host).pair, namespace) for namespace, name in HELD)
    engine = Translation(Options(classes={"higress": None}, controller_namespace="system"))
    engine.apply(by_ref(map(read, objects)))
    engine.settle()
    server = engine.model.server_of(ingress_host(host))
    return server and server.tls.certificate.secret.qualified_name, engine.diagnostics()


@pytest.mark.parametrize(
    ("host", "entry", "fallback", "expected"),
    [
        ("a.shop.test", {}, False, "system/wild"),
        ("a.b.shop.test", {}, False, "system/wild"),
        ("exact.shop.test", {}, False, "certificates/exact"),
        ("shop.test", {}, False, None),
        ("a.shop.test", None, False, None),
        ("a.shop.test", {"secretName": "own"}, True, "default/own"),
        ("a.shop.test", {"secretName": "absent"}, False, None),
        ("a.shop.test", {"secretName": "absent"}, True, "system/wild"),
    ],
)
def test_the_certificate_of_a_host(host, entry, fallback, expected):
    tls = [] if entry is None else [{"hosts": [host], **entry}]
    served, diagnostics = settled(host, tls, fallbackForInvalidSecret=fallback)
    assert served == expected
    assert not (expected and diagnostics)


def test_a_tenants_configmap_counts_for_nothing():
    assert settled("a.shop.test", [{"hosts": ["a.shop.test"]}], home="default")[0] is None


def test_a_bad_entry_is_named_and_the_others_stand():
    listed = [{"domains": ["*.x.test"], "tlsSecret": "x", "tlsIssuer": "letsencrypt"}, *LISTED]
    served, (problem,) = settled("a.shop.test", [{"hosts": ["a.shop.test"]}], credentialConfig=listed)
    assert served == "system/wild" and "credentialConfig.0.domains" in problem.message


def test_its_secrets_are_fetched_from_a_cluster():
    config_map = manifest(
        "ConfigMap", "higress-https", "system", data={"cert": yaml.dump({"credentialConfig": LISTED})}
    )
    assert {ref.qualified_name for ref in mentioned(read(config_map))} == {
        "system/wild",
        "certificates/exact",
    }
