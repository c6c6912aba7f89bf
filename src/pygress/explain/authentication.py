"""The outcomes that a route's authentication can have. No credential is verified, so none can be guessed."""

from collections.abc import Iterable

from pygress.explain.explanation import Check
from pygress.explain.request import Seen
from pygress.model.credentials import ApiKeys, Login, RemoteUrl, Tokens
from pygress.model.guards import AuthCheck, Authentication, AuthService, IpAccess, Passwords

_ADMITTED = 0

_Outcomes = set[int]


def admits(access: IpAccess, request: Seen) -> bool:
    return not request.is_in(access.deny) and (access.allow is None or request.is_in(access.allow))


def authentication(auth: Authentication, request: Seen) -> Check:
    own = [_outcomes(check, request) for check in auth.checks]
    always = (_outcomes(check, request) for check in auth.always)
    outcomes = _all_of([*always, _any_of(own) if auth.any_suffices and own else _all_of(own)])
    if (service := auth.check(AuthService)) and service.sign_in:
        outcomes = {302 if status == 401 else status for status in outcomes}
    demand = auth.describe()
    if outcomes == {_ADMITTED}:
        return Check(demand, True)
    if len(outcomes) == 1:
        return Check(demand, False, min(outcomes), f"the request lacks {demand}")
    return Check.open(demand, f"whether the request has {demand}", *(outcomes - {_ADMITTED}))


def _all_of(checks: Iterable[_Outcomes]) -> _Outcomes:
    outcomes = {_ADMITTED}
    for each in checks:
        if _ADMITTED in outcomes:
            outcomes = outcomes - {_ADMITTED} | each
    return outcomes


def _any_of(checks: list[_Outcomes]) -> _Outcomes:
    return {_ADMITTED} if {_ADMITTED} in checks else set[int]().union(*checks)


def _outcomes(check: AuthCheck, request: Seen) -> _Outcomes:
    """A 500 or 503 is a check that could not be made."""
    match check:
        case IpAccess():  # it only spares the other checks, which give the status
            return {_ADMITTED} if admits(check, request) else set()
        case Passwords():
            return {_ADMITTED, 401, 503} if "authorization" in request.headers else {401}
        case AuthService():
            return {_ADMITTED, 401, 403, 500}
        case Login():
            return {_ADMITTED, 302, 401, 403, 503}
        case ApiKeys() | Tokens() if not any(map(request.carries, check.all_fields())):
            return {check.missing.status}
    refusals = {check.missing.status, check.invalid.status, check.forbidden.status}
    if isinstance(check, Tokens):
        fetches_keys = any(isinstance(issuer.keys, RemoteUrl) for issuer in check.issuers)
        refusals |= {check.expired.status, *[503] * fetches_keys}
    elif check.ambiguous:
        refusals.add(check.ambiguous.status)
    return {_ADMITTED, *refusals}
