"""Wasm plugins. Istio runs one with a single configuration, on every request of the gateway."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

import msgspec

from pygress.diagnostics import Code, Diagnostic, Effect, Ref
from pygress.model.backends import Address, ServiceAddress
from pygress.model.plugins import Plugin, PluginPhase, Rule, Scope
from pygress.model.routes import Forward, Route
from pygress.outputs.istio import names
from pygress.outputs.istio.objects import TRAFFIC_EXTENSION, WASM_PLUGIN, IstioObject, Json, present
from pygress.outputs.istio.rendered import Rendered
from pygress.outputs.istio.target import Target

_EVERYWHERE = Scope()
_MAX_DEPTH = 25  # protobuf stops at 100 messages, and each level of JSON takes three
_SERVER = r"(?:[^/?#@]*@)?(?:[\w.-]+|\[[0-9a-f:]+\])(?::[0-9]{1,5})?"
_URL = re.compile(rf"(?:(?:oci|https?)://{_SERVER}(?:[/?].*)?|file:///.+)", re.ASCII | re.IGNORECASE)
_BAD_ESCAPE = re.compile(r"%(?![0-9a-fA-F]{2})")


def render(plugin: Plugin, target: Target) -> Rendered:
    """As both kinds: istiod asks for a TrafficExtension from 1.30 on, and then ignores our WasmPlugin."""
    diagnostics = tuple(_differences(plugin, target))
    configuration = next(
        (portable for rule in plugin.rules if (portable := _portable(plugin, rule)) is not None), None
    )
    if configuration is None:
        return Rendered(diagnostics=diagnostics)
    name = names.label(plugin.ref.qualified_name, target.selector)
    place = present(
        selector={"matchLabels": dict(target.selector)},
        phase=plugin.phase is not PluginPhase.LAST and plugin.phase.value,
        priority=plugin.priority,
    )
    module = _module(plugin, configuration, target)
    objects = (
        IstioObject(WASM_PLUGIN, name, place | module),
        IstioObject(TRAFFIC_EXTENSION, name, place | {"wasm": module}),
    )
    return Rendered(objects, diagnostics)


def unmet_scopes(plugin: Plugin, redacted: bool) -> tuple[Scope, ...]:
    """The requests that must not be served, because the plugin cannot see them as it should."""
    if plugin.fails_open:
        return ()
    # kubectl goes on after the API server has refused a redacted plugin, and would apply the routes alone.
    hidden = redacted and (bool(plugin.environment) or may_hold_credentials(plugin.source.url))
    return tuple(
        rule.scope
        for rule in plugin.rules
        if (configuration := _portable(plugin, rule)) is None or hidden or (redacted and configuration)
    )


def may_hold_credentials(url: str) -> bool:
    """A login, or a query, which is where a signed address has its signature."""
    return "?" in url or "@" in url.replace("@sha256:", "")


def covers(scope: Scope, host: str, route: Route) -> bool:
    """Whether it could take any of the route's requests."""
    action = route.action
    owners = {ref.qualified_name for ref in (route.origin.ref, route.origin.primary) if ref}
    addresses = [each.address for each in action.backends()] if isinstance(action, Forward) else []
    return (
        (not scope.ingresses or not owners.isdisjoint(scope.ingresses))
        and (not scope.domains or any(_overlap(domain, host) for domain in scope.domains))
        and (
            not scope.services or any(_is(address, *each) for address in addresses for each in scope.services)
        )
    )


def _overlap(domain: str, host: str) -> bool:
    if not host.startswith("*"):
        return fnmatchcase(host, domain)
    return domain.endswith("*") or fnmatchcase(domain, host) or fnmatchcase(host, domain)


def _is(address: Address, service: str, port: int | None) -> bool:
    name, _, own_port = str(address).rpartition(":")
    unresolved = isinstance(address, ServiceAddress) and isinstance(address.port, str)
    return name == service and (port is None or unresolved or own_port == str(port))


def _portable(plugin: Plugin, rule: Rule) -> Json | None:
    if rule.scope != _EVERYWHERE or rule.configuration is None or _obstacle(plugin):
        return None
    configuration = msgspec.json.decode(rule.configuration.reveal() or b"{}")
    return configuration if isinstance(configuration, dict) and _fits(configuration, _MAX_DEPTH) else None


def _url(plugin: Plugin) -> str:
    """Without a scheme, Istio would take the host in `host:5000/name` for one."""
    url = plugin.source.url.strip()
    return url if "://" in url else f"oci://{url}"


def _obstacle(plugin: Plugin) -> str:
    """istiod drops a plugin that it finds invalid, and would serve the routes without it."""
    url, sha256 = _url(plugin), plugin.source.sha256
    if not (_URL.fullmatch(url) and url.isprintable()) or _BAD_ESCAPE.search(url.partition("?")[0]):
        return "url must be oci://, https:// or http:// with a host, or file:// with an absolute path"
    if not re.fullmatch(r"(?:[0-9a-fA-F]{64})?", sha256):
        return "sha256 must be 64 hexadecimal digits"
    return "a plain http:// url needs sha256" if url.lower().startswith("http:") and not sha256 else ""


def _fits(value: object, depth: int) -> bool:
    if not isinstance(value, dict | list):
        return True
    items = value.values() if isinstance(value, dict) else value
    return depth > 0 and all(_fits(item, depth - 1) for item in items)


def _module(plugin: Plugin, configuration: Json, target: Target) -> Json:
    variables = [
        {"name": name, "valueFrom": "HOST"}
        if value is None
        else {"name": name, "value": value.reveal().decode(errors="replace")}
        for name, value in dict(plugin.environment).items()
    ]
    return present(
        url=_url(plugin),
        sha256=plugin.source.sha256.lower(),
        imagePullPolicy=plugin.source.pull_policy in ("Always", "IfNotPresent") and plugin.source.pull_policy,
        imagePullSecret=plugin.ref.namespace == target.namespace and plugin.source.pull_secret,
        pluginName=plugin.root_id,
        pluginConfig=configuration,
        failStrategy="FAIL_OPEN" if plugin.fails_open else "FAIL_CLOSE",
        vmConfig=present(env=variables),
    )


def _differences(plugin: Plugin, target: Target) -> Iterator[Diagnostic]:
    effect = Effect.NOT_ENFORCED if plugin.fails_open else Effect.ROUTE_DENIED
    obstacle = _obstacle(plugin)
    if obstacle and plugin.source.url:  # a missing one has been reported
        yield Diagnostic(Code.ISTIO_UNSUPPORTED, plugin.ref, ("spec",), f"under Istio, {obstacle}", effect)
    for rule in plugin.rules:
        if rule.scope != _EVERYWHERE:
            message = "Istio cannot run or configure a plugin for some requests only, as this rule does"
            yield Diagnostic(Code.ISTIO_UNSUPPORTED, plugin.ref, rule.field, message, effect)
        elif rule.configuration is not None and not obstacle and _portable(plugin, rule) is None:
            message = (
                f"Istio takes a plugin's configuration only as a mapping, at most {_MAX_DEPTH} levels deep"
            )
            yield Diagnostic(Code.ISTIO_UNSUPPORTED, plugin.ref, rule.field, message, effect)
    if plugin.source.pull_secret and plugin.ref.namespace != target.namespace:
        secret = Ref("Secret", plugin.ref.namespace, plugin.source.pull_secret)
        message = f"{secret} is outside namespace {target.namespace}, so Istio pulls the module without it"
        yield Diagnostic(Code.ISTIO_SECRET, plugin.ref, ("spec", "imagePullSecret"), message, Effect.IGNORED)
