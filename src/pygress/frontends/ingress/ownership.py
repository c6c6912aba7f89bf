"""The tenant of a host's oldest Ingress owns the host. Other tenants are guests, who bring only paths."""

from collections.abc import Iterator

from msgspec import structs

from pygress.diagnostics import Code, Diagnostic, Effect
from pygress.frontends.annotations.behaviour import Behaviour
from pygress.frontends.annotations.families.client_certificates import ClientCertificates
from pygress.frontends.annotations.families.names import Names
from pygress.frontends.annotations.families.server_tls import HostTls
from pygress.frontends.ingress.context import HostContext
from pygress.frontends.ingress.entries import entries_of, wants_regex
from pygress.frontends.ingress.ingress import ParsedIngress
from pygress.objects.tenants import Tenant

_ANNOTATIONS = ("metadata", "annotations")


def of_owner(primaries: list[ParsedIngress]) -> list[ParsedIngress]:
    """Here and below, the oldest Ingress comes first."""
    if len(primaries) < 2:
        return primaries
    owner = primaries[0].tenant
    return [ingress for ingress in primaries if ingress.tenant == owner]


def without_guests(
    ingresses: list[ParsedIngress], owner: Tenant, context: HostContext
) -> Iterator[ParsedIngress]:
    for ingress in ingresses:
        if ingress.tenant == owner:
            yield ingress
        elif context.host in ingress.rule_hosts:
            index = ingress.rule_hosts.index(context.host)
            message = f"{_belongs(owner, context)}, and --exclusive-hosts keeps this rule off it"
            _report(ingress, message, Effect.NOT_SERVED, context, ("spec", "rules", index))
        else:
            message = f"{_belongs(owner, context)}, so this default backend serves only its own hosts"
            _report(ingress, message, Effect.SUPERSEDED, context, ("spec", "defaultBackend"))


def confine_guests(primaries: list[ParsedIngress], context: HostContext) -> list[ParsedIngress]:
    """Guests lose their host-wide settings. One that loses a guard has all its routes on the host shut."""
    owners = of_owner(primaries)
    if len(owners) == len(primaries):
        return primaries
    owner = owners[0].tenant
    granted = [setting for ingress in owners for setting in _host_wide(ingress.behaviour)]
    owner_spreads = any(_has_regex(ingress, context) for ingress in owners)
    reasons: dict[Tenant, str] = {}
    for guest in (ingress for ingress in primaries if ingress.tenant != owner):
        lost = [setting for setting in _host_wide(guest.behaviour) if setting not in granted]
        is_waived = guest.ref.qualified_name in context.lookup.options.snippet_waivers
        guards = ["its broken host-wide guard"] if guest.shuts_host else []
        for name, _, effect in lost:
            if effect is Effect.ROUTE_DENIED and not (is_waived and name == "server-snippet"):
                guards.append(f"its {name}")
            else:
                message = f"{_belongs(owner, context)}, which alone can set its {name}"
                _report(
                    guest, message, Effect.NOT_ENFORCED if effect is Effect.ROUTE_DENIED else effect, context
                )
        _report_differences(guest, owner, owner_spreads, context)
        if guards:
            reasons.setdefault(
                guest.tenant,
                f"{_belongs(owner, context)}, so {guest.ref} cannot have {guards[0]} there, "
                f"which shuts only the routes of the namespace {guest.tenant}",
            )
    return [
        ingress if ingress.tenant == owner else _confined(ingress, reasons.get(ingress.tenant, ""), context)
        for ingress in primaries
    ]


def demands(clients: ClientCertificates) -> object:
    """Equal for checks that admit the same clients."""
    check = clients.check
    if check is None:
        return None
    trusted = check.authority.certificates, check.authority.revocations
    return trusted, check.required, check.verified, check.subject_pattern


def _host_wide(behaviour: Behaviour) -> Iterator[tuple[str, object, Effect]]:
    """What it sets for the whole host, and what it means to go without that."""
    clients, snippet = behaviour.client_certificates, behaviour.snippets.host
    refuses = snippet and snippet.may_refuse()
    settings = (
        ("client certificate check", clients and demands(clients), Effect.ROUTE_DENIED),
        ("server-snippet", snippet, Effect.ROUTE_DENIED if refuses else Effect.IGNORED),
        ("TLS settings", behaviour.host_tls.parameters, Effect.NOT_ENFORCED),
        ("ssl-passthrough", bool(behaviour.host_tls.passthrough), Effect.NOT_ENFORCED),
        ("server-alias", behaviour.names.aliases, Effect.IGNORED),
        ("from-to-www-redirect", behaviour.names.redirects_www, Effect.IGNORED),
        ("app-root", behaviour.redirects.app_root, Effect.IGNORED),
    )
    return (setting for setting in settings if setting[1])


def _has_regex(ingress: ParsedIngress, context: HostContext) -> bool:
    return any(wants_regex(ingress, entry.path) for entry in entries_of(ingress, context.host, []))


def _report_differences(
    guest: ParsedIngress, owner: Tenant, owner_spreads: bool, context: HostContext
) -> None:
    """What would reach the owner's paths in ingress-nginx."""
    reaches = {
        "its regexes leave the other namespaces' paths as they are": (
            context.dialect.regex_takes_host and not owner_spreads and _has_regex(guest, context)
        ),
        "its `tls` redirects no other namespace's paths to HTTPS": (
            context.dialect.redirects_tls_hosts and guest.source.tls and not context.has_tls
        ),
    }
    for difference in filter(reaches.get, reaches):
        message = f"{_belongs(owner, context)}, so {difference}"
        _report(guest, message, Effect.DIFFERS, context, ("spec",))


def _confined(guest: ParsedIngress, shut: str, context: HostContext) -> ParsedIngress:
    if shut:
        _report(guest, shut, Effect.ROUTE_DENIED, context)
    own = guest.behaviour
    behaviour = structs.replace(
        own,
        client_certificates=None,
        snippets=structs.replace(own.snippets, host=None),
        host_tls=HostTls(None, None),
        names=Names((), False),
        redirects=structs.replace(own.redirects, app_root=None),
    )
    return structs.replace(guest, behaviour=behaviour, shut=guest.shut or shut, shuts_host=False)


def _belongs(owner: Tenant, context: HostContext) -> str:
    return f"{context.host} belongs to the namespace {owner}"


def _report(
    ingress: ParsedIngress,
    message: str,
    effect: Effect,
    context: HostContext,
    field: tuple[str | int, ...] = _ANNOTATIONS,
) -> None:
    context.diagnostics.append(Diagnostic(Code.FOREIGN_HOST, ingress.ref, field, message, effect))
