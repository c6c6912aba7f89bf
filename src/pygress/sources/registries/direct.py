"""The `static` and `dns` types, which have no server to ask."""

from collections.abc import Callable

from msgspec.structs import replace

from pygress.objects.fields import Fields, is_number
from pygress.sources.registries.entry import Exposure, Listing, malformed, required_port
from pygress.sources.registries.services import ListedInstance, dns_name, ip_address


def read_static(fields: Fields, exposure: Exposure) -> tuple[Listing, Exposure]:
    listing = _listing(fields, "static", _static_member, "IP:PORT or [IPv6]:PORT")
    return listing, replace(exposure, default_port=required_port(fields))


def read_dns(fields: Fields, exposure: Exposure) -> tuple[Listing, Exposure]:
    port = required_port(fields)

    def member(text: str) -> ListedInstance | None:
        return ListedInstance(text, port) if "." in text and dns_name(text) else None

    listing = _listing(fields, "dns", member, "a DNS name with a dot and no port")
    only_name = listing.members[0].address.rstrip(".").lower() if len(listing.members) == 1 else ""
    return listing, replace(exposure, default_port=port, sni=exposure.sni or only_name)


def _listing(
    fields: Fields, suffix: str, parse: Callable[[str], ListedInstance | None], form: str
) -> Listing:
    host = f"{fields.text('name')}.{suffix}"
    if not dns_name(host):
        raise malformed(fields, "name", "must be a name of letters, digits, dots and dashes")
    members = []
    for number, text in enumerate(fields.text("domain").split(","), 1):
        member = parse(text.strip())
        if member is None:
            raise malformed(fields, "domain", f"must be a comma-separated list; item {number} is not {form}")
        members.append(member)
    return Listing(host, tuple(members))


def _static_member(text: str) -> ListedInstance | None:
    host, _, port = text.rpartition(":")
    address = ip_address(host) if (":" in host) == (host[:1] + host[-1:] == "[]") else None
    return (
        ListedInstance(address, int(port)) if address and is_number(port) and 0 < int(port) < 65536 else None
    )
