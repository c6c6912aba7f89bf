"""Compression of responses."""

from pygress.frontends.annotations import kinds
from pygress.frontends.annotations.declaration import Option
from pygress.frontends.annotations.values import Values
from pygress.model.settings import Compression

_TEXT_TYPES = (
    *("text/css", "text/javascript", "text/plain", "text/x-component", "image/svg+xml", "image/x-icon"),
    *("font/opentype", "application/atom+xml", "application/javascript", "application/x-javascript"),
    *("application/json", "application/rss+xml", "application/vnd.ms-fontobject", "application/x-font-ttf"),
    *("application/x-web-app-manifest+json", "application/xhtml+xml", "application/xml"),
)


def _types_option(name: str) -> Option[tuple[str, ...]]:
    return Option(
        name,
        kinds.list_of("media types", kinds.line),
        "For these types, besides text/html; the usual text types by default.",
        note="`*` stands for the usual text types",
        differs_if=lambda text: "*" in kinds.words(text),
    )


GZIP = Option("use-gzip", kinds.BOOLEAN, "Compress responses with gzip.")
GZIP_LEVEL = Option("gzip-level", kinds.integer(1, 9), "How hard; 1 by default.")
GZIP_MIN = Option("gzip-min-length", kinds.COUNT, "From this many bytes; 256 by default.")
GZIP_TYPES = _types_option("gzip-types")
BROTLI = Option("enable-brotli", kinds.BOOLEAN, "Compress responses with Brotli, in preference to gzip.")
BROTLI_LEVEL = Option("brotli-level", kinds.integer(0, 11), "How hard; 4 by default.")
BROTLI_MIN = Option("brotli-min-length", kinds.COUNT, "From this many bytes; 20 by default.")
BROTLI_TYPES = _types_option("brotli-types")
KEYS = (GZIP, GZIP_LEVEL, GZIP_MIN, GZIP_TYPES, BROTLI, BROTLI_LEVEL, BROTLI_MIN, BROTLI_TYPES)


def build(values: Values) -> tuple[Compression, ...]:
    brotli = Compression(
        "brotli", _types(values, BROTLI_TYPES), values.get(BROTLI_MIN, 20), values.get(BROTLI_LEVEL, 4)
    )
    gzip = Compression(
        "gzip", _types(values, GZIP_TYPES), values.get(GZIP_MIN, 256), values.get(GZIP_LEVEL, 1)
    )
    return tuple(chosen for chosen, switch in ((brotli, BROTLI), (gzip, GZIP)) if values.get(switch))


def _types(values: Values, option: Option[tuple[str, ...]]) -> tuple[str, ...]:
    listed = values.get(option, ("*",))
    named = (name for name in listed if name != "*")
    return tuple(dict.fromkeys(("text/html", *named, *(_TEXT_TYPES if "*" in listed else ()))))
