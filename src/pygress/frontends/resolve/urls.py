"""URLs in annotations, and the backends that they name."""

import re

from msgspec import Struct

from pygress.diagnostics import Ref
from pygress.frontends.resolve.lookup import Lookup
from pygress.frontends.resolve.loopback import fixed_address
from pygress.frontends.resolve.variables import joined
from pygress.model.backends import Address, Backend, Endpoint, ServiceAddress, is_ip
from pygress.model.text import Source, Text, Variable, constant
from pygress.model.tls import BackendTls
from pygress.objects.core import Service

_ORIGIN = re.compile(r"(\[[0-9a-f:.]+\]|[a-z0-9_-]{1,63}(?:\.[a-z0-9_-]{1,63})*)\.?(?::([0-9]{1,5}))?")
_IN_CLUSTER = re.compile(r"([a-z0-9-]+)\.([a-z0-9-]+)\.svc(?:\.cluster\.local)?")
_STARTS_PATH = (Source.REQUEST_URI, Source.PATH)


class Url(Struct, frozen=True):
    secure: bool
    authority: Text
    path: Text  # with the query

    def host_and_port(self) -> tuple[str, int]:
        """Raises ValueError if the request decides them."""
        authority = constant(self.authority)
        if authority is None:
            raise ValueError("takes its host from the request")
        matched = _ORIGIN.fullmatch(authority.lower())
        port = int(matched[2]) if matched and matched[2] else 443 if self.secure else 80
        if not matched or not 0 < port < 65536 or (matched[1][0] == "[" and not is_ip(matched[1][1:-1])):
            raise ValueError("has no valid host and port")
        return matched[1].strip("[]"), port


def parse_url(text: Text) -> Url:
    """Raises ValueError."""
    first = text[0] if text and isinstance(text[0], str) else ""
    scheme, _, rest = first.partition("://")
    if scheme.lower() not in ("http", "https") or any(isinstance(p, str) and " " in p for p in text):
        raise ValueError("is not an http or https URL")
    parts = joined((rest, *text[1:]))
    authority, path = parts, joined(())
    for index, part in enumerate(parts):
        if isinstance(part, Variable) and part.source in _STARTS_PATH:
            authority, path = parts[:index], parts[index:]
            break
        if isinstance(part, str) and (matched := re.search("[/?]", part)):
            authority = joined((*parts[:index], part[: matched.start()]))
            path = joined(("/" + part[matched.start() :].removeprefix("/"), *parts[index + 1 :]))
            break
    return Url(scheme.lower() == "https", authority, path or ("/",))


def backend_at(url: Url, lookup: Lookup, named_by: Ref) -> Backend:
    """Like nginx, this does not verify the server's certificate. Raises ValueError."""
    host, port = url.host_and_port()
    tls = BackendTls(sni="" if is_ip(host) else host) if url.secure else None
    return Backend(address_of(host, port, lookup, named_by), tls=tls)


def address_of(host: str, port: int, lookup: Lookup, named_by: Ref | None) -> Address:
    """A known Service's name leads to its endpoints, which also works outside the cluster's DNS.

    Raises `LoopbackRefused`, unless `named_by` is None: the target of no route, such as a trace collector.
    """
    if name := service_named_by(host):
        service = lookup.find(Service, *name)
        local = any(backend.name == name[1] for backend in lookup.options.local_backends)
        ports = service.ports if service and not service.external_name else ()
        if local or any(entry.port == port for entry in ports):
            return ServiceAddress(*name, port)
    may_use_loopback = named_by is None or lookup.may_use_loopback(named_by)
    return fixed_address(f"{host}:{port}", (Endpoint(host, port),), may_use_loopback)


def service_named_by(host: str) -> tuple[str, str] | None:
    matched = _IN_CLUSTER.fullmatch(host)
    return (matched[2], matched[1]) if matched else None
