"""Makes X-Forwarded-For readable to Envoy, before it looks for the client there.

Envoy takes the balancer for the client if an entry has a port or brackets, or if there are very many,
which any client can arrange. And it matches no IPv4 range against an address that is mapped into IPv6.
"""

from pygress.outputs.envoy.wire import header_value
from pygress.proto.envoy import Fields

_ENTRIES_KEPT = 16
# CEL replaces one match at a time. Only trusted proxies write the last entries, so those are the ones.
_ENTRIES_MENDED = 4

_HEADER = "request.headers['x-forwarded-for']"
# Each finds the last place to mend, and says what stays. `\C` is any byte, as a client may have sent.
_EXCESS = rf",((?:\C*,){{{_ENTRIES_KEPT - 1}}})", r"\2\3"
_PORT = r"(?:(\.\d+):\d+|\[([^\[\],]*)\](?::\d+)?)", r"\1\2\3\4"
_MAPPING = r"\B::[fF]{4}:(\d+\.)", r"\1\2\3"


def plain_addresses() -> list[Fields]:
    """Header mutations. An empty value changes nothing."""
    return [_mend(*rule) for rule in (_EXCESS, *[_PORT, _MAPPING] * _ENTRIES_MENDED)]


def _mend(pattern: str, kept: str) -> Fields:
    is_needed = f"'x-forwarded-for' in request.headers && {_HEADER}.matches(r'{pattern}')"
    mended = rf"re.extract({_HEADER}, r'^(\C*){pattern}(\C*)$', r'{kept}')"
    return {"append": header_value("x-forwarded-for", f"%CEL({is_needed} ? {mended} : '')%")}
