"""What a route's screens do with a request. `lua/screens.lua` decides alike."""

from urllib.parse import unquote

from pygress.explain.explanation import Check
from pygress.explain.forwarding import IpAddress, entry_address, is_within
from pygress.explain.request import Seen
from pygress.model.screening import AddressScreen, Blocklist, Consent, Screen


def screen_check(screen: Screen, request: Seen) -> Check:
    if isinstance(screen, Consent):
        return Check.open(screen.describe(), f"whether the request has {screen.describe()}")
    return _blocklist(screen, request) if isinstance(screen, Blocklist) else _addresses(screen, request)


def _addresses(screen: AddressScreen, request: Seen) -> Check:
    access, status = screen.access, screen.rejection.status
    try:
        address = _address(screen.header, request)
    except ValueError:
        return Check(screen.describe(), False, status, f"the header {screen.header} names no address")
    if is_within(address, access.deny) or not (access.allow is None or is_within(address, access.allow)):
        return Check(screen.describe(), False, status, f"the address {address} is refused")
    return Check(screen.describe(), True)


def _address(header: str, request: Seen) -> IpAddress:
    if not header or (header == "x-forwarded-for" and header not in request.headers):
        return request.client
    return entry_address(request.headers.get(header, "").partition(",")[0].strip())


def _blocklist(screen: Blocklist, request: Seen) -> Check:
    def folded(text: str) -> bytes:
        return text.encode().lower() if screen.ignores_case else text.encode()

    demand, status = screen.describe(), screen.rejection.status
    clean = request.headers[":path"]
    targets = list(map(folded, (clean, unquote(clean), request.target)))
    lines = folded("\n".join(f"{name}\n{value}" for name, value in request.headers.items()))
    found = (
        *(text for text in screen.targets if folded(text) in targets),
        *(text for text in screen.in_target if any(folded(text) in target for target in targets)),
        *(text for text in screen.in_headers if folded(text) in lines),
    )
    if found:
        return Check(demand, False, status, "the request holds a blocked text")
    if screen.in_body and request.headers.keys() & {"content-length", "transfer-encoding"}:
        return Check.open(demand, "whether the body holds a blocked text", status, 413)
    return Check(demand, True)
