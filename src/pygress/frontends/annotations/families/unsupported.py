"""Features that stock Envoy lacks."""

import re
from typing import Any

from pygress.diagnostics import Code, Effect
from pygress.frontends.annotations import kinds
from pygress.frontends.annotations.declaration import Kind, Option, Verdict, reported_apart
from pygress.frontends.annotations.family import Family
from pygress.frontends.annotations.values import Values

_NO_FIREWALL = "Envoy has no ModSecurity"
_ENGINE = re.compile(r"\bSecRuleEngine\s+[\"']?(\w+)", re.IGNORECASE)


def _lacking(name: str, kind: Kind[object], note: str, effect: Effect) -> Option[object]:
    return Option(name, kind, "", verdict=Verdict.UNSUPPORTED, note=note, on_error=effect, private=True)


_FLAG: Kind[object] = Kind(kinds.BOOLEAN.description, kinds.BOOLEAN.parse)
_TEXT: Kind[object] = Kind(kinds.ANYTHING.description, kinds.ANYTHING.parse)

FIREWALL = _lacking("enable-modsecurity", _FLAG, _NO_FIREWALL, Effect.NOT_ENFORCED)
CORE_RULES = _lacking("enable-owasp-core-rules", _FLAG, _NO_FIREWALL, Effect.NOT_ENFORCED)
RULES = Option(
    "modsecurity-snippet",
    kinds.ANYTHING,
    "",
    verdict=Verdict.UNSUPPORTED,
    note=f"{_NO_FIREWALL}; rules that block shut the routes",
    differs_if=reported_apart,
    on_error=Effect.NOT_ENFORCED,
    private=True,
)
OPTIONS: tuple[Option[Any], ...] = (
    FIREWALL,
    CORE_RULES,
    RULES,
    _lacking("modsecurity-transaction-id", _TEXT, _NO_FIREWALL, Effect.IGNORED),
    _lacking(
        "stream-snippet",
        _TEXT,
        "use `--tcp-services-configmap` or `--udp-services-configmap`",
        Effect.IGNORED,
    ),
    _lacking("fastcgi-index", _TEXT, "Envoy does not speak FastCGI", Effect.IGNORED),
    _lacking("fastcgi-params-configmap", _TEXT, "Envoy does not speak FastCGI", Effect.IGNORED),
)


def build(values: Values) -> None:
    if not (rules := values.get(RULES)) or values.get(FIREWALL) is False:
        return
    if blocks(rules):
        problem = f"blocks requests, and {_NO_FIREWALL}"
        values.report(RULES, Code.UNSUPPORTED_ANNOTATION, problem, Effect.ROUTE_DENIED)
    else:
        values.report(RULES, Code.UNSUPPORTED_ANNOTATION, f"is not supported: {_NO_FIREWALL}")


def blocks(rules: str) -> bool:
    """Whether ModSecurity would do more than detect. An included file may switch the engine on."""
    active = "\n".join(line for line in rules.splitlines() if not line.lstrip().startswith("#"))
    if re.search(r"ruleEngine\s*=\s*On", active, re.IGNORECASE):
        return True
    if modes := _ENGINE.findall(active):
        return bool(modes[-1].lower() == "on")
    includes = re.findall(r"^[ \t]*Include[ \t]+(\S+)", active, re.IGNORECASE | re.MULTILINE)
    return any(not path.startswith(("/etc/nginx/modsecurity/", "/etc/nginx/owasp-")) for path in includes)


FAMILY = Family("Not on stock Envoy", OPTIONS, build, produces=())
