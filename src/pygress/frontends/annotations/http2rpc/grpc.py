"""`spec.grpc`: a descriptor set in a ConfigMap, and the services of it to offer as JSON."""

from pygress.diagnostics import Code, Field, Ref, quoted
from pygress.frontends.annotations import kinds
from pygress.frontends.annotations.values import may_read
from pygress.frontends.resolve.lookup import Lookup
from pygress.model.rpc import GrpcTranscoding
from pygress.objects.core import ConfigMap
from pygress.objects.fields import Fields, Malformed

_FLAGS = ("autoMapping", "preserveFieldNames", "printDefaults", "ignoreUnknownQueryParameters")


class Unreachable(Malformed):
    """The ConfigMap does not exist, or may not be read."""

    def __init__(self, field: Field, problem: str, code: Code, missing: Ref | None = None) -> None:
        super().__init__(field, problem)
        self.code = code
        self.missing = missing


def read(spec: Fields, owner: Ref, lookup: Lookup, unknown: list[tuple[Field, str]]) -> GrpcTranscoding:
    from pygress.proto.transcoding import transcodable  # loads modules that most gateways never need

    unknown += spec.strangers("descriptorSet", "services", *_FLAGS)
    source = spec.child("descriptorSet")
    unknown += source.strangers("configMapName", "key")
    flags = [spec.flag(name) for name in _FLAGS]
    services = tuple(dict.fromkeys(spec.texts("services")))
    if not services:
        raise Malformed((*spec.path, "services"), "must name at least one service, as package.Service")
    try:
        descriptor_set = transcodable(_descriptor_set(source, owner, lookup), services, flags[0])
    except ValueError as error:
        raise Malformed(source.path, str(error)) from None
    return GrpcTranscoding(descriptor_set, services, *flags)


def _descriptor_set(source: Fields, owner: Ref, lookup: Lookup) -> bytes:
    field = (*source.path, "configMapName")
    try:
        namespace, name = kinds.OBJECT_NAME.parse(source.text("configMapName").strip())
    except ValueError:
        raise Malformed(field, "must name a ConfigMap") from None
    ref = Ref("ConfigMap", namespace or owner.namespace, name)
    if not may_read(owner, ref, lookup):
        problem = f"names {ref}, in a namespace that is not shared (--shared-namespace)"
        raise Unreachable(field, problem, Code.FOREIGN_REFERENCE)
    if (config_map := lookup.find(ConfigMap, ref.namespace, ref.name)) is None:
        raise Unreachable(field, f"names {ref}, which does not exist", Code.MISSING_CONFIGMAP, ref)
    keys = list(config_map.binary_data)
    key = source.text("key") or (keys[0] if len(keys) == 1 else "")
    if key not in keys:
        problem = f"must be a key of the binaryData of {ref}, which has {quoted(', '.join(keys), 200)}"
        raise Malformed((*source.path, "key"), problem)
    return config_map.binary_data[key]
