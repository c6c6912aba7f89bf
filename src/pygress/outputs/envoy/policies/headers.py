from pygress.model.headers import HeaderEdit, HeaderEdits, Operation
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
