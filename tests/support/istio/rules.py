"""istiod's reasons to drop an object. It says nothing to its source when it does."""

import ipaddress
import re
from decimal import Decimal
from http import HTTPStatus

import re2

_LABEL = r"[a-zA-Z0-9](?:[-a-zA-Z0-9]{0,61}[a-zA-Z0-9])?"
_TOKEN = r"[!#$%&'*+\-.^_`|~0-9A-Za-z]+"
_RETRY_CASES = {"5xx", "gateway-error", "reset", "connect-failure", "refused-stream", "reset-before-request"}
_RETRY_CASES |= {"retriable-status-codes"}
_PATCH_MATCHES = {
    "HTTP_FILTER": "listener",
    "FILTER_CHAIN": "listener",
    "EXTENSION_CONFIG": None,
    "HTTP_ROUTE": "routeConfiguration",
    "ROUTE_CONFIGURATION": "routeConfiguration",
    "VIRTUAL_HOST": "routeConfiguration",
    "CLUSTER": "cluster",
}


def check(manifest):
    assert re.fullmatch(_LABEL, manifest["metadata"]["name"])
    _CHECKS[manifest["kind"]](manifest["spec"])


def _domain(name, wildcard=True):
    if wildcard and name == "*":
        return
    labels = (name.removeprefix("*.") if wildcard else name).removesuffix(".").split(".")
    assert len(name) <= 255 and all(re.fullmatch(_LABEL, label) for label in labels), name
    assert not labels[-1].isdigit(), name


def _domain_or_ip(name, wildcard=True):
    try:
        ipaddress.ip_address(name)
    except ValueError:
        _domain(name, wildcard)


def _duration(text):
    if text is not None:
        milliseconds = Decimal(text.removesuffix("s")) * 1000
        assert milliseconds >= 1 and milliseconds % 1 == 0, text


def _gateway(spec):
    port_names = [server["port"]["name"] for server in spec["servers"]]
    assert port_names and len(port_names) == len(set(port_names))
    for server in spec["servers"]:
        assert server["hosts"] and 0 < server["port"]["number"] < 65536
        for host in server["hosts"]:
            _domain_or_ip(host.removeprefix("./"))
        protocol = server["port"]["protocol"]
        assert ("tls" in server) == (protocol in ("HTTPS", "TLS"))
        assert protocol != "HTTPS" or server["tls"]["credentialName"]


def _virtual_service(spec):
    assert spec["hosts"] and spec["gateways"] and spec.keys() & {"http", "tls", "tcp"}
    for host in spec["hosts"]:
        _domain_or_ip(host)
    for route in spec.get("http", ()):
        _http_route(route)
    for route in (*spec.get("tls", ()), *spec.get("tcp", ())):
        _destinations(route["route"])


def _http_route(route):
    assert len(route.keys() & {"route", "redirect", "directResponse"}) == 1
    assert "route" in route or not route.keys() & {"rewrite", "fault"}
    for match in route["match"]:
        named = (*match.get("headers", {}).items(), *match.get("withoutHeaders", {}).items())
        for name, test in named:
            assert re.fullmatch(rf"{_TOKEN}|:(?:method|authority|path|scheme)", name)
            assert test.get("prefix") != ""
        for test in (match.get("uri", {}), *dict(named).values(), *match.get("queryParams", {}).values()):
            if "regex" in test:
                assert 0 < len(test["regex"].encode()) <= 1024 and re2.compile(test["regex"])
    if "route" in route:
        _destinations(route["route"])
    if "redirect" in route:
        assert route["redirect"]["redirectCode"] in (301, 302, 303, 307, 308)
    if "directResponse" in route:
        assert 200 <= route["directResponse"]["status"] <= 600
    _duration(route.get("timeout"))
    _retries(route.get("retries", {}))
    _headers(route.get("headers", {}))


def _retries(retries):
    assert retries.get("attempts") or not retries.keys() - {"attempts"}
    _duration(retries.get("perTryTimeout"))
    for case in filter(None, retries.get("retryOn", "").split(",")):
        assert case in _RETRY_CASES or HTTPStatus(int(case))


def _headers(headers):
    for operations in headers.values():
        values = operations.get("set", {}) | operations.get("add", {})
        for name in (*values, *operations.get("remove", ())):
            assert re.fullmatch(_TOKEN, name) and name != "host"
        for value in values.values():
            assert value.count("%") % 2 == 0 and not re.search(r"[\0-\x08\x0a-\x1f\x7f]", value)


def _destinations(destinations):
    assert destinations
    assert len(destinations) == 1 or 0 < sum(each.get("weight", 0) for each in destinations) < 2**31
    for each in destinations:
        _domain(each["destination"]["host"], wildcard=False)
        assert re.fullmatch(_LABEL, each["destination"].get("subset", "none"))
        _headers(each.get("headers", {}))


def _destination_rule(spec):
    _domain(spec["host"])
    for subset in spec["subsets"]:
        assert re.fullmatch(_LABEL, subset["name"])
        policy = subset["trafficPolicy"]
        _duration(policy["connectionPool"].get("tcp", {}).get("connectTimeout"))
        _duration(policy["connectionPool"].get("http", {}).get("idleTimeout"))
        tls = policy.get("tls", {})
        assert tls.get("mode") != "MUTUAL" or tls["credentialName"]
        assert not (tls.get("insecureSkipVerify") and tls.get("subjectAltNames"))
        assert not (tls.get("insecureSkipVerify") and tls["mode"] == "SIMPLE" and "credentialName" in tls)


def _service_entry(spec):
    (host,) = spec["hosts"]
    _domain(host, wildcard=False)
    port_names = {port["name"] for port in spec["ports"]}
    for endpoint in spec.get("endpoints", ()):
        assert endpoint["ports"].keys() <= port_names
        if spec["resolution"] == "STATIC":
            ipaddress.ip_address(endpoint["address"])
        _domain_or_ip(endpoint["address"], wildcard=False)


def _envoy_filter(spec):
    assert spec["workloadSelector"]["labels"] and spec["configPatches"]
    for patch in spec["configPatches"]:
        assert patch["match"].keys() <= {"context", _PATCH_MATCHES[patch["applyTo"]]}
        assert patch["patch"]["operation"] == "REMOVE" or patch["patch"]["value"]
        assert "'config': {}" not in str(patch), "istiod cannot parse an Any without a type"


def _plugin(spec):
    module = spec.get("wasm", spec)
    assert spec["selector"]["matchLabels"] and re.match(
        r"(?:oci|https?|file)://|[^:]+(?::[^/]|$)", module["url"]
    )
    assert re.fullmatch(r"(?:[0-9a-f]{64})?", module.get("sha256", ""))


_CHECKS = {
    "Gateway": _gateway,
    "VirtualService": _virtual_service,
    "DestinationRule": _destination_rule,
    "ServiceEntry": _service_entry,
    "EnvoyFilter": _envoy_filter,
    "WasmPlugin": _plugin,
    "TrafficExtension": _plugin,
}
