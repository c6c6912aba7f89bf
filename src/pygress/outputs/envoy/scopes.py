"""Hosts are spread over 64 route tables, so that a change makes Envoy rebuild only one.

Before routing, a CEL expression writes the table's number to a header. Each bit of it is the parity of the
host's characters from one set, which a regex can test and which case and port do not affect. A path that
needs cleaning adds 64, which leads to the cleaner; that takes the 64 off again.

Two more tables have keys of their own; `layout.py` says when requests are sent there.

All listeners of an Envoy share one set of scopes. So a table other than that of Ingresses adds its name to
the key, by a second header.
"""

from collections.abc import Sequence
from functools import reduce
from operator import xor

from pygress.model import paths
from pygress.model.gateway import INGRESS_TABLE
from pygress.proto.envoy import Fields, encode
from pygress.xds import ROUTE_CONFIGURATION, SCOPED_ROUTE_CONFIGURATION, Resource

HEADER = "x-pygress-scope"
TABLE_HEADER = "x-pygress-table"
COUNT = 64
CLEANER_TABLE = "cleaner"
# Keys above the hashed ones. The table of all hosts has one for before a path is cleaned, and one for after.
WHOLE, WHOLE_CLEANED, WILDCARDS = range(2 * COUNT, 2 * COUNT + 3)
METHOD = "[A-Z_-]+"  # any other meets the cleaner, which refuses it: a backend may take `get` for GET

# CEL has its own cap on the size of a regex, and these sets stay under it.
BIT_SETS = (
    "abcfhjklopqrtvz12356789",
    "acefgjkmnpqstuxyz0456789",
    "abhjkoruvwxyz0129",
    "bcdghilmnotuwxy023789",
    "efijklntuvx0479",
    "bcdgijmnoqtuvxz02489",
)
# TRACE meets the cleaner too, as lua/trace.lua may refuse it.
_USUAL_METHOD = (
    f"(request.method == 'GET' || request.method != 'TRACE' && request.method.matches('^{METHOD}$'))"
)
_TABLES = {None: "all", WHOLE: "small", WHOLE_CLEANED: "small", WILDCARDS: "wildcards"}
_BITS_OF = bytes(
    sum(1 << bit for bit, members in enumerate(BIT_SETS) if chr(code) in members) for code in range(256)
)


def scope_of(host: str) -> int:
    return reduce(xor, host.encode().translate(_BITS_OF), 0)


def table_name(table: str, scope: int | None = None) -> str:
    """Without a scope, the one route table of an Envoy that has none."""
    return _within(table, _TABLES.get(scope, f"hosts-{scope}"))


def key_headers(table: str) -> list[str]:
    return [HEADER] if table == INGRESS_TABLE else [HEADER, TABLE_HEADER]


def key_expression(scoped: bool) -> str:
    is_usual = f"request.url_path.matches(r'^{paths.CLEAN}$') && {_USUAL_METHOD}"
    pairs = [_choice(range(bit, bit + 2)) for bit in range(0, len(BIT_SETS) * scoped, 2)]
    return " + ".join([f"({is_usual} ? 0 : {COUNT})", *pairs])


def _choice(bits: Sequence[int], number: int = 0) -> str:
    """Nested choices cost a request less than a sum does, but need more regexes."""
    if not bits:
        return str(number)
    members = BIT_SETS[bits[0]]
    both_cases = members + members.upper().translate(str.maketrans("", "", "0123456789"))
    member, others = f"[{both_cases}]", f"[^:{both_cases}]*"
    even = f"^{others}(?:{member}{others}{member}{others})*(?::.*)?$"
    if_even, if_odd = (_choice(bits[1:], number + bit) for bit in (0, 1 << bits[0]))
    return f"(request.host.matches('{even}') ? {if_even} : {if_odd})"


def needs_cleaning() -> Fields:
    return {"name": HEADER, "range_match": {"start": COUNT, "end": 2 * COUNT}}


def scope_resources(table: str) -> list[Resource]:
    keys = (*range(COUNT), WHOLE, WHOLE_CLEANED, WILDCARDS)
    return [
        *(_scope(table, key, table_name(table, key)) for key in keys),
        *(_scope(table, key + COUNT, CLEANER_TABLE) for key in keys if key != WHOLE),
    ]


def _scope(table: str, key: int, hosts: str) -> Resource:
    name = _within(table, str(key))
    parts = [str(key)] if table == INGRESS_TABLE else [str(key), table]
    fields = {
        "name": name,
        "route_configuration_name": hosts,
        "key": {"fragments": [{"string_key": part} for part in parts]},
    }
    body = encode("envoy.config.route.v3.scoped_route.ScopedRouteConfiguration", fields)
    return Resource(SCOPED_ROUTE_CONFIGURATION, name, body, ((ROUTE_CONFIGURATION, hosts),))


def _within(table: str, name: str) -> str:
    return name if table == INGRESS_TABLE else f"{table}/{name}"
