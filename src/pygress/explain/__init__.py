"""Which route takes a request, why, and what happens to it. It reads the model, as the renderers do."""

from pygress.explain.request import RequestSpec
from pygress.explain.text import as_text
from pygress.explain.verdict import Explanation, explain

__all__ = ["Explanation", "RequestSpec", "as_text", "explain"]
