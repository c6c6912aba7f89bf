"""The cases in tests/cases, as manifests and requests. The README there describes the format."""

import base64
import itertools
import re
from dataclasses import dataclass, field, replace
from pathlib import Path

import yaml

from tests.support.manifests.builders import manifest, prefixed, service, tls_secret
from tests.support.manifests.built_ins import built_in

FOLDER = Path(__file__).parents[2] / "cases"
CLASSES = {"nginx": "nginx", "standard": "pygress"}
HOST = "app.test"
NEIGHBOUR = "neighbour"
SERVICES = {
    **{name: (name,) for name in ("a", "b", "c", "auth", "pages", "dead")},
    "pool": ("a", "b", "c"),
    "flaky": ("dead", "a"),
    "empty": (),
}

_CASE_KEYS = {"dialect", "flags", "alone", "settings", "secrets", "configmaps", "objects", "diagnostics"}
_CASE_KEYS |= {"ingresses", "requests", "neighbour", "plugins"}
_INGRESS_KEYS = {"annotations", "paths", "host", "tls", "default", "class", "created", "name"}
_numbers = itertools.count(1)


@dataclass(frozen=True)
class Exchange:
    """A request and what should come of it."""

    method: str
    scheme: str
    host: str
    target: str
    outcome: str
    client: str = "127.0.0.1"
    send: dict = field(default_factory=dict)
    user: str = ""
    body: int | None = None
    chunked: bool = False
    sni: str | None = None
    upstream: dict = field(default_factory=dict)
    response: dict = field(default_factory=dict)
    asked: dict = field(default_factory=dict)
    text: str | None = None
    times: int = 1
    once: bool = False
    live: bool = False
    stands_for: str = ""  # the plain target, where this one is an odd spelling of it

    def __str__(self):
        return f"{self.method} {self.scheme}://{self.host}{self.target} from {self.client} with {self.send}"

    @property
    def headers(self):
        password = {"authorization": f"Basic {base64.b64encode(self.user.encode()).decode()}"}
        return {name: str(value) for name, value in self.send.items()} | (password if self.user else {})

    @property
    def expected(self):
        """The status, or None; the backends; and the Location or the forwarded path."""
        first, _, rest = self.outcome.partition(" ")
        if first.isdigit():
            return int(first), set(), rest
        return None, set(first.split("|")), rest or self.stands_for or self.target

    def spellings(self):
        """Itself, and with paths that must be cleaned before they match, which Envoy matches twice."""
        yield self
        path = self.target
        if self.once or self.times > 1 or re.search(r"%|//|/\.\.?(/|$)", path):
            return
        escaped = re.sub(r"^/(\w)", lambda found: f"/%{ord(found[1]):02x}", path)
        for odd in sorted({f"/{path}", f"/.{path}", f"/x/..{path}", escaped} - {path, "//"}):
            yield replace(self, target=odd, stands_for=path)

    def plain(self, text):
        """What the gateway wrote, as if the path had not been odd."""
        if self.stands_for and text is not None:
            for spell in (str, _escaped, lambda target: target.removesuffix("/")):
                plain = spell(self.stands_for).replace("\\", "\\\\")
                text, count = re.subn(f"(?<!:){re.escape(spell(self.target))}", plain, text)
                if count:
                    break
        return text


class Case:
    """It has a namespace and a domain of its own, so that many can be served at once."""

    def __init__(self, title, written, dialect="nginx"):
        assert set(written) <= _CASE_KEYS | _INGRESS_KEYS, f"{title}: unknown keys in {list(written)}"
        self.title, self.dialect = title, dialect
        self.namespace = f"c{next(_numbers)}"
        self.written = _for_dialect(written, dialect)
        self.flags = tuple(self.written.get("flags", ()))
        self.alone = bool(self.flags or written.get("alone") or "settings" in written)
        if self.alone:
            self.namespace = "default"
            self.flags += ("--configmap", "default/settings")

    def __str__(self):
        return f"{self.title} [{self.dialect}]"

    def name(self, host=HOST):
        return re.sub(r"(?i)\.(test)\b", rf".{self.namespace}.\1", host)

    def objects(self, ports, authority):
        written = self._filled(ports)
        ingresses = _ingresses(written)
        objects = [self._ingress(index, short) for index, short in enumerate(ingresses)]
        for index, short in enumerate(ingresses):
            if short.get("tls") is True:
                name = f"tls-{index}"
                files = authority.issue(f"{self.namespace}-{name}", self._host_of(short))
                objects.append(tls_secret(name, *files))
        objects += (built_in(*item) for item in written.get("plugins", {}).items())
        for name in sorted(SERVICES.keys() & set(re.findall(r"\w+", f"{objects} {self.flags}"))):
            objects += service(name, *(ports[member] for member in SERVICES[name]))
        maps = written.get("configmaps", {}) | (
            {"settings": written.get("settings", {})} if self.alone else {}
        )
        objects += (_holder("ConfigMap", "data", *item) for item in maps.items())
        objects += (_holder("Secret", "stringData", *item) for item in written.get("secrets", {}).items())
        for obj in objects:
            obj["metadata"]["namespace"] = self.namespace
        for obj in written.get("objects", ()):
            objects.append(obj | {"metadata": {"namespace": self.namespace} | obj["metadata"]})
        return objects

    def exchanges(self, ports):
        written = self._filled(ports)
        requests = list(written.get("requests", ()))
        if _has_neighbour(written):
            scheme = "https" if written.get("tls") else "http"
            requests.append({f"{scheme}://{self._host_of(written)}/{NEIGHBOUR}": "c"})
        return [spelling for request in requests for spelling in self._exchange(request).spellings()]

    def check_diagnostics(self, diagnostics):
        """An entry is a code, perhaps with `: words` of the message. `differs` counts only if listed."""
        left = [found for found in diagnostics if not (found.ref and found.ref.name == NEIGHBOUR)]
        for entry in self.written.get("diagnostics", ()):
            code, words = next(iter(entry.items())) if isinstance(entry, dict) else (entry, "")
            fitting = [found for found in left if found.code == code and words in str(found)]
            assert fitting, f"no {entry} among {list(map(str, left))}"
            left.remove(fitting[0])
        assert [str(found) for found in left if found.code != "differs"] == []

    def _filled(self, ports):
        def fill(value):
            if isinstance(value, dict):
                return {fill(key): fill(item) for key, item in value.items()}
            if isinstance(value, list):
                return list(map(fill, value))
            if not isinstance(value, str):
                return value
            text = re.sub(r"<(\w+)>", lambda found: str(names.get(found[1], found[0])), self.name(value))
            return int(text) if text.isdigit() and text != value else text

        names = {**ports, "namespace": self.namespace}
        return fill(self.written)

    def _host_of(self, short):
        return short.get("host", self.name())

    def _ingress(self, index, short):
        assert set(short) <= _INGRESS_KEYS, f"{self}: unknown keys in {list(short)}"
        host, tls = self._host_of(short), short.get("tls")
        paths = [_path(*item) for item in short.get("paths", {"/app": "a"}).items()]
        spec = {"ingressClassName": short.get("class", CLASSES.get(self.dialect, self.dialect))}
        spec["rules"] = [{"host": host, "http": {"paths": paths}}] if paths else []
        if tls:
            spec["tls"] = [{"hosts": [host], "secretName": f"tls-{index}"}] if tls is True else tls
        if "default" in short:
            spec["defaultBackend"] = _backend(short["default"])
        metadata = {
            "creationTimestamp": f"2024-01-01T00:00:{short.get('created', index):02}Z",
            "annotations": {
                prefixed(name): _as_text(value) for name, value in short.get("annotations", {}).items()
            },
        }
        return manifest("Ingress", short.get("name", f"web{index}"), metadata=metadata, spec=spec)

    def _exchange(self, request):
        (line, outcome), *details = request.items()
        found = re.fullmatch(r"(?:([A-Z]+) )?(?:(https?)://([^/]*))?(/.*)", line)
        method, scheme, host, target = found.groups()
        named = {{"from": "client"}.get(key, key): value for key, value in details}
        return Exchange(method or "GET", scheme or "http", host or self.name(), target, str(outcome), **named)


def load_cases():
    return [
        Case(f"{path.parent.name}/{path.stem}: {title}", written, dialect)
        for path in sorted(FOLDER.glob("*/*.yaml"))
        for title, written in _read(path).items()
        for dialect in ([written["dialect"]] if "dialect" in written else CLASSES)
    ]


def _read(path):
    with path.open("rb") as file:
        return yaml.load(file, yaml.CSafeLoader)


def _for_dialect(value, dialect):
    if isinstance(value, dict):
        if value.keys() == CLASSES.keys():
            return _for_dialect(value[dialect if dialect in CLASSES else "standard"], dialect)
        return {key: _for_dialect(item, dialect) for key, item in value.items()}
    return [_for_dialect(item, dialect) for item in value] if isinstance(value, list) else value


def _has_neighbour(written):
    return "ingresses" not in written and "paths" not in written and written.get("neighbour", True)


def _ingresses(written):
    ingresses = written.get("ingresses") or [{key: written[key] for key in _INGRESS_KEYS & written.keys()}]
    if _has_neighbour(written):
        host = {"host": written["host"]} if "host" in written else {}
        return [*ingresses, {"name": NEIGHBOUR, "paths": {f"/{NEIGHBOUR}": "c"}, **host}]
    return ingresses


def _path(text, backend):
    kind, path = re.fullmatch(
        r"(?:(Exact|Prefix|ImplementationSpecific|Untyped) ?)?(.*)", text, re.S
    ).groups()
    typed = {} if kind == "Untyped" else {"pathType": kind or "Prefix"}
    return {"path": path, **typed, "backend": _backend(backend)}


def _backend(short):
    if isinstance(short, dict):
        return short
    name, _, port = short.partition(":")
    port = {"name": port} if port and not port.isdigit() else {"number": int(port or 80)}
    return {"service": {"name": name, "port": port}}


def _holder(kind, member, name, data):
    texts = {key: _as_text(value) for key, value in data.items()}
    return manifest(kind, name, **{member: texts})


def _as_text(value):
    return str(value).lower() if isinstance(value, bool) else str(value)


def _escaped(target):
    return re.sub(r"[^\w.~-]", lambda found: f"%{ord(found[0]):02X}", target)
