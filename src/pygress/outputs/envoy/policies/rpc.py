import msgspec

from pygress.model.rpc import DUBBO_HEADER, DUBBO_PREFIX, DubboCall, GrpcTranscoding
from pygress.outputs.envoy import filters
from pygress.outputs.envoy.draft import Draft
from pygress.outputs.envoy.profile import COMPANION_CLUSTER
from pygress.outputs.envoy.wire import header_value, plain_format, safe_regex, wrapped
from pygress.proto.envoy import typed

_MAX_MESSAGE_BYTES = 8 << 20


def dubbo_call(call: DubboCall, draft: Draft) -> None:
    """The header replaces the client's, and the prefix keeps requests off the companion's other paths."""
    instructions = header_value(DUBBO_HEADER, plain_format(msgspec.json.encode(call).decode()))
    draft.fields.setdefault("request_headers_to_add", []).append(instructions)
    draft.forwarding["cluster"] = COMPANION_CLUSTER
    draft.forwarding["regex_rewrite"] = {"pattern": safe_regex("^/"), "substitution": f"{DUBBO_PREFIX}/"}
    draft.keeps_clean_path = True


def grpc_transcoding(transcoding: GrpcTranscoding, draft: Draft) -> None:
    fields = {
        "proto_descriptor_bin": transcoding.descriptor_set,
        "services": transcoding.services,
        "auto_mapping": transcoding.auto_mapping,
        "match_incoming_request_route": True,  # or the gRPC path would be routed again, past the guards
        "convert_grpc_status": True,
        "url_unescape_spec": "ALL_CHARACTERS",
        "query_param_unescape_plus": True,
        "print_options": {
            "preserve_proto_field_names": transcoding.keeps_field_names,
            "always_print_primitive_fields": transcoding.prints_defaults,
        },
        "ignore_unknown_query_parameters": transcoding.ignores_unknown_query,
        "request_validation_options": {
            "reject_unknown_method": True,
            "reject_unknown_query_parameters": not transcoding.ignores_unknown_query,
            "reject_binding_body_field_collisions": True,
        },
        "max_request_body_size": wrapped(_MAX_MESSAGE_BYTES),
        "max_response_body_size": wrapped(_MAX_MESSAGE_BYTES),
    }
    draft.filter_configs[filters.TRANSCODER] = typed(filters.GRPC_JSON, fields)
    draft.keeps_clean_path = True
