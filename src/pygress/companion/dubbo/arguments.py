"""A call's arguments and attachments, from the request."""

import math
import re
from urllib.parse import parse_qs, unquote_to_bytes

import msgspec

from pygress.companion.dubbo.errors import bad_request
from pygress.companion.dubbo.hessian_writer import Long
from pygress.http_server import ServerRequest
from pygress.model.rpc import DubboMethod, Parameter, ParameterSource

MAX_DEPTH = 64
MAX_QUERY_FIELDS = 1000

_BOXED = {"int": "Integer", "char": "Character"} | {
    name: name.title() for name in ("byte", "short", "long", "float", "double", "boolean")
}
_PRIMITIVE_OF = {name: name for name in _BOXED} | {f"java.lang.{box}": name for name, box in _BOXED.items()}
_BITS = {"byte": 8, "short": 16, "int": 32, "long": 64}
_STRING = "java.lang.String"
_COLLECTION = re.compile(r"java\.util\.(?:\w*List|\w*Set|Collection)|\[.*|.*\[\]")
_WHOLE = re.compile(r"[-+]?[0-9]{1,1000}")
_REAL = re.compile(r"[-+]?(?:[0-9]{1,1000}(?:\.[0-9]{0,1000})?|\.[0-9]{1,1000})(?:[eE][-+]?[0-9]{1,3})?")
_BIG_NUMBERS = {"java.math.BigInteger": _WHOLE, "java.math.BigDecimal": _REAL}
# Dubbo reads these to choose the service and how to decode the call, or to know who is calling.
_RESERVED = re.compile(
    r"path|interface|version|group|generic|method|dubbo|token|timeout|timeout-countdown|async|return|id|"
    r"input|output|serialization|proxy|application|remote\.application|consumer|signature|ak|timestamp|"
    r"dubbo[._].*|sys_callback_arg-.*|_.*|x-pygress-.*"
)


def arguments_of(method: DubboMethod, request: ServerRequest) -> list[object]:
    """The target's first segment is the companion's own."""
    path, _, query_text = request.target.partition(b"?")
    segments, query = path.split(b"/")[1:], _query(query_text)
    if query.keys() - {p.key for p in method.parameters if p.source is ParameterSource.QUERY}:
        raise bad_request("the query has a parameter that this call does not take")
    reads_body = any(
        p.source in (ParameterSource.BODY, ParameterSource.ENTIRE_BODY) for p in method.parameters
    )
    body = _json(request.body, "the body") if reads_body and request.body else None

    def given(parameter: Parameter) -> object:
        if parameter.source is ParameterSource.ENTIRE_BODY:
            return body
        if parameter.source is ParameterSource.BODY:
            if not isinstance(body, dict | None):
                raise bad_request("the body must be a JSON object")
            return (body or {}).get(parameter.key)
        if parameter.source is ParameterSource.QUERY:
            return _from_texts(query.get(parameter.key, []), parameter)
        if parameter.source is ParameterSource.HEADER:
            value = request.headers.get(parameter.key.encode())
            return _from_texts([] if value is None else [_text(value)], parameter)
        end = None if parameter.source is ParameterSource.PATH_TAIL else parameter.segment + 1
        return _from_texts([_text(unquote_to_bytes(b"/".join(segments[parameter.segment : end])))], parameter)

    return [_typed(given(parameter), parameter) for parameter in method.parameters]


def attachments_of(method: DubboMethod, request: ServerRequest) -> dict[str, str]:
    """`*` leaves out the names that mean something to Dubbo. To pass one of those, list it."""
    wanted, attachments = method.attached_headers, {}
    for raw_name, value in request.headers.items() if wanted else ():
        name = raw_name.decode("latin-1")
        if (name in wanted and name != "group") or ("*" in wanted and not _RESERVED.fullmatch(name)):
            attachments[name] = value.decode(errors="replace")
    return attachments


def _query(text: bytes) -> dict[str, list[str]]:
    try:
        return parse_qs(_text(text), keep_blank_values=True, errors="strict", max_num_fields=MAX_QUERY_FIELDS)
    except ValueError:
        raise bad_request(f"the query is not UTF-8, or has more than {MAX_QUERY_FIELDS} fields") from None


def _text(data: bytes) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError:
        raise bad_request("a parameter is not UTF-8") from None


def _json(data: bytes | str, what: str) -> object:
    try:
        return msgspec.json.decode(data)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        raise bad_request(f"{what} is not valid JSON") from None


def _from_texts(texts: list[str], parameter: Parameter) -> object:
    if not texts:
        return None
    is_plain = parameter.java_type == _STRING or parameter.java_type in _PRIMITIVE_OF
    if len(texts) == 1 and not is_plain and texts[0].startswith(("{", "[")):
        return _json(texts[0], parameter.key)
    if _COLLECTION.fullmatch(parameter.java_type):
        return texts
    if len(texts) > 1:
        raise bad_request(f"{parameter.key} is given more than once")
    return texts[0]


def _typed(value: object, parameter: Parameter) -> object:
    """Dubbo converts what is left to the declared type, but would let a number overflow in silence."""
    java_type, name = parameter.java_type, parameter.key or "the body"
    if value is None:
        if java_type in _BOXED:
            raise bad_request(f"{name} is required")
        return None
    if java_type == _STRING or java_type in _PRIMITIVE_OF or java_type in _BIG_NUMBERS:
        text = value if isinstance(value, str) else msgspec.json.encode(value).decode()
        if isinstance(value, dict | list) or (scalar := _scalar(text, java_type)) is None:
            raise bad_request(f"{name} is not a valid {java_type}")
        return scalar
    if isinstance(value, dict) and value.get("class") == java_type:
        value = {key: member for key, member in value.items() if key != "class"}
    _check_members(value, name, MAX_DEPTH)
    return value


def _scalar(text: str, java_type: str) -> object:
    if java_type in _BIG_NUMBERS:
        return text if _BIG_NUMBERS[java_type].fullmatch(text) else None
    primitive = _PRIMITIVE_OF.get(java_type)
    if primitive in _BITS:
        limit = 1 << _BITS[primitive] - 1
        if not (_WHOLE.fullmatch(text) and -limit <= int(text) < limit):
            return None
        return Long(text) if primitive == "long" else int(text)
    if primitive in ("float", "double"):
        return float(text) if _REAL.fullmatch(text) and math.isfinite(float(text)) else None
    if primitive == "boolean":
        return {"true": True, "false": False}.get(text.lower())
    return text if primitive is None or (len(text) == 1 and ord(text) < 0x10000) else None


def _check_members(value: object, name: str, depth_left: int) -> None:
    if not isinstance(value, dict | list):
        return
    if not depth_left:
        raise bad_request(f"{name} is nested more than {MAX_DEPTH} deep")
    if isinstance(value, dict) and "class" in value:
        # A provider instantiates whatever class this names.
        raise bad_request(f"{name} has a member named class")
    for member in value.values() if isinstance(value, dict) else value:
        _check_members(member, name, depth_left - 1)
