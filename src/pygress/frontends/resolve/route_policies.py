"""What RoutePolicies ask of the routes that name them."""

from msgspec import Struct

from pygress.diagnostics import Diagnostic, Effect
from pygress.model.backends import Ejection, HealthCheck
from pygress.model.credentials import CallerCheck
from pygress.model.quotas import Quota


class PolicyEffects(Struct, frozen=True):
    checks: tuple[CallerCheck, ...] = ()
    quotas: tuple[Quota, ...] = ()
    health_check: HealthCheck | None = None
    ejection: Ejection | None = None

    def __add__(self, later: "PolicyEffects") -> "PolicyEffects":
        return PolicyEffects(
            tuple(dict.fromkeys(self.checks + later.checks)),
            tuple(dict.fromkeys(self.quotas + later.quotas)),
            later.health_check or self.health_check,
            later.ejection or self.ejection,
        )


class TranslatedPolicy(Struct, frozen=True):
    effects: PolicyEffects
    diagnostics: tuple[Diagnostic, ...]

    @property
    def fault(self) -> Diagnostic | None:
        """Why its routes are shut."""
        return next((each for each in self.diagnostics if each.effect is Effect.ROUTE_DENIED), None)
