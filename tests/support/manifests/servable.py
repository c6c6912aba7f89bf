"""Seeded manifests that name only local backends, and so are safe to serve, and requests for them.

There are few hosts and paths, so that objects meet as neighbours, rivals and canaries.
"""

import random

from tests.support.cases.loading import Exchange
from tests.support.manifests import gateway_api
from tests.support.manifests.builders import ingress, manifest, secret, service
from tests.support.manifests.generated import certificate

NAMESPACES = ("default", "guest")
HOSTS = ("a.test", "b.test", "c.test", "d.test", "*.w.test", "x.w.test")
ROUTE_HOSTS = ("r.test", "s.test", "*.r.test", "a.test")
RELAYED = "relay.test"
PATHS = ("/", "/app", "/app", "/app/v1", "/other")
SERVICES = ("a", "a", "b", "b", "empty", "absent", "portless")
CLIENTS = ("127.0.0.1", "127.0.0.2", "127.0.0.2", "127.0.0.3")
CANARY = {"canary": "true"}
GUARDS = (
    {"allowlist-source-range": "10.0.0.0/8,127.0.0.3"},
    {"denylist-source-range": "10.0.0.1,127.0.0.2"},
    {"auth-type": "basic", "auth-secret": "users"},
    {"auth-type": "basic", "auth-secret": "users", "satisfy": "any", "allowlist-source-range": "10.0.0.0/8"},
    {"pygress.io/policy": "keyed"},
    {"enable-cors": "true"},
    {"proxy-body-size": "10"},
)
BROKEN = (
    {"allowlist-source-range": "ten"},
    {"auth-type": "basic", "auth-secret": "absent"},
    {"pygress.io/policy": "absent"},
)
ROUTING = (
    *[CANARY | {"canary-weight": "50"}, CANARY | {"canary-by-cookie": "beta"}] * 2,
    CANARY | {"canary-by-header": "x_beta"},
    {"force-ssl-redirect": "true"},
    {"permanent-redirect": "https://elsewhere.test$request_uri"},
    {"rewrite-target": "/inner"},
    {"use-regex": "true"},
    {"upstream-vhost": "inner.test"},
    {"default-backend": "b"},
    {"server-alias": "alias.test"},
    {"auth-tls-secret": "authority"},
    {"auth-tls-secret": "absent"},
    {"server-snippet": "location /app/v1 { return 302 /to/$cookie_beta; }"},
)
SETTINGS = (
    {},
    {"use-forwarded-headers": "true", "proxy-real-ip-cidr": "127.0.0.2,192.168.0.0/16"},
    {"enable-real-ip": "true", "proxy-real-ip-cidr": "127.0.0.2", "forwarded-for-header": "X-Client"},
    {"use-forwarded-headers": "true", "enable-underscores-in-headers": "true", "block-cidrs": "10.0.0.2"},
    {"block-user-agents": "robot", "whitelist-source-range": "127.0.0.0/30"},
    {"whitelist-source-range": "ten"},
)
CHAINS = (
    "10.0.0.1",
    "10.0.0.2, 192.168.0.1",
    "10.0.0.3:81",
    "192.168.0.2",
    "10.0.0.3, junk",
    "::ffff:10.0.0.1",
)
HEADERS = (
    *({name: chain} for chain in CHAINS for name in ("x-forwarded-for", "x-client")),
    {"x-forwarded-for": "10.0.0.1", "X-Forwarded-For": "192.168.0.1"},
    *[{"x-forwarded-proto": "https"}, {"x-forwarded-proto": "http"}] * 2,
    *[{"cookie": "beta=always", "Cookie": "other=1"}, {"cookie": "other=1", "Cookie": "beta=always"}] * 2,
    {"x_beta": "always"},
    {"x-key": "open-sesame"},
    {"user-agent": "robot"},
    {"origin": "https://b.test", "access-control-request-method": "PUT"},
    *({"connection": "Upgrade", "upgrade": name} for name in ("irc", "h2c", "TLS/1.2")),
    {"upgrade": "irc"},
)
SCOPES = (
    {"ingress": ["default/web1", "default/web2", "default/route1"]},
    {"domain": ["b.test", "y.w.test"]},
    {"domain": ["*.w.test", "s.*"]},
    {"service": ["b.default.svc.cluster.local"]},
)


class Servable(random.Random):
    """`ports` are those of the backends `a`, `b` and `inner`, which speaks TLS."""

    def __init__(self, seed, ports):
        super().__init__(seed)
        self._seed, self._ports = seed, ports

    def objects(self):
        made = [manifest("ConfigMap", "settings", data=SETTINGS[self._seed % len(SETTINGS)])]
        made += (obj for namespace in NAMESPACES for obj in self._surroundings(namespace))
        made += [*map(self._ingress, range(18)), *map(self._route, range(6)), self._relay()]
        listeners = (
            gateway_api.listener("http", 80),
            gateway_api.listener("https", 443, "HTTPS", None, "authority"),
        )
        return [*made, gateway_api.gateway(*listeners), *([self._plugin()] if self._seed % 2 else [])]

    def exchange(self):
        host = self.choice(
            (*HOSTS, *HOSTS, *ROUTE_HOSTS, RELAYED, "alias.test", "unknown.test", "z.y.w.test")
        )
        target = self.choice((*PATHS, "/APP/x", "/app/v1/x?q=1", "//app/../other", "/application", "/%zz"))
        method = self.choice(("GET",) * 6 + ("OPTIONS", "POST", "TRACE"))
        scheme = "https" if host == RELAYED else self.choice(("http", "http", "https"))
        headers = {name: text for each in self.sample(HEADERS, 3) for name, text in each.items()}
        if method == "POST":  # Envoy takes the body of an upgrade for a stream, whose end it awaits
            headers.pop("upgrade", None)
        if host == RELAYED:  # the backend itself would get these, and is no subject here
            target, method, headers = "/", "GET", {"x-forwarded-for": "10.0.0.1"}
        return Exchange(
            *(method, scheme, host.replace("*", "y"), target, "", self.choice(CLIENTS), headers),
            user=self.choice(("", "", "ann:word", "ann:wrong")),
            body=self.choice((5, 50)) if method == "POST" else None,
            sni=self.choice((None,) * 5 + ("b.test",)),
        )

    def _surroundings(self, namespace):
        for name in ("a", "b", "inner"):
            yield from service(name, self._ports[name], namespace=namespace)
        yield from service("empty", namespace=namespace)
        yield manifest("Service", "portless", namespace, spec={"ports": [{"port": 81}]})
        pair = certificate("one")
        pem = {"ca.crt": pair.chain, "tls.crt": pair.chain, "tls.key": pair.key.reveal()}
        yield from (
            secret("authority", pem, namespace),
            secret("users", {"auth": "ann:{PLAIN}word"}, namespace),
        )
        yield secret("keys", {"ann": "open-sesame"}, namespace)
        spec = {"apiKey": {"secret": "keys", "header": "X-Key"}}
        yield manifest("RoutePolicy", "keyed", namespace, "pygress.io/v1alpha1", spec=spec)

    def _ingress(self, number):
        annotations = self._guard() | (self.choice(ROUTING) if self.random() < 0.6 else {})
        made = ingress(
            *(f"web{number}", self.choice(HOSTS), self.choice(SERVICES)),
            path=self.choice(PATHS),
            annotations=annotations,
            namespace=self.choices(NAMESPACES, (5, 1))[0],
        )
        made["metadata"]["creationTimestamp"] = f"2024-01-01T00:00:{number:02}Z"
        made["spec"]["ingressClassName"] = self.choice(("nginx", "nginx", "pygress", "higress"))
        return made

    def _route(self, number):
        rule = gateway_api.rule(self.choice(PATHS), *self.sample(SERVICES, self.randint(1, 2)))
        host = self.choice(ROUTE_HOSTS)
        return gateway_api.route(f"route{number}", host, rule, annotations=self._guard(), created=number)

    def _guard(self):
        return self.choice(self.choices(([{}], GUARDS, BROKEN), (4, 4, 1))[0])

    def _relay(self):
        annotations = {"ssl-passthrough": "true", "backend-protocol": "HTTPS"} | self.choice(GUARDS[:2])
        return ingress("relay", RELAYED, self.choice(("inner", "inner", "empty")), annotations=annotations)

    def _plugin(self):
        spec = {"url": "file:///absent.wasm", "matchRules": self.sample(SCOPES, 2)}
        spec |= self.choice(({}, {}, {"phase": "AUTHN"}, {"phase": "AUTHN"}, {"failStrategy": "FAIL_OPEN"}))
        return manifest("WasmPlugin", "broken", "default", "extensions.higress.io/v1alpha1", spec=spec)
