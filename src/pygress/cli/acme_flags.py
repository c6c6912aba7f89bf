"""The flags of automatic certificates."""

from pathlib import Path
from typing import Any

import click

from pygress.app.settings import AcmeSettings
from pygress.cli.option import FILE, Decorator, option, shaped

_DEFAULT = AcmeSettings()


OPTING_IN: list[Decorator] = [
    option(
        "--acme-email",
        type=shaped("an email address", r"[^@\s,]+@[^@\s,]+"),
        metavar="ADDRESS",
        help="Obtain certificates for the hosts that opt in. This accepts the authority's terms.",
    ),
    option("--acme-all-hosts", is_flag=True, help="Opt in every host. Only for files, not for a cluster."),
]
ORDERING: list[Decorator] = [
    option(
        "--acme-directory",
        type=shaped("an https:// URL", r"https://\S+"),
        default=_DEFAULT.acme_directory,
        metavar="URL",
        help="The certificate authority.",
    ),
    option("--acme-ca", type=FILE, help="Whom to trust for that URL, as PEM. By default: the usual roots."),
    option(
        "--acme-orders-per-hour",
        type=click.IntRange(1, 1000),
        default=_DEFAULT.acme_orders_per_hour,
        help="For each namespace.",
    ),
    option(
        "--state-dir",
        type=click.Path(file_okay=False, path_type=Path),
        help="Where keys and certificates are kept, without a cluster.",
    ),
]


def take_settings(values: dict[str, Any]) -> AcmeSettings:
    """Moves these flags out of `values`, and adds the ledger's name."""
    is_server = "state_dir" in values
    given = {name: values.pop(name, None) for name in AcmeSettings.__struct_fields__}
    wishes = AcmeSettings(**{name: value for name, value in given.items() if value is not None})
    if values["acme_all_hosts"] and (values["kubernetes"] or not wishes.acme_email):
        raise click.UsageError("--acme-all-hosts needs --acme-email, and cannot go with a cluster")
    if wishes.acme_email:
        if is_server and not (values["kubernetes"] or wishes.state_dir):
            raise click.UsageError("--acme-email needs --state-dir, where keys outlive a restart")
        values["acme_ledger_name"] = f"{values.get('election_id', 'pygress-leader')}-acme"
    return wishes
