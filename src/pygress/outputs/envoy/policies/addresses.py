from functools import lru_cache

from pygress.model.guards import IpAccess
from pygress.outputs.envoy import filters
from pygress.outputs.envoy.draft import Draft
from pygress.outputs.envoy.wire import cidr
from pygress.proto.envoy import Fields, typed

RESULT_NAMESPACE = "envoy.filters.http.rbac"


def ip_access(access: IpAccess, draft: Draft) -> None:
    draft.filter_configs[filters.ADDRESSES] = _enforcing(access)


@lru_cache(maxsize=16)
def _enforcing(access: IpAccess) -> Fields:
    """A long list is slow to encode, and every path of its Ingress has it."""
    return _per_route({"rules": rules(access)})


def shadow_check(access: IpAccess, prefix: str) -> Fields:
    """Refuses nobody, but records "allowed" or "denied" in dynamic metadata under `result_key(prefix)`."""
    return _per_route({"shadow_rules": rules(access), "shadow_rules_stat_prefix": prefix})


def result_key(prefix: str) -> str:
    return f"{prefix}shadow_engine_result"


def rules(access: IpAccess) -> Fields:
    return {"policies": {"addresses": {"permissions": [{"any": True}], "principals": [_principal(access)]}}}


def _principal(access: IpAccess) -> Fields:
    demands = [] if access.allow is None else [_any_of(access.allow)]
    demands += [{"not_id": _any_of(access.deny)}] if access.deny else []
    return {"and_ids": {"ids": demands or [{"any": True}]}}


def _any_of(ranges: tuple[str, ...]) -> Fields:
    return {"or_ids": {"ids": [{"remote_ip": cidr(text)} for text in ranges] or [{"not_id": {"any": True}}]}}


def _per_route(rbac: Fields) -> Fields:
    return typed(filters.HTTP + "rbac.v3.rbac.RBACPerRoute", {"rbac": rbac})
