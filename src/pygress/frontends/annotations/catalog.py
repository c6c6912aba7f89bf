"""Every annotation that pygress knows."""

from typing import Any

from pygress.frontends.annotations.declaration import Option
from pygress.frontends.annotations.families import (
    access,
    balancing,
    basic_auth,
    bodies,
    canary,
    client_certificates,
    cors,
    destination,
    external_auth,
    fallback,
    header_control,
    limits,
    matching,
    mcp_server,
    mirror,
    names,
    redirect,
    responses,
    retry,
    rewrite,
    rpc,
    server_tls,
    snippets,
    telemetry,
    timeout,
    unsupported,
    upstream,
)
from pygress.frontends.annotations.family import Family

FAMILIES: tuple[Family[Any], ...] = (
    matching.FAMILY,
    rewrite.FAMILY,
    redirect.FAMILY,
    names.FAMILY,
    canary.FAMILY,
    access.FAMILY,
    basic_auth.FAMILY,
    external_auth.FAMILY,
    client_certificates.FAMILY,
    server_tls.FAMILY,
    limits.FAMILY,
    bodies.FAMILY,
    cors.FAMILY,
    header_control.FAMILY,
    responses.FAMILY,
    upstream.FAMILY,
    timeout.FAMILY,
    retry.FAMILY,
    balancing.FAMILY,
    fallback.FAMILY,
    mirror.FAMILY,
    destination.FAMILY,
    rpc.FAMILY,
    mcp_server.FAMILY,
    telemetry.FAMILY,
    snippets.FAMILY,
    unsupported.FAMILY,
)

DECLARED: dict[str, tuple[Family[Any], Option[Any]]] = {
    name: (family, option)
    for family in FAMILIES
    for option in family.options
    for name in (option.name, *option.aliases)
}
_STEMS = tuple(name for name in DECLARED if name.endswith("-"))


def declaration_of(name: str) -> tuple[Family[Any], Option[Any]] | None:
    return DECLARED.get(name) or next((DECLARED[stem] for stem in _STEMS if name.startswith(stem)), None)
