"""The two sets of defaults that an Ingress's class chooses between."""

from msgspec import Struct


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
)
DIALECTS = {dialect.name: dialect for dialect in (NGINX, STANDARD)}


def dialect_for(class_name: str, chosen: str | None) -> Dialect:
    if chosen:
        return DIALECTS[chosen]
    return STANDARD if class_name in ("pygress", "higress") else NGINX
