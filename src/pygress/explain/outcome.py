"""What a route's action does with a request that its guards have admitted."""

from msgspec import structs

from pygress.engine.model import Model
from pygress.explain.backends import backend_problem, backend_unknown
from pygress.explain.explanation import Explanation, Share
from pygress.explain.knowledge import Knowledge
from pygress.explain.request import Seen
from pygress.model import regex
from pygress.model.paths import PATH_PARTS, as_argument, with_plain_punctuation
from pygress.model.policies import Captures, HostRewrite, PathRewrite
from pygress.model.routes import Forward, Redirect, Respond, Route
from pygress.model.rpc import DubboCall, GrpcTranscoding
from pygress.model.transforms import Transformation


def acted(told: Explanation, route: Route, seen: Seen, model: Model, knowledge: Knowledge) -> Explanation:
    captures, action = route.policy(Captures), route.action
    groups = (regex.captured(captures.pattern, seen.path or "") or ()) if captures else ()
    if isinstance(action, Forward):
        told = _shared(told, route, action, model, knowledge)
        return told if told.status else _forwarded(told, route, action, seen, groups)
    if isinstance(action, Redirect):
        parts = ((part in PATH_PARTS, seen.expand((part,), groups)) for part in action.location)
        location = "".join(with_plain_punctuation(text) if of_path else text for of_path, text in parts)
        location = _with_query(location, seen.query if action.keep_query else "")
        return structs.replace(told, status=action.status, location=location)
    if isinstance(action, Respond):
        return structs.replace(told, status=action.status, reason=route.origin.role)
    return structs.replace(told, status=503, reason=f"the route is shut: {action.reason}")


def _shared(
    told: Explanation, route: Route, action: Forward, model: Model, knowledge: Knowledge
) -> Explanation:
    total = sum(destination.weight for destination in action.destinations)
    shares = []
    for destination in action.destinations:
        target, percent = destination.target, 100 * destination.weight / total
        if isinstance(target, Respond):
            shares.append(Share(f"none, the gateway answers {target.status}", percent, target.status))
        else:
            problem = backend_problem(model, target.address, route.origin, knowledge)
            shares.append(Share(str(target.address), percent, 503 if problem else None, problem))
    unknowns = filter(None, (backend_unknown(backend.address, knowledge) for backend in action.backends()))
    told = structs.replace(told, shares=tuple(shares), unknowns=(*told.unknowns, *dict.fromkeys(unknowns)))
    if shares[0].status and all(share.status == shares[0].status for share in shares):
        reason = "; ".join(dict.fromkeys(share.problem for share in shares if share.problem))
        return structs.replace(told, status=shares[0].status, reason=reason)
    return told


def _forwarded(
    told: Explanation, route: Route, action: Forward, seen: Seen, groups: tuple[str, ...]
) -> Explanation:
    if call := route.policy(DubboCall) or route.policy(GrpcTranscoding):
        return structs.replace(told, call=call.describe())
    rewrite = route.policy(HostRewrite)
    host = seen.expand(rewrite.host, groups) if rewrite else seen.headers[":authority"]
    host = " or ".join(
        dict.fromkeys(each.host_rewrite or host for each in action.destinations if each.backend)
    )
    path = _path(route, seen, groups)
    if (route.policy(Transformation) or Transformation()).writes_query:  # with values that may be secret
        path = path.partition("?")[0] + "{transformed_query}"
    return structs.replace(told, forwarded_host=host, forwarded_path=path)


def _path(route: Route, seen: Seen, groups: tuple[str, ...]) -> str:
    if (rewrite := route.policy(PathRewrite)) is None:
        return seen.target
    path = seen.expand(rewrite.path, groups)
    query = "".join(
        as_argument(seen.expand((part,), groups)) if part in PATH_PARTS else seen.expand((part,), groups)
        for part in rewrite.query
    )
    target = _with_query(path if path.startswith("/") else f"/{path}", query)
    return _with_query(target, seen.query if rewrite.keep_query else "")


def _with_query(target: str, query: str) -> str:
    return f"{target}{'&' if '?' in target else '?'}{query}" if query else target
