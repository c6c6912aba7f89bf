"""The settings of screens.lua and consent.lua."""

import ipaddress
import re
from functools import lru_cache
from itertools import dropwhile
from typing import assert_never

from pygress.model.screening import AddressScreen, Blocklist, Consent, Screen, Screening
from pygress.outputs.envoy.draft import Draft
from pygress.outputs.envoy.policies.auth import service_settings
from pygress.outputs.envoy.policies.callers import rejection_settings
from pygress.outputs.envoy.policies.steps import add_step
from pygress.proto.envoy import Fields


def screening(policy: Screening, draft: Draft) -> None:
    after_call = list(dropwhile(lambda screen: not isinstance(screen, Consent), policy.screens))[1:]
    if any(map(_reads_body, after_call)):
        add_step("screens", {"kind": "body"}, draft)
    for screen in policy.screens:
        match screen:
            case AddressScreen():
                settings = _addresses(screen)
            case Blocklist():
                settings = _blocklist(screen)
            case Consent():
                settings = _consent(screen, draft)
            case _:
                assert_never(screen)
        add_step("screens", settings, draft)


def _reads_body(screen: Screen) -> bool:
    if isinstance(screen, Consent):
        return screen.max_body_bytes > 0
    return isinstance(screen, Blocklist) and bool(screen.in_body)


@lru_cache(maxsize=16)
def _addresses(screen: AddressScreen) -> Fields:
    return {
        "kind": "addresses",
        "rejection": rejection_settings(screen.rejection),
        "deny": _ranges(screen.access.deny),
        **({} if screen.access.allow is None else {"allow": _ranges(screen.access.allow)}),
        **({"header": screen.header} if screen.header else {}),
    }


def _ranges(cidrs: tuple[str, ...]) -> Fields:
    """One text to search, as a request copies a table into Lua member by member."""
    ranges = list(map(_bits, cidrs))
    return {"ranges": f"|{'|'.join(ranges)}|", "lengths": sorted(set(map(len, ranges)))}


def _bits(cidr: str) -> str:
    network = ipaddress.ip_network(cidr)
    return f"{network.version}{int(network.network_address):0{network.max_prefixlen}b}"[
        : network.prefixlen + 1
    ]


def _blocklist(screen: Blocklist) -> Fields:
    def folded(texts: tuple[str, ...]) -> list[str]:
        return [text.encode().lower().decode() if screen.ignores_case else text for text in texts]

    return {
        "kind": "blocklist",
        "rejection": rejection_settings(screen.rejection),
        "ignores_case": screen.ignores_case,
        "targets": folded(screen.targets),
        "in_target": folded(screen.in_target),
        "in_headers": folded(screen.in_headers),
        "in_body": folded(screen.in_body),
    }


def _consent(consent: Consent, draft: Draft) -> Fields:
    return {
        "kind": "consent",
        "service": service_settings(consent.service, draft),
        "secret": {name: value.reveal().decode() for name, value in consent.added},
        "sent": _lua_patterns(consent.sent),
        "copied": _lua_patterns(consent.copied),
        "returned": _lua_patterns(consent.returned),
        "max_body_bytes": consent.max_body_bytes,
        "consumer_header": consent.consumer_header,
        **({"failure_status": str(consent.failure_status)} if consent.failure_status else {}),
        **({"failure_header": consent.failure_header} if consent.failure_header else {}),
    }


def _lua_patterns(names: tuple[str, ...]) -> list[str]:
    escaped = (re.sub(r"[^A-Za-z0-9*]", r"%\g<0>", name) for name in names)
    return [f"^{name.replace('*', '.*')}$" for name in escaped]
