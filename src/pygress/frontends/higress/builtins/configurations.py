"""One rule's configuration, and what becomes of its routes if that is broken."""

import json

from pygress.diagnostics import Effect
from pygress.frontends.higress.builtins.effects import Effects
from pygress.frontends.higress.builtins.reading import PluginReading
from pygress.model.plugins import Rule
from pygress.model.routes import Shut
from pygress.objects.fields import Fields, Malformed

_DISABLE = "_disable_"


def configuration_of(rule: Rule) -> Fields | None:
    """None if it cannot be read, which has been reported."""
    return Fields(json.loads(rule.configuration.reveal()), rule.field) if rule.configuration else None


def enabled(config: Fields) -> Fields | None:
    """None for a rule that switches the plugin off."""
    rest = {key: value for key, value in config.raw.items() if key != _DISABLE}
    return None if config.flag(_DISABLE) else Fields(rest, config.path)


def failed(reading: PluginReading, error: Malformed | None = None) -> Effects:
    """Without an error, the cause has been reported."""
    is_guard = reading.built_in.is_guard
    if error:
        reading.fault(error, Effect.ROUTE_DENIED if is_guard else Effect.NOT_ENFORCED)
    reason = f"bad-plugin: {reading.ref}: {error or 'its configuration cannot be used'}"
    return Effects(answer=Shut(reason, reading.ref)) if is_guard else Effects()
