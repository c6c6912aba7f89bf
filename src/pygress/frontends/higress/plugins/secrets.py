"""`${secret.[namespace/]name.key}` in a plugin's settings."""

import json
import re

from pygress.diagnostics import Code, Ref
from pygress.frontends.annotations.values import may_read
from pygress.frontends.resolve.lookup import Lookup
from pygress.model.text import Sensitive
from pygress.objects.core import Secret
from pygress.objects.mentions import SECRET_REFERENCE

MAX_BYTES = 1 << 20
MAX_DEPTH = 64


class Unusable(Exception):
    """Its words follow the field's name, and quote no value."""

    def __init__(self, code: Code, problem: str, about: Ref | None = None) -> None:
        super().__init__(problem)
        self.code = code
        self.about = about


class Filler:
    """Fills in the Secrets for one object, or raises `Unusable`."""

    def __init__(self, owner: Ref, lookup: Lookup) -> None:
        self._owner = owner
        self._lookup = lookup
        self._room = MAX_BYTES

    def json(self, value: object) -> Sensitive:
        """Secrets go in before encoding, so no quote in one can change the structure."""
        try:
            text = json.dumps(
                self._filled(value, MAX_DEPTH), allow_nan=False, default=str, ensure_ascii=False
            )
            return Sensitive(text.encode())
        except ValueError:
            raise Unusable(Code.BAD_VALUE, "cannot be written as JSON") from None

    def text(self, text: str) -> str:
        self._spend(len(text))
        if "${secret." in SECRET_REFERENCE.sub("", text):  # or the reference itself would be the password
            raise Unusable(Code.BAD_VALUE, "holds a reference that is not ${secret.[namespace/]name.key}")
        return SECRET_REFERENCE.sub(self._value, text)

    def _filled(self, value: object, depth: int) -> object:
        self._spend(1)
        if depth < 0:
            raise Unusable(Code.BAD_VALUE, f"is nested more than {MAX_DEPTH} levels deep")
        if isinstance(value, dict):
            return {self.text(str(key)): self._filled(item, depth - 1) for key, item in value.items()}
        if isinstance(value, list):
            return [self._filled(item, depth - 1) for item in value]
        return self.text(value) if isinstance(value, str) else value

    def _value(self, reference: re.Match[str]) -> str:
        namespace, name, key = reference.groups()
        ref = Ref("Secret", namespace or self._owner.namespace, name)
        if not may_read(self._owner, ref, self._lookup):
            problem = f"names {ref}, in a namespace that is not shared (--shared-namespace)"
            raise Unusable(Code.FOREIGN_REFERENCE, problem)
        if (secret := self._lookup.find(Secret, ref.namespace, ref.name)) is None:
            raise Unusable(Code.MISSING_SECRET, f"names {ref}, which does not exist", ref)
        if key not in secret.data:
            raise Unusable(Code.BAD_SECRET, f"names the key {key!r}, which {ref} lacks")
        self._spend(len(secret.data[key]))
        try:
            return secret.data[key].decode()
        except UnicodeDecodeError:
            raise Unusable(Code.BAD_SECRET, f"names the key {key!r} of {ref}, which is not text") from None

    def _spend(self, size: int) -> None:
        self._room -= size
        if self._room < 0:
            raise Unusable(Code.BAD_VALUE, f"is larger than {MAX_BYTES >> 20} MiB")
