"""What stands in for a manifest that cannot be loaded, so that the routes which it may guard are shut."""

import re
from contextlib import suppress

from msgspec import structs

from pygress.diagnostics import Ref
from pygress.objects import Object
from pygress.objects.core import UnreadableConfigMap
from pygress.objects.fields import Malformed
from pygress.objects.higress import WasmPlugin
from pygress.objects.ingress import BrokenBackend, Ingress, IngressPath, IngressRule
from pygress.objects.reading import identify, read_object

KINDS = ("Ingress", "WasmPlugin", "ConfigMap")  # a missing object of another kind opens nothing

_MOST_VALUES = 100  # of one key
_COMMENT = re.compile(r"(?:^|(?<=\s))#.*")
_ANNOTATION = re.compile(r"""(?<![\w.-])([\w.-]{1,253}/[\w.-]{1,63})["']?: *["']?([^"'\n]*)""")
_NO_BACKEND = BrokenBackend("its manifest cannot be read")


def stand_in(ref: Ref, manifest: object, text: str, is_spec_whole: bool) -> Object:
    """`text` is searched for what `manifest` has lost, such as the first of two equal keys."""
    obj = None
    with suppress(Exception):  # it has been reported, and must cost no more than this object
        obj = read_object(ref, manifest) if manifest else None
    text = _COMMENT.sub("", text)
    if ref.kind == "Ingress":
        return _ingress(ref, obj if isinstance(obj, Ingress) else None, text, is_spec_whole)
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


def _values(key: str, text: str) -> list[str]:
    """In YAML or JSON, whatever is wrong around them."""
    found = re.findall(rf"""(?<![\w/.-]){key}["']? *: *(?:"([^"\n]*)|'([^'\n]*)|([^\s,}}]+))""", text)
    return list(dict.fromkeys(filter(None, map("".join, found))))[:_MOST_VALUES]
