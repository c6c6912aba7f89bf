"""The sets of defaults that an Ingress's class chooses between."""

from msgspec import Struct, structs


class Dialect(Struct, frozen=True):
    name: str
    # Host-wide: the oldest Ingress of a host decides these.
    regex_takes_host: bool
    falls_back_to_wildcard: bool
    hsts: bool
    greater_name_wins_ties: bool
    checks_certificate_name: bool
    # For each Ingress.
    redirects_bare_path: bool
    redirects_tls_hosts: bool
    body_limit: int | None
    idle_timeout: float | None
    weighs_all_canaries: bool
    # What the annotations that both controllers read mean where they disagree.
    nginx_semantics: bool
    higress_semantics: bool = False
    wildcard_covers_many_labels: bool = False  # host-wide
    extends_forwarded_for: bool = False
    # Whether these make a Service's port speak HTTP/2.
    reads_app_protocol: bool = False
    reads_port_name: bool = False


NGINX = Dialect(
    name="nginx",
    regex_takes_host=True,
    falls_back_to_wildcard=False,
    hsts=True,
    greater_name_wins_ties=True,
    checks_certificate_name=True,
    redirects_bare_path=True,
    redirects_tls_hosts=True,
    body_limit=1 << 20,
    idle_timeout=60.0,
    weighs_all_canaries=False,
    nginx_semantics=True,
)
STANDARD = Dialect(
    name="standard",
    regex_takes_host=False,
    falls_back_to_wildcard=True,
    hsts=False,
    greater_name_wins_ties=False,
    checks_certificate_name=False,
    redirects_bare_path=False,
    redirects_tls_hosts=False,
    body_limit=None,
    idle_timeout=None,
    weighs_all_canaries=True,
    nginx_semantics=False,
    reads_app_protocol=True,
)
HIGRESS = structs.replace(
    STANDARD,
    name="higress",
    higress_semantics=True,
    wildcard_covers_many_labels=True,
    extends_forwarded_for=True,
    reads_port_name=True,
)
DIALECTS = {dialect.name: dialect for dialect in (NGINX, STANDARD, HIGRESS)}


def dialect_for(class_name: str, chosen: str | None) -> Dialect:
    if chosen:
        return DIALECTS[chosen]
    return {"pygress": STANDARD, "higress": HIGRESS}.get(class_name, NGINX)
