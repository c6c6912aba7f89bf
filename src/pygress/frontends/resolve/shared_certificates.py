"""Certificates that hosts share by domain."""

from msgspec import Struct

from pygress.diagnostics import Ref
from pygress.model.hostnames import includes


class SharedCertificate(Struct, frozen=True):
    domains: tuple[str, ...]
    secret: Ref
    is_automatic: bool


class SharedCertificates(Struct, frozen=True):
    origin: Ref | None = None
    entries: tuple[SharedCertificate, ...] = ()
    replace_missing_secrets: bool = False
    renew_before_days: int | None = None

    def secret_for(self, host: str) -> Ref | None:
        """The first entry that covers the host. As in Higress, a wildcard covers any number of labels."""
        for entry in self.entries:
            for domain in entry.domains:
                if includes(domain, host):
                    return entry.secret
        return None
