from msgspec import Struct

from pygress.diagnostics import Code, Diagnostic, Effect, Field, Ref
from pygress.frontends.annotations import kinds
from pygress.frontends.annotations.declaration import Option
from pygress.frontends.annotations.family import Family
from pygress.frontends.annotations.http2rpc import dubbo, grpc
from pygress.frontends.annotations.values import Values
from pygress.frontends.resolve.lookup import Lookup
from pygress.model.rpc import DubboCall, GrpcTranscoding
from pygress.objects.fields import Fields, Malformed
from pygress.objects.higress import Http2Rpc

NAME = Option(
    "rpc-destination-name",
    kinds.matching("name of an Http2Rpc", r"[a-z0-9][a-z0-9.-]{0,252}"),
    "The Http2Rpc that turns requests into Dubbo or gRPC calls to the backend.",
    higress_only=True,
)


class Rpc(Struct, frozen=True):
    service: dubbo.DubboService | GrpcTranscoding
    field: Field


def build(values: Values) -> Rpc | None:
    if (name := values.get(NAME)) is None:
        return None
    at, lookup = values.where(NAME), values.lookup
    ref = Ref("Http2Rpc", lookup.options.controller_namespace or at.ref.namespace, name)
    if (http2rpc := _find(ref, lookup)) is None:
        message = f"{at.name} names {ref}, which does not exist"
        values.diagnostics.append(
            Diagnostic(Code.MISSING_RESOURCE, at.ref, at.field, message, at.on_error, about=ref)
        )
        return None
    unknown: list[tuple[Field, str]] = []
    try:
        return Rpc(_read(http2rpc, lookup, unknown), at.field)
    except Malformed as error:
        code, about = (
            (error.code, error.missing) if isinstance(error, grpc.Unreachable) else (Code.BAD_VALUE, None)
        )
        values.report(NAME, Code.BAD_BACKEND, f"names {http2rpc.ref}, which has an error")
        values.diagnostics.append(
            Diagnostic(code, http2rpc.ref, error.field, str(error), at.on_error, about=about)
        )
        return None
    finally:
        values.diagnostics += (
            Diagnostic(Code.UNKNOWN_FIELD, http2rpc.ref, field, problem, Effect.IGNORED)
            for field, problem in unknown
        )


def _find(ref: Ref, lookup: Lookup) -> Http2Rpc | None:
    """Without a controller's namespace it may be in any, and the Ingress's own comes first."""
    http2rpc = lookup.find(Http2Rpc, ref.namespace, ref.name)
    if http2rpc or lookup.options.controller_namespace:
        return http2rpc
    return next((other for other in lookup.all_of(Http2Rpc) if other.ref.name == ref.name), None)


def _read(
    http2rpc: Http2Rpc, lookup: Lookup, unknown: list[tuple[Field, str]]
) -> dubbo.DubboService | GrpcTranscoding:
    spec = Fields(http2rpc.spec, ("spec",))
    unknown += spec.strangers("dubbo", "grpc")
    if bool(spec.child("dubbo")) == bool(spec.child("grpc")):
        raise Malformed(spec.path, "must have either dubbo or grpc")
    if spec.child("dubbo"):
        return dubbo.read(spec.child("dubbo"), unknown)
    return grpc.read(spec.child("grpc"), http2rpc.ref, lookup, unknown)


FAMILY = Family(
    "Dubbo and gRPC", (NAME,), build, produces=(DubboCall, GrpcTranscoding), on_error=Effect.ROUTE_DENIED
)
