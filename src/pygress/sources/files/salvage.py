"""What stands in for a manifest that cannot be loaded, so that the routes which it may guard are shut."""

import re
from contextlib import suppress

from msgspec import structs

from pygress.diagnostics import Ref
from pygress.objects import Object
from pygress.objects.core import UnreadableConfigMap
from pygress.objects.fields import Malformed
from pygress.objects.gateway_api.backend_tls import (
    BackendTLSPolicy,
    BackendTlsSpec,
    BackendValidation,
    PolicyTarget,
)
from pygress.objects.gateway_api.references import ParentReference
from pygress.objects.gateway_api.routes import BrokenRule, HttpMatch, PathPattern, RouteResource
from pygress.objects.higress import WasmPlugin
from pygress.objects.ingress import BrokenBackend, Ingress, IngressPath, IngressRule
from pygress.objects.reading import identify, read_object

# A missing object of another kind opens nothing.
KINDS = ("Ingress", "WasmPlugin", "ConfigMap", "HTTPRoute", "GRPCRoute", "BackendTLSPolicy")

_MOST_VALUES = 100  # of one key
_COMMENT = re.compile(r"(?:^|(?<=\s))#.*")
_ANNOTATION = re.compile(r"""(?<![\w.-])([\w.-]{1,253}/[\w.-]{1,63})["']?: *["']?([^"'\n]*)""")
_HOSTNAMES = re.compile(r"""(?i)\bhostnames?["']? *: *(\[[^\]]*|(?:\s*\n[ \t]*- *[^\s:]+(?!\S))+|\S+)""")
_NO_BACKEND = BrokenBackend("its manifest cannot be read")


def stand_in(ref: Ref, manifest: object, text: str, is_spec_whole: bool) -> Object:
    """`text` is searched for what `manifest` has lost, such as the first of two equal keys."""
    obj = None
    with suppress(Exception):  # it has been reported, and must cost no more than this object
        obj = read_object(ref, manifest) if manifest else None
    text = _COMMENT.sub("", text)
    if ref.kind == "Ingress":
        return _ingress(ref, obj if isinstance(obj, Ingress) else None, text, is_spec_whole)
    if ref.kind == "BackendTLSPolicy":
        return _tls_policy(ref, text)
    if ref.kind in ("HTTPRoute", "GRPCRoute"):
        return _route(ref, obj if isinstance(obj, RouteResource) and is_spec_whole else None, text)
    if isinstance(obj, WasmPlugin):
        return structs.replace(obj, is_unreadable=True)
    if ref.kind == "WasmPlugin":
        spec = {key: value for key in ("url", "failStrategy") for value in _values(key, text)}
        return WasmPlugin(ref, spec, dict(_ANNOTATION.findall(text)), is_unreadable=True)
    return UnreadableConfigMap(ref._replace(kind=UnreadableConfigMap.__name__))


def guess_ref(text: str) -> Ref | None:
    """For text that does not parse. It must hold one manifest, and not be a template."""
    text = _COMMENT.sub("", text)
    kinds, after_metadata = _values("kind", text), text.partition("metadata")[2]
    if len(_values("apiVersion", text)) != 1 or not kinds or "{{" in text:
        return None
    metadata = {key: next(iter(_values(key, after_metadata)), "") for key in ("name", "namespace")}
    try:
        return identify({"metadata": metadata}, kinds[0])
    except Malformed:
        return None


def _ingress(ref: Ref, read: Ingress | None, text: str, is_spec_whole: bool) -> Ingress:
    annotations = {name: value.strip() for name, value in _ANNOTATION.findall(text)}
    paths = tuple(IngressPath(path, "Prefix", _NO_BACKEND) for path in _values("path", text) or ["/"])
    hosts = _values("host", text) or ([""] if _values("path", text) and read is None else [])
    rules = () if read and is_spec_whole else tuple(IngressRule(host, paths) for host in hosts)
    if read is None:
        class_name = [*_values("ingressClassName", text), annotations.get("kubernetes.io/ingress.class", "")]
        read = Ingress(ref, None, class_name[0], {}, (), (), None)
    return structs.replace(
        read, annotations=annotations | read.annotations, rules=read.rules + rules, is_unreadable=True
    )


def _route(ref: Ref, read: RouteResource | None, text: str) -> RouteResource:
    """Any name in the text may be a parent's. Those that are none cost nothing."""
    if read:
        return structs.replace(read, is_unreadable=True)
    namespaces, sections = (
        [ref.namespace, *_values("namespace", text)[:4]],
        _values("sectionName", text) or [""],
    )
    parents = tuple(
        ParentReference(kind=kind, namespace=namespace, name=name, section_name=section)
        for kind in ("Gateway", "ListenerSet")
        for namespace in dict.fromkeys(namespaces)
        for name in _values("name", text)
        for section in sections[:4]
    )
    listed = " ".join(_HOSTNAMES.findall(text)).lower()
    hostnames = tuple(dict.fromkeys(re.findall(r"(?:\*\.)?[a-z0-9][a-z0-9.-]*", listed)))[:_MOST_VALUES]
    matches = []
    for path in _values("value", text):
        with suppress(ValueError):
            matches.append(HttpMatch(path=PathPattern(value=path)))
    rules = (BrokenRule((), "", tuple(matches)),)
    return RouteResource(ref, None, 0, parents, hostnames, rules, {}, is_unreadable=True)


def _tls_policy(ref: Ref, text: str) -> BackendTLSPolicy:
    targets = tuple(PolicyTarget(group="", kind="Service", name=name) for name in _values("name", text))
    spec = BackendTlsSpec(target_refs=targets, validation=BackendValidation(hostname="", well_known="System"))
    return BackendTLSPolicy(ref, None, 0, spec, is_unreadable=True)


def _values(key: str, text: str) -> list[str]:
    """In YAML or JSON, whatever is wrong around them."""
    found = re.findall(rf"""(?<![\w/.-]){key}["']? *: *(?:"([^"\n]*)|'([^'\n]*)|([^\s,}}]+))""", text)
    return list(dict.fromkeys(filter(None, map("".join, found))))[:_MOST_VALUES]
