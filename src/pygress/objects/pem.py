"""A TLS Secret that the command line names, in place of a manifest."""

from typing import NamedTuple

from pygress.diagnostics import Ref


class PemFiles(NamedTuple):
    secret: Ref
    certificate: str
    key: str
