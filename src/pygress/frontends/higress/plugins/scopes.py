"""The requests that a plugin's rule takes."""

import re
from typing import NamedTuple

from pygress.frontends.resolve.urls import service_named_by
from pygress.model.plugins import Scope
from pygress.objects.fields import Fields, Malformed

_INGRESS = re.compile(r"([\w.:-]+/)?[\w.:-]+", re.ASCII)
_DOMAIN = re.compile(r"\*|\*?[a-z0-9._-]+|[a-z0-9._-]+\*")
_SERVICE = re.compile(r"([!-9;-~]+)(?::([0-9]{1,5}))?")


class Keys(NamedTuple):
    ingress: str
    domain: str
    service: str


IN_MATCH_RULES = Keys("ingress", "domain", "service")
IN_PLUGIN_CONFIG = Keys("_match_route_", "_match_domain_", "_match_service_")


def read_scope(rule: Fields, keys: Keys, namespace: str) -> tuple[Scope, str]:
    """With the key that does not count, if there is one. Raises `Malformed`."""
    ingresses = tuple(
        matched[0] if matched[1] else f"{namespace}/{matched[0]}"
        for matched in _members(rule, keys.ingress, _INGRESS, "[namespace/]name")
    )
    domains = tuple(matched[0] for matched in _members(rule, keys.domain, _DOMAIN, "a domain"))
    services = tuple(map(_service, _members(rule, keys.service, _SERVICE, "host[:port]")))
    if not (ingresses or domains or services):
        raise Malformed(rule.path, f"names no {keys.ingress}, {keys.domain} or {keys.service}")
    if domains and not ingresses:
        return Scope(domains=domains), keys.service if services else ""
    return Scope(ingresses, (), services), keys.domain if domains else ""


def _members(rule: Fields, key: str, pattern: re.Pattern[str], shape: str) -> list[re.Match[str]]:
    texts = (rule.text(key),) if isinstance(rule.raw.get(key), str) else rule.texts(key)
    members = []
    for index, text in enumerate(texts):
        if not (
            matched := pattern.fullmatch(text if pattern is _INGRESS else text.lower().removesuffix("."))
        ):
            raise Malformed((*rule.path, key, index), f"must be {shape}")
        members.append(matched)
    return members


def _service(matched: re.Match[str]) -> tuple[str, int | None]:
    return "/".join(service_named_by(matched[1]) or [matched[1]]), int(matched[2]) if matched[2] else None
