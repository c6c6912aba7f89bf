"""One member of `spec.registries`, and the fields that several types share."""

from collections.abc import Mapping

from msgspec import Struct

from pygress.diagnostics import Field, Ref, quoted
from pygress.objects.fields import Fields, Malformed, is_number
from pygress.sources.registries.services import PROTOCOLS, ListedInstance, dns_name, ip_address

MIN_REFRESH_SECONDS = 10.0
_MAX_REFRESH_SECONDS = 3600.0


class Listing(Struct, frozen=True):
    """A service that the entry itself spells out."""

    host: str
    members: tuple[ListedInstance, ...]


class Exposure(Struct, frozen=True):
    """How routes reach an entry's services."""

    protocol: str = "http"
    sni: str = ""
    default_port: int | None = None
    ports: dict[str, int] = {}


class BridgeEntry(Struct, frozen=True):
    bridge: Ref
    field: Field
    type: str
    name: str
    exposure: Exposure

    @property
    def key(self) -> tuple[str, ...]:
        return self.bridge.qualified_name, self.type, self.name

    def __str__(self) -> str:
        return f"{self.type} registry {quoted(self.name)}" if self.name else f"{self.type} registry"


class RegistryLogin(Struct, frozen=True):
    user: str
    password: str

    def __repr__(self) -> str:
        return "Login(redacted)"


def malformed(fields: Fields, key: str, problem: str) -> Malformed:
    return Malformed((*fields.path, key), problem)


def required_port(fields: Fields, key: str = "port") -> int:
    port = fields.port(key)
    if port is None:
        raise malformed(fields, key, "is required")
    return port


def server_host(fields: Fields, text: str | None = None) -> str:
    text = (fields.text("domain") if text is None else text).strip()
    host = ip_address(text) or dns_name(text)
    if not host:
        raise malformed(fields, "domain", "must be one host name or IP address, without a scheme or a port")
    return host


def whole_number(fields: Fields, key: str) -> int:
    text = fields.text(key) or "0"
    if not is_number(text):
        raise malformed(fields, key, "must be a whole number")
    return int(text)


def refresh_seconds(fields: Fields, key: str) -> float:
    return min(max(whole_number(fields, key) / 1e9, MIN_REFRESH_SECONDS), _MAX_REFRESH_SECONDS)


def credentials(fields: Fields, secret: Mapping[str, bytes] | None, *keys: str) -> list[str]:
    """The Secret's values for `keys`, without the line end that `echo` leaves; empty if none is named."""
    if secret is None:
        return ["" for _ in keys]
    values = [secret.get(key, b"").decode(errors="replace").strip("\r\n") for key in keys]
    for key, value in zip(keys, values, strict=True):
        if not value or not value.isprintable():
            raise malformed(fields, "authSecretName", f"names a Secret that has no line of text under {key}")
    return values


def read_exposure(fields: Fields) -> Exposure:
    protocol = PROTOCOLS.get(fields.text("protocol").lower() or "http")
    if protocol is None:
        raise malformed(fields, "protocol", f"must be one of {', '.join(PROTOCOLS)}")
    sni = fields.text("sni")
    if sni and not (dns_name(sni) or ip_address(sni)):
        raise malformed(fields, "sni", "must be a host name")
    vport = fields.child("vport")
    ports = {item.text("name").lower(): required_port(item, "value") for item in vport.children("services")}
    return Exposure(protocol, sni, None if vport.text("default") == "0" else vport.port("default"), ports)
