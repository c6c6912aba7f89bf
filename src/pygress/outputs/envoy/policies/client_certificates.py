from msgspec import structs

from pygress.model.guards import ClientCheck
from pygress.model.matching import PLAIN_HTTP, Comparison, Condition, Subject
from pygress.outputs.envoy.draft import Draft
from pygress.outputs.envoy.matches import header_match
from pygress.outputs.envoy.route_labels import REFUSAL
from pygress.outputs.envoy.tls import AUTHORITY_HEADER, SUBJECT_HEADER, authority_id
from pygress.outputs.envoy.wire import header_value, plain_format, wrapped
from pygress.proto.envoy import Fields

_BLAME = {REFUSAL: "client-certificate"}


def client_check(check: ClientCheck, draft: Draft) -> None:
    """The handshake accepts any certificate, as nginx's does, so that the client gets a readable answer."""
    elsewhere = Condition(
        Subject.HEADER, AUTHORITY_HEADER, Comparison.EXACT, authority_id(check.authority), negate=True
    )
    misdirected: list[Fields] = [{"headers": [header_match(elsewhere)]}]
    if check.admits_plain_http:  # a proxy in front can call anything plain, so a certificate counts as TLS
        secure = header_match(structs.replace(PLAIN_HTTP, negate=not PLAIN_HTTP.negate))
        shown = {"tls_context": {"presented": wrapped(True)}}
        misdirected = [{"headers": [header_match(elsewhere), secure]}, misdirected[0] | shown]
    draft.refusals += ((match, _reply(421, "Misdirected request")) for match in misdirected)
    if check.required:
        absent = {"tls_context": {"presented": wrapped(False)}}
        draft.refusals.append((absent, _failure(check, "No client certificate was sent")))
    if check.verified:
        invalid = {"tls_context": {"presented": wrapped(True), "validated": wrapped(False)}}
        draft.refusals.append((invalid, _failure(check, "The client certificate is not valid")))
    if check.subject_pattern:
        stranger = Condition(
            Subject.HEADER, SUBJECT_HEADER, Comparison.REGEX, check.subject_pattern, negate=True
        )
        draft.refusals.append(
            ({"headers": [header_match(stranger)]}, _reply(403, "Client certificate unauthorized"))
        )


def _failure(check: ClientCheck, text: str) -> Fields:
    if not check.error_page:
        return _reply(400, text)
    location = header_value("location", plain_format(check.error_page))
    return {**_BLAME, "direct_response": {"status": 302}, "response_headers_to_add": [location]}


def _reply(status: int, text: str) -> Fields:
    return {**_BLAME, "direct_response": {"status": status, "body": {"inline_string": text + "\n"}}}
