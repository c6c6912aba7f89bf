"""Seeded manifests with awkward values, driven by the declarations of annotations and settings.

Nothing here may be served: the values name hosts at random. Translate it, or have Envoy validate it.
"""

import functools
import random
from datetime import UTC, datetime
from unittest import mock

from pygress.app.translation import Translation
from pygress.diagnostics import Ref
from pygress.engine.memo import Stage
from pygress.frontends.annotations.catalog import DECLARED, FAMILIES
from pygress.frontends.annotations.configmap.catalog import INHERITED, OWN
from pygress.frontends.resolve.certificates import self_signed
from pygress.frontends.resolve.options import FILE_CLASSES, Options
from pygress.objects.higress import DiscoveredService, Instance, discovered_ref
from pygress.objects.reading import identify, read_object
from pygress.outputs.envoy.profile import Profile
from pygress.outputs.envoy.stages.output import EnvoyOutput
from tests.support.manifests.builders import manifest

HOSTS = ("a.test", "b.test", "www.a.test", "x.a.test", "*.a.test", "*.test", "")
SERVICES = ("a", "b", "c")
SECRETS = ("one", "two")
REGISTERED = ("shop.static", "cart.dns")
PATHS = ("/", "/", "/app", "/app", "/app/", "/app/v1", "", "/.well-known/acme-challenge/t", "/app(/|$)(.*)")
PATHS += ("/api/(?!private).*", "/(a|b)/(?P<n>[^/]+)", "/a%2Fb", "/a.b", "/x{1,900}", "/.*\\.js$")

AWKWARD = (
    *("%", "%%", "%REQ(x)%", "%00", '"', "'", "\\", "\\1", "\\C", "\\Q", "\0", "\n", "\r\n", "\t", " "),
    *("é", "ß", "İ", "\u212a", "٣", "²", "\u2028", "\x85", "😀", "$", "$1", "$9", "${", "$host", "]]"),
    *("(", ")", "(?i)", "(?s)", "(?#", "[", "*", "+", "?", "#", "|", "^", "{999}", "\\pL{40}", "/", "//"),
    *("\\x{100}", "(?P<é>a)", "[é-ü]", "[[:alpha:]]", "\\b", "\\p{Greek}", "()" * 12),
    *("..", ".", ",", ";", ":", "=", "-", "_", "@", "0", "9" * 9, "9" * 30, "x" * 300, "y" * 5000),
)
PLAUSIBLE = (
    *("true", "false", "on", "off", "0", "1", "3", "9", "50", "100", "302", "308", "404,503", "0.5"),
    *("400", "65535", "1000000", "10000000", "2147483647", "8k", "1m", "5g", "4 8k", "9999 1g", "1 0"),
    *("/", "/new/$1", "/$2?x=$arg_y", "/app", "https://b.test/$1", "http://b.test:81$request_uri"),
    *("http://a.default.svc.cluster.local/check", "https://$host/auth", "http://[::1]:81", "a:80"),
    *("$request_uri", "$http_x_id$cookie_c", "$remote_addr", "$uri", "$scheme://$host", "x-one,x-two"),
    *("10.0.0.0/8", "::1,127.0.0.2", "0.0.0.0/0", "::ffff:1.2.3.4/100", "https://*.b.test", "*"),
    *("GET", "GET POST", "X-One 1\nX-Two $host", "x-one", "cookie", "connection", "^v[0-9]+$", "~*bot,x"),
    *("a.test b.test", "/old /new", "~^(.*)$ $1", "200 202 10m", "error timeout http_502 non_idempotent"),
    *("ECDHE-RSA-AES128-GCM-SHA256:!AES128-SHA", "TLSv1 TLSv1.3", "text/plain", "default/one", "other/one"),
    *("60% shop.static\n40% cart.dns:80", "shop.static", "headers", *HOSTS[:-1], *SERVICES, *SECRETS),
    *('more_set_headers "X-One: $host";', "add_header X-One 1 always;", "proxy_set_header X-One $uri;"),
    *("location /in { deny all; }", "rewrite ^/a/(.*) /b/$1 break;", "return 200 'ok';", "expires 1h;"),
    'if ($http_x_one ~ "^a(.*)") { return 301 https://b.test/$1; }',
)
# What a family needs before its other annotations do anything.
_SWITCHES = {"canary": "true", "enable-cors": "true", "affinity": "cookie", "auth-type": "basic"}
_SWITCHES |= {"auth-secret": "one", "auth-tls-secret": "one", "auth-url": "http://b.test/check"}
_SWITCHES |= {"backend-protocol": "HTTPS", "proxy-ssl-secret": "one", "mirror-target": "http://b.test"}
# Annotations whose outcome hangs on other objects.
_ENTANGLED = (
    {},
    {"canary": "true", "canary-weight": "30"},
    {"canary": "true", "canary-by-header": "x-one"},
    {"server-alias": "b.test,x.a.test"},
    {"from-to-www-redirect": "true"},
    {"default-backend": "b", "custom-http-errors": "404"},
    {"destination": "60% shop.static:80\n40% cart.dns:80"},
    {"auth-type": "basic", "auth-secret": "one"},
    {"auth-url": "http://a.default.svc.cluster.local/check"},
)


@functools.cache
def certificate(name):
    return self_signed(datetime(2025, 1, 1, tzinfo=UTC), name.encode())


def options():
    return Options(
        classes=dict.fromkeys(FILE_CLASSES),
        controller_class="example.test/ours",
        fallback_certificate=certificate("fallback"),
        default_certificate=Ref("Secret", "default", "two"),
        default_backend=Ref("Service", "default", "c"),
        config_map=Ref("ConfigMap", "default", "settings"),
        tcp_services=Ref("ConfigMap", "default", "ports"),
        udp_services=Ref("ConfigMap", "default", "ports"),
        ssl_passthrough=True,
    )


def read(document):
    return read_object(identify(document), document)


def by_ref(objects):
    return {obj.ref: obj for obj in objects}


def build(objects, profile=None):
    """A settled engine and its output, from nothing."""
    engine = Translation(options())
    output = EnvoyOutput(engine.model, profile or Profile(scoped=True))
    engine.attach(output)
    engine.apply(by_ref(objects))
    engine.settle()
    return engine, output


def cost(engine, output, changes):
    """The keys recomputed and the resources sent. The change is undone afterwards."""
    before = {ref: engine.inputs.objects.values.get(ref) for ref in changes}
    output.take()
    engine.apply(changes)
    with mock.patch.object(Stage, "put", autospec=True, side_effect=Stage.put) as put:
        engine.settle()
    counted = put.call_count, sum(map(len, output.take()))
    engine.apply(before)
    engine.settle()
    return counted


def accepts(kind, text):
    try:
        kind.parse(text.strip())
    except ValueError:
        return False
    return True


@functools.cache
def samples_of(kind):
    """The description of a choice lists its words."""
    return [text for text in (*PLAUSIBLE, *kind.description.split(", ")) if accepts(kind, text)]


class Generator(random.Random):
    """`spite` is the share of values that get awkward text."""

    def __init__(self, seed, spite=0.3):
        super().__init__(seed)
        self.spite = spite

    def some(self, items, most):
        return self.sample(items, self.randint(0, min(most, len(items))))

    def spoiled(self, text):
        for _ in range(self.randint(1, 2)):
            at = self.choice((0, len(text), self.randint(0, len(text))))
            text = text[:at] + self.choice(AWKWARD) + text[at:]
        return text

    def perhaps_spoiled(self, text):
        return self.spoiled(text) if self.random() < self.spite else text

    def value(self, option):
        """Mostly one that is accepted, since only those reach Envoy."""
        text = self.choice(samples_of(option.kind) or PLAUSIBLE)
        for _ in range(8 if self.random() < self.spite else 0):
            if accepts(option.kind, spoiled := self.spoiled(text)) or self.random() < 0.02:
                return spoiled
        return text

    def annotations(self):
        written = {}
        for family in self.some(FAMILIES, 3):
            for option in family.options:
                name = option.name + (self.perhaps_spoiled("path") if option.name.endswith("-") else "")
                if self.random() < min(0.7, 3 / len(family.options)):
                    written[name] = self.value(option)
                elif name in _SWITCHES:
                    written[name] = _SWITCHES[name]
        prefix = self.choice(("nginx.ingress.kubernetes.io", "higress.io"))
        return {f"{prefix}/{name}": text for name, text in written.items()}

    def backend(self):
        port = self.choice(({"number": 80}, {"number": 80}, {"name": "http"}, {"number": 81}))
        return {"service": {"name": self.choice(SERVICES), "port": port}}

    def path(self):
        path_type = self.choice(("Prefix", "Prefix", "Exact", "ImplementationSpecific"))
        path = self.perhaps_spoiled(self.choice(PATHS))
        return {"path": path, "pathType": path_type, "backend": self.backend()}

    def ingress(self, name, hosts=HOSTS):
        return read(self.ingress_document(name, hosts))

    def ingress_document(self, name, hosts):
        named = self.sample(hosts, min(len(hosts), self.choice((0, 1, 1, 1, 1, 1, 2, 2))))
        rules = [{"host": host, "http": {"paths": [self.path(), self.path()]}} for host in named]
        spec = {"ingressClassName": self.choice(("nginx", "pygress") * 3 + ("", "extra")), "rules": rules}
        if self.random() < 0.3:
            spec["tls"] = [{"hosts": named, "secretName": self.choice(SECRETS)}]
        if self.random() < 0.2 or not rules:
            spec["defaultBackend"] = self.backend()
        created = self.choice((None, "2024-01-01T00:00:00Z", "2024-01-02T00:00:00Z"))
        metadata = {"annotations": self.annotations(), "creationTimestamp": created}
        return manifest("Ingress", name, metadata=metadata, spec=spec)

    def entangled_ingress(self, name):
        """Few hosts and one path, so that these meet as rivals, canaries and aliases."""
        path = {"path": "/app", "pathType": "Prefix", "backend": self.backend()}
        annotations = {f"higress.io/{key}": text for key, text in self.choice(_ENTANGLED).items()}
        if "higress.io/destination" in annotations:
            path["backend"] = {"resource": {"kind": "McpBridge", "name": "default"}}
        rules = [{"host": self.choice(("a.test", "*.test", "c.test")), "http": {"paths": [path]}}]
        spec = {"ingressClassName": self.choice(("nginx", "pygress", "")), "rules": rules}
        return read(manifest("Ingress", name, metadata={"annotations": annotations}, spec=spec))

    def service(self, name):
        spec = {"ports": [{"name": "http", "port": self.choice((80, 80, 80, 81))}], "clusterIP": "127.0.0.9"}
        if self.random() < 0.2:
            spec |= {"type": "ExternalName", "externalName": self.perhaps_spoiled("b.test")}
        return read(manifest("Service", name, spec=spec))

    def endpoint_slice(self, name):
        endpoints = [
            {"addresses": [self.perhaps_spoiled(address)], "conditions": {"ready": self.random() < 0.8}}
            for address in self.some(("127.0.0.1", "127.0.0.2", "::1", "b.test"), 3)
        ]
        metadata = {"labels": {"kubernetes.io/service-name": self.choice(SERVICES)}}
        ports = [{"name": "http", "port": self.choice((8000, 8001))}]
        return read(manifest("EndpointSlice", name, metadata=metadata, endpoints=endpoints, ports=ports))

    def secret(self, name):
        pair = certificate(self.choice(SECRETS))
        data = {"tls.crt": pair.chain.decode(), "tls.key": pair.key.reveal().decode()}
        data |= {"ca.crt": pair.chain.decode(), "auth": self.perhaps_spoiled("ann:{PLAIN}word")}
        if self.random() < 0.2:
            del data[self.choice(sorted(data))]
        return read(manifest("Secret", name, stringData=data))

    def settings(self, name="settings", most=4):
        declared = OWN | {key: DECLARED[annotation][1] for key, annotation in INHERITED.items()}
        data = {key: self.value(declared[key]) for key in self.some(sorted(declared), most)}
        return read(manifest("ConfigMap", name, data=data))

    def header_map(self, name):
        data = {self.perhaps_spoiled("x-one"): self.perhaps_spoiled(self.choice(PLAUSIBLE))}
        return read(manifest("ConfigMap", name, data=data))

    def ports(self, name):
        targets = ("default/a:80", "default/b:http:PROXY", "default/c:81:PROXY:PROXY")
        keys = self.some(("5000", "05000", "5001", "8080", "0"), 3)
        data = {self.perhaps_spoiled(key): self.perhaps_spoiled(self.choice(targets)) for key in keys}
        return read(manifest("ConfigMap", name, data=data))

    def ingress_class(self, name):
        marker = {"ingressclass.kubernetes.io/is-default-class": self.choice(("true", "false"))}
        spec = {"controller": self.choice(("example.test/ours", "example.test/theirs"))}
        return read(manifest("IngressClass", name, metadata={"annotations": marker}, spec=spec))

    def registered(self, host):
        addresses = self.some(("127.0.0.1", "127.0.0.2", "b.test"), 2)
        instances = tuple(Instance(address, 80, self.randint(1, 3)) for address in sorted(addresses))
        protocol = self.choice(("http", "https", "grpc"))
        return DiscoveredService(discovered_ref(host), instances, self.choice((None, 80)), protocol)

    def surroundings(self):
        """What makes each object but the Ingresses and the settings."""
        names = {
            self.service: SERVICES,
            self.endpoint_slice: ("s1", "s2", "s3", "s4"),
            self.secret: SECRETS,
            self.header_map: ("headers", *SECRETS),
            self.ports: ("ports",),
            self.ingress_class: ("extra", "pygress"),
            self.registered: REGISTERED,
        }
        return [functools.partial(make, name) for make, listed in names.items() for name in listed]

    def edits(self, rounds):
        """A whole small cluster, and then a few changes at a time."""
        ingresses = [functools.partial(self.ingress, f"web{index}") for index in range(4)]
        ingresses += [functools.partial(self.entangled_ingress, f"app{index}") for index in range(5)]
        makers = [*self.surroundings(), *ingresses, self.settings, self.settings]
        yield by_ref(make() for make in makers)
        for _ in range(rounds):
            made = [make() for make in self.sample(makers, self.randint(1, 4))]
            yield {obj.ref: obj if self.random() < 0.75 else None for obj in made}
