"""Which route takes a request, why, and what happens to it. It reads the model, as the renderers do."""

from pygress.explain.explanation import Explanation
from pygress.explain.knowledge import Knowledge
from pygress.explain.request import RequestSpec
from pygress.explain.text import as_text
from pygress.explain.verdict import explain

__all__ = ["Explanation", "Knowledge", "RequestSpec", "as_text", "explain"]
