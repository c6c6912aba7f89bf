from pygress.model.rule_filters import CrossOrigin, ExternalAuthorization, HeaderAffinity, Mirrors
from pygress.model.text import Source
from pygress.outputs.envoy import filters
from pygress.outputs.envoy.clusters import cluster_name
from pygress.outputs.envoy.draft import Draft
from pygress.outputs.envoy.filter_slot import filled_slot, running
from pygress.outputs.envoy.policies import resilience, stickiness
from pygress.outputs.envoy.policies.steps import add_step, noted
from pygress.outputs.envoy.wire import duration, named, safe_regex, wrapped
from pygress.proto.envoy import Fields, typed

_TIMEOUT = duration(10)
# They describe the service's answer, and would corrupt the request that they were copied to.
_OF_THE_ANSWER = (
    "content-(?:length|type|encoding)|transfer-encoding|connection|keep-alive|date|server|x-envoy-.*"
)


def cross_origin(policy: CrossOrigin, draft: Draft) -> None:
    exact = [{"exact": origin} for origin in policy.origins if "*" not in origin]
    fields = {
        "allow_origin_string_match": [
            *exact,
            *({"safe_regex": safe_regex(each)} for each in policy.patterns()),
        ],
        "allow_methods": ", ".join(policy.methods),
        "allow_headers": ", ".join(policy.headers),
        "expose_headers": ", ".join(policy.exposed_headers),
        "max_age": str(policy.max_age),
        "allow_credentials": wrapped(policy.credentials),
        "forward_not_matching_preflights": wrapped(False),
    }
    draft.filter_configs[filters.CORS] = typed(filters.HTTP + "cors.v3.cors.CorsPolicy", fields)
    if policy.is_sole_source:
        step = {
            "kind": "cross_origin",
            "method": noted(draft, Source.METHOD),
            "origin": noted(draft, Source.HEADER, "origin"),
            "asked": noted(draft, Source.HEADER, "access-control-request-method"),
        }
        add_step("response", step, draft)


def mirrors(policy: Mirrors, draft: Draft) -> None:
    for mirror in policy.mirrors:
        resilience.mirror(mirror, draft)


def header_affinity(policy: HeaderAffinity, draft: Draft) -> None:
    state = typed(
        "envoy.extensions.http.stateful_session.header.v3.header.HeaderBasedSessionState",
        {"name": policy.header},
    )
    stickiness.keep_session(named("envoy.http.stateful_session.header", state), draft)


def external_authorization(policy: ExternalAuthorization, draft: Draft) -> None:
    fields = _grpc_service(policy) if policy.grpc else _http_service(policy)
    fields |= {"transport_api_version": "V3", "status_on_error": {"code": "ServiceUnavailable"}}
    fields["disallowed_headers"] = {"patterns": [{"prefix": "x-pygress-"}]}
    if policy.sent_headers:
        fields["allowed_headers"] = _any_of(policy.sent_headers)
    if policy.max_body_bytes:
        fields["with_request_body"] = {
            "max_request_bytes": policy.max_body_bytes,
            "pack_as_bytes": policy.grpc,
        }
    chain = [*_without_forgeries(policy), typed(filters.HTTP + "ext_authz.v3.ext_authz.ExtAuthz", fields)]
    draft.filter_configs[filters.AUTHORIZATION] = filled_slot(
        {"on_no_match": running(*(named("authorization", each) for each in chain))}
    )


def _grpc_service(policy: ExternalAuthorization) -> Fields:
    service = {"cluster_name": cluster_name(policy.backend), "authority": "authorization"}
    return {"grpc_service": {"envoy_grpc": service, "timeout": _TIMEOUT}}


def _http_service(policy: ExternalAuthorization) -> Fields:
    everything = {"patterns": [{"safe_regex": safe_regex("[^:]+")}]}
    copied = _any_of(policy.copied_headers) if policy.copied_headers else everything
    service = {
        "server_uri": {
            "uri": "http://authorization",
            "cluster": cluster_name(policy.backend),
            "timeout": _TIMEOUT,
        },
        "path_prefix": policy.path_prefix,
        "authorization_response": {"allowed_upstream_headers": copied},
    }
    rules = {"disallow_system": wrapped(True), "disallow_expression": safe_regex(_OF_THE_ANSWER)}
    return {"http_service": service, "decoder_header_mutation_rules": rules}


def _without_forgeries(policy: ExternalAuthorization) -> list[Fields]:
    """The backend believes these to come from the service, also when that sends none."""
    asked = (*policy.sent_headers, "authorization", "host")
    removals = [{"remove": name} for name in policy.copied_headers if name not in asked]
    mutation = filters.HTTP + "header_mutation.v3.header_mutation.HeaderMutation"
    return [typed(mutation, {"mutations": {"request_mutations": removals}})] if removals else []


def _any_of(names: tuple[str, ...]) -> Fields:
    return {"patterns": [{"exact": name} for name in names]}
