"""Work for the auth script besides authentication. Each step names its function in Lua as its `kind`."""

from typing import Literal

from pygress.model.text import Source, Variable
from pygress.outputs.envoy import filters
from pygress.outputs.envoy.draft import Draft, variable_key
from pygress.proto.envoy import Fields

# In the order in which they run. The route's authentication and quotas come after the screens.
Place = Literal["early", "screens", "late", "pages", "response"]


def add_step(place: Place, step: Fields, draft: Draft) -> None:
    draft.script(filters.AUTH).setdefault("steps", {}).setdefault(place, []).append(step)


def noted(draft: Draft, source: Source, name: str = "") -> str:
    """The key under which a step of the response finds this part of the request."""
    variable = Variable(source, name)
    draft.template((variable,))
    return variable_key(variable)
