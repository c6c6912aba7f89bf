from pygress.model.headers import ForwardedChain, HeaderEdit, HeaderEdits, Operation
from pygress.model.text import Source, Variable, constant
from pygress.outputs.envoy import filters
from pygress.outputs.envoy.draft import Draft
from pygress.outputs.envoy.wire import header_value
from pygress.proto.envoy import Fields


def header_edits(edits: HeaderEdits, draft: Draft) -> None:
    for name, items in header_fields(edits, draft).items():
        draft.fields.setdefault(name, []).extend(items)
    by_status = [
        {
            "name": edit.name,
            "value": draft.template(edit.value),
            "append": edit.operation is Operation.APPEND,
            "statuses": list(edit.statuses),
        }
        for edit in edits.response
        if edit.statuses
    ]
    if by_status:
        draft.script(filters.PREPARE).setdefault("response", {})["headers"] = by_status


def forwarded_chain(policy: ForwardedChain, draft: Draft) -> None:
    """The route table, which acts first, has moved the client's list to X-Original-Forwarded-For."""
    forwarding, name = draft.gateway().forwarding, "x-forwarded-for"
    is_edited = any(edit.name == name for edit in (draft.route.policy(HeaderEdits) or HeaderEdits()).request)
    if is_edited or (forwarding.trusts_scheme_and_host and forwarding.keeps_chain):
        return
    peer = "DOWNSTREAM" if forwarding.proxy_protocol else "DOWNSTREAM_DIRECT"
    draft.fields.setdefault("request_headers_to_remove", []).append(name)
    draft.fields.setdefault("request_headers_to_add", []).extend(
        header_value(name, value, True)
        for value in ("%REQ(x-original-forwarded-for)%", f"%{peer}_REMOTE_ADDRESS_WITHOUT_PORT%")
    )


def header_fields(edits: HeaderEdits, draft: Draft) -> Fields:
    """The fields that routes and weighted clusters have in common."""
    fields: Fields = {}
    for side, side_edits in (("request", edits.request), ("response", edits.response)):
        for edit in side_edits:
            if edit.statuses:
                continue
            if _removes(edit):
                fields.setdefault(f"{side}_headers_to_remove", []).append(edit.name)
            if edit.operation is not Operation.REMOVE:
                value = header_value(edit.name, draft.format(edit.value), edit.operation is Operation.APPEND)
                fields.setdefault(f"{side}_headers_to_add", []).append(value)
    return fields


def _removes(edit: HeaderEdit) -> bool:
    """Envoy skips a value that comes out empty, which would let the client's own through."""
    if edit.operation is not Operation.SET:
        return edit.operation is Operation.REMOVE
    reads_itself = {"x-forwarded-proto": Variable(Source.SCHEME), "x-request-id": Variable(Source.REQUEST_ID)}
    own = (Variable(Source.HEADER, edit.name), reads_itself.get(edit.name))
    return not constant(edit.value) and not any(part in own for part in edit.value)
