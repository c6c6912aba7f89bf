"""The addresses of an issuer that the proxy calls."""

from pygress.diagnostics import Ref
from pygress.frontends.resolve.lookup import Lookup
from pygress.frontends.resolve.urls import address_of, parse_url
from pygress.model.backends import Backend, is_ip
from pygress.model.credentials import RemoteUrl
from pygress.model.tls import Authority, BackendTls


def remote_url(text: str, authority: Authority | None, lookup: Lookup, named_by: Ref) -> RemoteUrl:
    """The certificate is always verified: without `authority`, by the system's roots. Raises ValueError."""
    url = parse_url((text,))
    host, port = url.host_and_port()
    tls = BackendTls(
        "" if is_ip(host) else host, authority=authority, expected_name=host, trusts_system=not authority
    )
    return RemoteUrl(text, Backend(address_of(host, port, lookup, named_by), tls=tls if url.secure else None))
