"""The first stage: one Ingress, on its own."""

from msgspec import Struct

from pygress.diagnostics import Code, Diagnostic, Effect, Ref, quoted
from pygress.frontends.annotations import kinds
from pygress.frontends.annotations.behaviour import Behaviour, read_behaviour
from pygress.frontends.annotations.catalog import declaration_of
from pygress.frontends.annotations.configmap.defaults import Defaults
from pygress.frontends.annotations.reader import written_on
from pygress.frontends.ingress import size
from pygress.frontends.policies.guarding import shut_reason
from pygress.frontends.policies.naming import with_annotated_policies
from pygress.frontends.resolve.dialects import Dialect, dialect_for
from pygress.frontends.resolve.lookup import Lookup
from pygress.frontends.resolve.options import NO_CLASS
from pygress.model.routes import ANY_HOST
from pygress.objects.clusters import cluster_of
from pygress.objects.ingress import Ingress, IngressClass, may_hold_annotations
from pygress.objects.tenants import Tenant, tenant_of


class ParsedIngress(Struct, frozen=True, gc=False):
    source: Ingress
    tenant: Tenant
    dialect: Dialect
    behaviour: Behaviour
    rule_hosts: tuple[str | None, ...]  # for each rule; None where its host is invalid
    diagnostics: tuple[Diagnostic, ...]
    shut: str  # why its routes answer 503, if they do
    shuts_host: bool

    @property
    def gives_way(self) -> bool:
        """It is unknown which requests it meant to take, so it shuts only those that no other rule wants."""
        if self.source.is_unreadable:
            return True
        return bool(self.shut) and any(map(_is_about_selection, self.diagnostics))

    @property
    def ref(self) -> Ref:
        return self.source.ref

    def hosts(self) -> set[str]:
        hosts = {host for host in self.rule_hosts if host}
        keeps_to_own = self.dialect.nginx_semantics or cluster_of(self.source.ref.namespace)
        if self.source.default_backend and not (self.source.rules and keeps_to_own):
            hosts.add(ANY_HOST)
        return hosts


def dialect_of(ingress: Ingress, lookup: Lookup) -> Dialect | None:
    """None for an Ingress of another controller."""
    options, name = lookup.options, ingress.class_name
    if name == NO_CLASS:
        defaults = (
            ingress_class.ref.name
            for ingress_class in lookup.all_of(IngressClass)
            if ingress_class.is_default
        )
        name = next((default for default in defaults if _is_served(default, lookup)), NO_CLASS)
    return dialect_for(name, options.classes.get(name)) if _is_served(name, lookup) else None


def parse_ingress(
    ingress: Ingress, dialect: Dialect, defaults: Defaults, plain: Behaviour, lookup: Lookup
) -> ParsedIngress:
    """`plain` is the behaviour without annotations, which most Ingresses can share."""
    diagnostics = [_unknown_field(ingress, *unknown) for unknown in ingress.unknown_fields]
    if ingress.is_unreadable:
        message = "its manifest cannot be loaded, and there is no earlier version to keep"
        diagnostics.append(Diagnostic(Code.BAD_OBJECT, ingress.ref, (), message, Effect.ROUTE_DENIED))
    if len(ingress.annotations) > size.MAX_ANNOTATIONS:
        message, field = f"it has more than {size.MAX_ANNOTATIONS} annotations", ("metadata", "annotations")
        diagnostics.append(Diagnostic(Code.BAD_OBJECT, ingress.ref, field, message, Effect.HOST_DENIED))
        ingress = size.with_few_annotations(ingress)
    behaviour = plain
    if ingress.annotations:
        own = written_on(ingress, lookup, diagnostics)
        behaviour = read_behaviour(own, dialect, defaults, lookup) if own else plain
        behaviour = with_annotated_policies(behaviour, ingress, lookup, diagnostics)
    if problem := size.excess(ingress, behaviour, plain):
        message = f"{problem}; split it"
        diagnostics.append(Diagnostic(Code.BAD_OBJECT, ingress.ref, ("spec",), message, Effect.HOST_DENIED))
        ingress = size.outline(ingress)
    rule_hosts = _rule_hosts(ingress, diagnostics)
    if not (ingress.rules or ingress.default_backend):
        diagnostics.append(
            Diagnostic(
                Code.BAD_OBJECT,
                ingress.ref,
                ("spec",),
                "it has no rules or defaultBackend",
                Effect.NOT_SERVED,
            )
        )
    diagnostics += behaviour.diagnostics
    return ParsedIngress(
        ingress,
        tenant_of(ingress.ref),
        dialect,
        behaviour,
        rule_hosts,
        tuple(diagnostics),
        shut_reason((*diagnostics, *defaults.diagnostics)),
        Effect.HOST_DENIED in [diagnostic.effect for diagnostic in diagnostics],
    )


def failed_ingress(
    ingress: Ingress, dialect: Dialect, behaviour: Behaviour, fault: Diagnostic
) -> ParsedIngress:
    """After an unexpected exception: its paths stay claimed, and shut."""
    tenant, hosts = tenant_of(ingress.ref), _rule_hosts(ingress, [])
    return ParsedIngress(ingress, tenant, dialect, behaviour, hosts, (fault,), fault.message, False)


def _is_about_selection(diagnostic: Diagnostic) -> bool:
    if diagnostic.effect is not Effect.ROUTE_DENIED or diagnostic.field[:-1] != ("metadata", "annotations"):
        return False
    declared = declaration_of(str(diagnostic.field[-1]).partition("/")[2])
    return declared is not None and declared[1].selects


def _is_served(class_name: str, lookup: Lookup) -> bool:
    if class_name in lookup.options.classes:
        return True
    controller = lookup.options.controller_class
    ingress_class = lookup.find(IngressClass, "", class_name) if controller else None
    return ingress_class is not None and ingress_class.controller == controller


def _rule_hosts(ingress: Ingress, diagnostics: list[Diagnostic]) -> tuple[str | None, ...]:
    hosts: list[str | None] = []
    for index, rule in enumerate(ingress.rules):
        try:
            host = ANY_HOST if rule.host in ("", ANY_HOST) else kinds.domain(rule.host)
            hosts.append(rule.host if host == rule.host else host)  # one string, not two, for each host
        except ValueError as error:
            field, message = ("spec", "rules", index, "host"), f"{quoted(rule.host)} {error}"
            diagnostics.append(Diagnostic(Code.BAD_HOST, ingress.ref, field, message, Effect.NOT_SERVED))
            hosts.append(None)
    return tuple(hosts)


def _unknown_field(ingress: Ingress, field: tuple[str | int, ...], message: str) -> Diagnostic:
    effect = Effect.ROUTE_DENIED if may_hold_annotations(field) else Effect.IGNORED
    return Diagnostic(Code.UNKNOWN_FIELD, ingress.ref, field, message, effect)
