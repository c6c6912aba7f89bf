"""What is written twice, in Python and for Envoy, agrees: a host's route table, and the cleaned path."""

import random
import string

from pygress.model.paths import cleaned
from pygress.outputs.envoy import scopes
from tests.support.manifests.builders import ingress, manifest, service
from tests.support.traffic.echo import Echo

PIECES = ("/", "/", "/", "a", "B", ".", "..", "%2e", "%2E%2e", "%2f", "%25", "%2541", "%41", "%20", "%3f")
PIECES += ("%23", "%C3%A9", "%ff", "%0a", "%7f", "%5c", ";", "+", "~", ":", "%00", "%", "%g1", "...")


def cases(count):
    generator = random.Random(0)
    for number in range(count):
        label = "".join(generator.choices(string.ascii_lowercase + string.digits + "-_", k=number % 40))
        path = "/" + "".join(generator.choices(PIECES, k=generator.randint(0, 8)))
        host = f"h{label}{number}.test"
        spelt = "".join(generator.choice((letter, letter.upper())) for letter in host)
        yield host, spelt + generator.choice(("", ".", ":80", ".:65535")), path


def exactly(host, path):
    made = ingress(host.replace("_", "-"), host, "a", path=path)
    made["spec"]["ingressClassName"] = "pygress"
    made["spec"]["rules"][0]["http"]["paths"][0]["pathType"] = "Exact"
    return made


def test_each_host_is_found_with_exactly_its_cleaned_path(gateway):
    generated = list(cases(500))
    assert len({scopes.scope_of(host) for host, _, _ in generated}) == scopes.COUNT
    with Echo("a") as backend:
        rules = (exactly(host, cleaned(path) or "/") for host, _, path in generated)
        gateway.apply(*rules, *service("a", backend.port), manifest("ConfigMap", "settings"))
        for _, spelt, path in generated:
            reply = gateway.request(spelt, f"{path}?q=%2F/../")
            expected = (200, f"{path}?q=%2F/../") if cleaned(path) else (400, None)
            assert (reply.status, reply.echo.get("path")) == expected, (spelt, path, cleaned(path))
