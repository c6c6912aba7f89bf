"""ConfigMaps whose keys are header names."""

from pygress.diagnostics import quoted
from pygress.frontends.annotations import kinds
from pygress.model.text import Text
from pygress.objects.core import ConfigMap


def header_map(config_map: ConfigMap) -> dict[str, Text]:
    """Raises ValueError, which never quotes a value."""
    kinds.check_header_count(len(config_map.data))
    headers = {}
    for name, value in sorted(config_map.data.items()):
        try:
            headers[kinds.editable_header(name)] = kinds.template(value.strip())
        except ValueError as error:
            raise ValueError(f"has an entry {quoted(name)} that {error}") from None
    return headers
