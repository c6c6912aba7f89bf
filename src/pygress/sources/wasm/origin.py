"""Where a WasmPlugin says that its module is."""

import re
from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit

from pygress.objects.fields import Fields, Malformed
from pygress.sources.wasm.module import Unavailable

DOCKER_HUB = "docker.io"

_POLICIES = ("", "UNSPECIFIED_POLICY", "IfNotPresent", "Always")
_REGISTRY = re.compile(r"(?:[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)*|\[[0-9A-Fa-f:]+\])(?::[0-9]{1,5})?")
_COMPONENT = r"[a-z0-9]+(?:(?:\.|__?|-+)[a-z0-9]+)*"
_IMAGE = re.compile(
    rf"({_COMPONENT}(?:/{_COMPONENT})*)(?::(\w[\w.-]{{0,127}}))?(?:@(sha256:[0-9a-f]{{64}}))?", re.ASCII
)


@dataclass(frozen=True)
class File:
    path: str


@dataclass(frozen=True)
class Download:
    url: str = field(repr=False)


@dataclass(frozen=True)
class Image:
    registry: str
    repository: str
    reference: str  # a tag, or `sha256:` and a digest


@dataclass(frozen=True)
class ModuleOrigin:
    place: File | Download | Image
    sha256: str
    pull_secret: str
    follows: bool  # the content may change, and is fetched again when the plugin is edited


def read_origin(document: object) -> ModuleOrigin:
    try:
        spec = Fields(document, ("spec",))
        url, sha256, policy = (
            spec.text("url").strip(),
            spec.text("sha256").lower(),
            spec.text("imagePullPolicy"),
        )
        secret, key = spec.text("imagePullSecret"), spec.text("verificationKey")
    except Malformed as error:
        raise Unavailable(str(error)) from None
    if key:
        raise Unavailable("spec.verificationKey is unsupported; pin the module with spec.sha256 instead")
    if not re.fullmatch(r"(?:[0-9a-f]{64})?", sha256):
        raise Unavailable("spec.sha256 must be 64 hexadecimal digits")
    if policy not in _POLICIES:
        raise Unavailable("spec.imagePullPolicy must be IfNotPresent or Always")
    place = _place(url, sha256)
    reference = place.reference if isinstance(place, Image) else ""
    always = policy == "Always" or (policy != "IfNotPresent" and reference == "latest")
    is_pinned = bool(sha256) or reference.startswith("sha256:")
    return ModuleOrigin(place, sha256, secret if isinstance(place, Image) else "", always and not is_pinned)


def _place(url: str, sha256: str) -> File | Download | Image:
    if not url or len(url) > 4096 or not url.isprintable():
        raise Unavailable("spec.url must be one line of up to 4096 characters")
    scheme, _, rest = url.partition("://") if "://" in url else ("oci", "", url)
    scheme = scheme.lower()
    if scheme == "oci":
        return _image(rest)
    if scheme == "file":
        if not (path := unquote(rest)) or not path.isprintable():
            raise Unavailable("spec.url has no valid path")
        return File(path)
    if scheme not in ("http", "https"):
        raise Unavailable("spec.url must start with oci://, https://, http:// or file://")
    if scheme == "http" and not sha256:
        raise Unavailable("a module at a plain http:// address needs spec.sha256")
    if not _has_server(url):
        raise Unavailable("spec.url has no valid host and port")
    return Download(url)


def _has_server(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def _image(name: str) -> Image:
    """As Docker reads it: the first part is a registry only if it looks like a host."""
    registry, slash, rest = name.partition("/")
    if not (slash and (registry == "localhost" or "." in registry or ":" in registry)):
        registry, rest = DOCKER_HUB, name
    match = _IMAGE.fullmatch(rest)
    if not (match and _REGISTRY.fullmatch(registry) and _has_server(f"//{registry}")):
        raise Unavailable("spec.url is not an image name: registry/repository[:tag][@sha256:digest]")
    is_official = registry == DOCKER_HUB and "/" not in match[1]
    return Image(registry.lower(), "library/" * is_official + match[1], match[3] or match[2] or "latest")
