"""Ingress, in its v1 and v1beta1 forms, and IngressClass."""

from difflib import get_close_matches

from msgspec import Struct

from pygress.diagnostics import Field, Ref
from pygress.objects.fields import Fields, Malformed, Stranger, is_number
from pygress.objects.metadata import METADATA_FIELDS, annotations_of, creation_time, unknown_outside_spec

_CLASS_ANNOTATION = "kubernetes.io/ingress.class"
_LONGEST_NAME = 317  # of an annotation


class ServiceBackend(Struct, frozen=True, gc=False):
    name: str
    port: int | str


class ResourceBackend(Struct, frozen=True):
    kind: str
    name: str


class BrokenBackend(Struct, frozen=True):
    """Kept, because dropping its path would hand the requests to a shorter one."""

    problem: str


IngressBackend = ServiceBackend | ResourceBackend | BrokenBackend


class IngressPath(Struct, frozen=True, gc=False):
    path: str
    path_type: str
    backend: IngressBackend


class IngressRule(Struct, frozen=True, gc=False):
    host: str
    paths: tuple[IngressPath, ...]


class IngressTls(Struct, frozen=True, gc=False):
    hosts: tuple[str, ...]
    secret_name: str


class Ingress(Struct, frozen=True, gc=False):
    ref: Ref
    created: float | None
    class_name: str
    annotations: dict[str, str]
    rules: tuple[IngressRule, ...]
    tls: tuple[IngressTls, ...]
    default_backend: IngressBackend | None
    unknown_fields: tuple[Stranger, ...] = ()
    is_unreadable: bool = False  # it is what could be made out of a manifest that does not load


class IngressClass(Struct, frozen=True):
    ref: Ref
    controller: str
    is_default: bool


def may_hold_annotations(unknown: Field) -> bool:
    """Whether an unknown field looks like misspelt or misplaced annotations, or like one of them."""
    name = str(unknown[-1])[:_LONGEST_NAME]
    misspelt = unknown[:-1] == ("metadata",) and get_close_matches(name, METADATA_FIELDS, n=1) == [
        "annotations"
    ]
    return misspelt or name.lower() == "annotations" or ".io/" in name.lower()


def read_ingress(ref: Ref, document: Fields) -> Ingress:
    metadata, spec = document.child("metadata"), document.child("spec")
    # A misplaced `annotations` or a misspelt `tls` would otherwise drop a protection without a word.
    unknown = unknown_outside_spec(document)
    unknown += spec.strangers("rules", "tls", "ingressClassName", "defaultBackend", "backend")
    annotations = annotations_of(metadata)
    tls = tuple([_tls(entry, unknown) for entry in spec.children("tls")])
    rules = tuple([_rule(rule, unknown) for rule in spec.children("rules")])
    default = spec.child("defaultBackend" if spec.raw.get("defaultBackend") else "backend")
    return Ingress(
        ref,
        creation_time(metadata),
        spec.word("ingressClassName") or annotations.get(_CLASS_ANNOTATION, ""),
        annotations,
        rules,
        tls,
        _backend(default) if default else None,
        tuple(unknown),
    )


def read_ingress_class(ref: Ref, document: Fields) -> IngressClass:
    annotations = document.child("metadata").child("annotations")
    is_default = annotations.text("ingressclass.kubernetes.io/is-default-class") == "true"
    return IngressClass(ref, document.child("spec").text("controller"), is_default)


def _tls(entry: Fields, unknown: list[Stranger]) -> IngressTls:
    unknown += entry.strangers("hosts", "secretName")
    return IngressTls(entry.texts("hosts"), entry.text("secretName"))


def _rule(rule: Fields, unknown: list[Stranger]) -> IngressRule:
    http = rule.child("http")
    unknown += rule.strangers("host", "http") + http.strangers("paths")
    return IngressRule(rule.text("host"), tuple([_path(path, unknown) for path in http.children("paths")]))


def _path(path: Fields, unknown: list[Stranger]) -> IngressPath:
    unknown += path.strangers("path", "pathType", "backend")
    return IngressPath(path.text("path"), path.word("pathType"), _backend(path.child("backend")))


def _backend(backend: Fields) -> IngressBackend:
    try:
        if resource := backend.child("resource"):
            return ResourceBackend(resource.text("kind"), resource.text("name"))
        port: int | str | None
        if service := backend.child("service"):
            ports = service.child("port")
            name, port = service.text("name"), ports.port("number") or ports.text("name")
        else:
            name, text = backend.text("serviceName"), backend.text("servicePort")
            port = backend.port("servicePort") if is_number(text) else text
    except Malformed as error:
        return BrokenBackend(str(error))
    if not (name and port):
        return BrokenBackend("the backend needs a Service and a port")
    return ServiceBackend(name, port)
