from pygress.model.policies import Affinity, Hashing
from pygress.model.text import Source, Variable
from pygress.outputs.envoy import filters
from pygress.outputs.envoy.draft import Draft
from pygress.outputs.envoy.wire import duration, named
from pygress.proto.envoy import Fields, typed

_HASH_HEADER = "x-pygress-hash"


def hashing(policy: Hashing, draft: Draft) -> None:
    native = _native_key(policy)
    if native is None:
        settings = {"header": _HASH_HEADER, "key": draft.short_template(policy.key), "spread": policy.spread}
        draft.script(filters.FINISH)["hash"] = settings
    draft.forwarding["hash_policy"] = [native or {"header": {"header_name": _HASH_HEADER}}]


def affinity(policy: Affinity, draft: Draft) -> None:
    set_cookie(policy, draft, False)  # the script adds `Secure`
    draft.script(filters.PREPARE).setdefault("response", {})["affinity"] = {
        "cookie": policy.cookie,
        "secure": policy.secure,
        **({"transient": True} if policy.ends_with_browser else {}),
        "scheme": draft.short_template((Variable(Source.SCHEME),)),
        "agent": draft.short_template(
            (Variable(Source.HEADER, "user-agent"),) if policy.spare_old_browsers else ()
        ),
    }


def set_cookie(policy: Affinity, draft: Draft, secure: bool) -> None:
    attributes = {"Domain": policy.domain, "SameSite": policy.same_site}
    cookie: Fields = {
        "name": policy.cookie,
        "path": policy.path,
        "ttl": duration(policy.max_age or 0),
        "attributes": [{"name": name, "value": value} for name, value in attributes.items() if value],
    }
    cookie["attributes"] += [{"name": "Secure"}] * secure
    if policy.pinned:
        name = "envoy.extensions.http.stateful_session.cookie.v3.cookie.CookieBasedSessionState"
        state = named("envoy.http.stateful_session.cookie", typed(name, {"cookie": cookie}))  # found by name
        keep_session(state, draft)
    else:
        draft.forwarding["hash_policy"] = [{"cookie": cookie}]


def keep_session(state: Fields, draft: Draft) -> None:
    per_route = filters.HTTP + "stateful_session.v3.stateful_session.StatefulSessionPerRoute"
    draft.filter_configs[filters.SESSION] = typed(per_route, {"stateful_session": {"session_state": state}})


def _native_key(policy: Hashing) -> Fields | None:
    """Envoy could also hash by a query parameter, but only in one case of its name."""
    only = policy.key[0] if len(policy.key) == 1 and policy.spread == 1 else None
    if not isinstance(only, Variable):
        return None
    keys: dict[Source, Fields] = {
        Source.HEADER: {"header": {"header_name": only.name}},
        Source.COOKIE: {"cookie": {"name": only.name}},
    }
    return keys.get(only.source)
