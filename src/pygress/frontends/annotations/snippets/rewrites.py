"""The directives that edit the cookies and redirects of a backend's response."""

from collections.abc import Callable

from pygress.frontends.annotations import kinds
from pygress.frontends.annotations.snippets.syntax import Directive
from pygress.model.policies import Replacement, ResponsePart
from pygress.model.text import Text

PARTS = {
    "proxy_cookie_domain": ResponsePart.COOKIE_DOMAIN,
    "proxy_cookie_path": ResponsePart.COOKIE_PATH,
    "proxy_cookie_flags": ResponsePart.COOKIE_FLAGS,
    "proxy_redirect": ResponsePart.LOCATION,
}
_EVERY_COOKIE = ("~", "~*", "~.", "~.*", "~.+", "~^", "~^.*$", "~*.*")
_FLAGS = {
    "secure": "Secure",
    "httponly": "HttpOnly",
    **{f"samesite={value.lower()}": f"SameSite={value}" for value in ("Strict", "Lax", "None")},
    **{f"no{name}": f"-{name}" for name in ("secure", "httponly", "samesite")},
}


def replacement(directive: Directive, expand: Callable[[str], Text]) -> Replacement | None:
    """Raises ValueError."""
    part = PARTS[directive.name]
    if directive.arguments in (("off",), ("default",)):
        return None
    old, *new = directive.expect(2, 4 if part is ResponsePart.COOKIE_FLAGS else 2)
    if part is ResponsePart.COOKIE_FLAGS and old in _EVERY_COOKIE:
        old = ""
    if old.startswith("~"):
        raise ValueError("is a regex, and only plain text is supported here")
    if part is not ResponsePart.COOKIE_FLAGS:
        return Replacement(part, expand(kinds.line(old)), expand(kinds.line(new[0])))
    if not all(flag.lower() in _FLAGS for flag in new):
        raise ValueError(f"is not one of {', '.join(_FLAGS)}")
    return Replacement(part, expand(kinds.line(old)), (" ".join(_FLAGS[flag.lower()] for flag in new),))
