"""Hosts are spread over 64 route tables, so that a change makes Envoy rebuild only one.

Before routing, a CEL expression writes the table's number to a header. Each bit of it is the parity of the
host's characters from one set, which a regex can test and which case and port do not affect. A path that
needs cleaning adds 64, which leads to the cleaner; that takes the 64 off again.
"""

from pygress.proto.envoy import Fields, encode
from pygress.xds import ROUTE_CONFIGURATION, SCOPED_ROUTE_CONFIGURATION, Resource

HEADER = "x-pygress-scope"
COUNT = 64
CLEANER_TABLE = "cleaner"
SINGLE_TABLE = "all"

# CEL has its own cap on the size of a regex, and these sets stay under it.
_BIT_SETS = (
    "abcfhjklopqrtvz12356789",
    "acefgjkmnpqstuxyz0456789",
    "abhjkoruvwxyz0129",
    "bcdghilmnotuwxy023789",
    "efijklntuvx0479",
    "bcdgijmnoqtuvxz02489",
)
# Printable ASCII without `%`, `//` or `/.`. Asking for clean, not for dirty, also catches invalid UTF-8.
_CLEAN_PATH = "^(?:/[!-$&--0-~][!-$&-.0-~]*)*/?$"
_BITS_OF = {
    character: sum(1 << bit for bit, members in enumerate(_BIT_SETS) if character in members)
    for character in "".join(_BIT_SETS)
}


def scope_of(host: str) -> int:
    number = 0
    for character in host:
        number ^= _BITS_OF.get(character, 0)
    return number


def table_name(scope: int) -> str:
    return f"hosts-{scope}"


def key_format(scoped: bool) -> str:
    terms = [f"(request.url_path.matches('{_CLEAN_PATH}') ? 0 : {COUNT})"]
    for bit, members in enumerate(_BIT_SETS if scoped else ()):
        both_cases = members + members.upper().translate(str.maketrans("", "", "0123456789"))
        member, others = f"[{both_cases}]", f"[^:{both_cases}]*"
        even = f"^{others}(?:{member}{others}{member}{others})*(?::.*)?$"
        terms.append(f"(request.host.matches('{even}') ? 0 : {1 << bit})")
    return f"%CEL({' + '.join(terms)})%"


def needs_cleaning() -> Fields:
    return {"name": HEADER, "range_match": {"start": COUNT, "end": 2 * COUNT}}


def scope_resources() -> list[Resource]:
    return [_scope(key, table_name(key) if key < COUNT else CLEANER_TABLE) for key in range(2 * COUNT)]


def _scope(key: int, table: str) -> Resource:
    fields = {
        "name": str(key),
        "route_configuration_name": table,
        "key": {"fragments": [{"string_key": str(key)}]},
    }
    body = encode("envoy.config.route.v3.scoped_route.ScopedRouteConfiguration", fields)
    return Resource(SCOPED_ROUTE_CONFIGURATION, str(key), body, ((ROUTE_CONFIGURATION, table),))
