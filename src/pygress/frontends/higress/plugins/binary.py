"""Whether stock Envoy can link a Wasm module, by its imports and exports."""

from collections.abc import Iterator

_HEADER = b"\0asm\1\0\0\0"
_IMPORTS, _EXPORTS = 2, 7
_FUNCTION = 0
_STANDARD_ABIS = {f"proxy_abi_version_{version}" for version in ("0_1_0", "0_2_0", "0_2_1")}
_HIGRESS_NAMES = {
    "proxy_abi_version_0_2_100",
    "proxy_redis_init",
    "proxy_redis_call",
    "proxy_inject_encoded_data_to_filter_chain",
    "proxy_get_upstream_hosts",
    "proxy_set_upstream_override_host",
}
_MAX_ENTRIES = 100_000


class _Cursor:
    """Raises ValueError at the end of its bytes."""

    def __init__(self, data: memoryview) -> None:
        self.rest = data

    def take(self, size: int) -> memoryview:
        if size > len(self.rest):
            raise ValueError
        taken, self.rest = self.rest[:size], self.rest[size:]
        return taken

    def number(self) -> int:
        value = 0
        for shift in range(0, 35, 7):
            byte = self.take(1)[0]
            value |= (byte & 0x7F) << shift
            if byte < 0x80:
                return value
        raise ValueError

    def block(self) -> memoryview:
        return self.take(self.number())


def unfitness(code: bytes) -> str:
    """Why the module cannot load, in words that follow "the module". Empty if only Envoy could tell."""
    try:
        names = set(_linked_names(code))
    except ValueError:
        return "is not valid WebAssembly"
    if private := sorted(names & _HIGRESS_NAMES):
        return (
            f"needs Higress's private ABI ({', '.join(private)}), which stock Envoy lacks; "
            "build it with a standard proxy-wasm SDK"
        )
    return "" if names & _STANDARD_ABIS else "exports no proxy-wasm ABI version that Envoy knows"


def needs_private_abi(code: bytes) -> bool:
    try:
        return not _HIGRESS_NAMES.isdisjoint(_linked_names(code))
    except ValueError:
        return False


def _linked_names(code: bytes) -> Iterator[str]:
    if not code.startswith(_HEADER):
        raise ValueError
    module = _Cursor(memoryview(code)[len(_HEADER) :])
    for _ in range(_MAX_ENTRIES):
        if not module.rest:
            return
        kind, section = module.number(), _Cursor(module.block())
        if kind in (_IMPORTS, _EXPORTS):
            yield from _entries(section, imported=kind == _IMPORTS)
    raise ValueError


def _entries(section: _Cursor, imported: bool) -> Iterator[str]:
    for _ in range(min(section.number(), _MAX_ENTRIES)):
        if imported:
            section.block()  # the module that supplies it
        yield str(section.block(), "utf-8")
        if section.number() != _FUNCTION and imported:
            return  # other imports have other shapes, and Envoy supplies none of them
        section.number()
