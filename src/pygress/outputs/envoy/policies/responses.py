from pygress.model.policies import Cors, ErrorPages, ResponseRewrites
from pygress.model.text import Source, Variable
from pygress.outputs.envoy import filters
from pygress.outputs.envoy.clusters import cluster_name
from pygress.outputs.envoy.draft import Draft
from pygress.outputs.envoy.wire import header_value
from pygress.proto.envoy import Fields

_SOURCE_HEADER = "x-pygress-source"


def cors(policy: Cors, draft: Draft) -> None:
    """Envoy's own filter answers `*` with the caller's origin, which would give any site the credentials."""
    draft.script(filters.PREPARE)["cors"] = {
        "origins": dict.fromkeys(policy.origins, True),
        "headers": cors_headers(policy),
        "all_options": policy.answers_all_options,
        **({"as_envoy": True} if policy.as_envoy else {}),
    }


def cors_headers(policy: Cors) -> dict[str, str]:
    headers = {
        "access-control-allow-credentials": "true" if policy.credentials else "",
        "access-control-allow-methods": policy.methods,
        "access-control-allow-headers": policy.headers,
        "access-control-expose-headers": policy.exposed_headers,
        "access-control-max-age": str(policy.max_age),
    }
    return {name: value for name, value in headers.items() if value}


def response_rewrites(policy: ResponseRewrites, draft: Draft) -> None:
    _response(draft)["replacements"] = [
        {
            "part": replacement.part.value,
            "old": draft.template(replacement.old),
            "new": draft.template(replacement.new),
        }
        for replacement in policy.replacements
    ]


def error_pages(policy: ErrorPages, draft: Draft) -> None:
    """Fetched from Lua: an internal redirect would match again, with other guards than the route's."""
    query = (Variable(Source.QUERY_MARK), Variable(Source.QUERY)) if policy.relays_request else ()
    _response(draft)["errors"] = {
        "path": draft.template(("/", *query)),
        "relays_request": policy.relays_request,
        "statuses": dict.fromkeys(map(str, policy.statuses), True),
        "cluster": cluster_name(policy.backend),
        "authority": draft.template((Variable(Source.HEADER, ":authority"),)),
        "method": draft.template((Variable(Source.METHOD),)),
        "details": {name: draft.template(value) for name, value in policy.details},
        "source_header": _SOURCE_HEADER if policy.gateway_errors_only else "",
    }
    if policy.gateway_errors_only:
        source = header_value(_SOURCE_HEADER, "%RESPONSE_FLAGS%|%UPSTREAM_HOST%")
        draft.fields.setdefault("response_headers_to_add", []).append(source)


def _response(draft: Draft) -> Fields:
    settings: Fields = draft.script(filters.PREPARE).setdefault("response", {})
    return settings
