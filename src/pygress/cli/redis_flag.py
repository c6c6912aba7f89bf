"""`--redis`, which the companion uses and the control plane only needs to know of."""

from urllib.parse import urlsplit

import click

from pygress.cli.option import option
from pygress.model.text import Sensitive


def _checked(_context: click.Context, _parameter: click.Parameter, text: str | None) -> Sensitive | None:
    """The URL may hold a password, so no message quotes it."""
    if not text:
        return None
    text = "redis" + text.removeprefix("valkey") if text.startswith("valkey") else text
    try:
        parts = urlsplit(text)
        is_valid = parts.scheme in ("redis", "rediss") and parts.hostname and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid:
        raise click.BadParameter(
            "must look like redis://[USER:PASSWORD@]HOST[:PORT][/DB], or rediss:// for TLS"
        )
    return Sensitive(text.encode())


REDIS = option(
    "--redis",
    metavar="URL",
    callback=_checked,
    help="Redis or Valkey, for shared rate limits. PYGRESS_REDIS_PASSWORD may hold its password.",
)
