"""What an engineer pastes into a search box: a URL, a host, an object, a Service's DNS name or a file."""

import re
from collections.abc import Iterable

from pygress.admin.state import Inventory
from pygress.diagnostics import Diagnostic, Ref
from pygress.model.routes import ANY_HOST

_NAME = r"[a-z0-9_*.-]+"
_URL = re.compile(rf"[a-z]+://(?:[^/@]*@)?({_NAME})(?::\d*)?(?:[/?#].*)?")
_HOST = re.compile(rf"({_NAME}\.[a-z0-9-]+)\.?(?::\d+)?(?:/.*)?")
_SERVICE_NAME = re.compile(r"([a-z0-9-]+)\.([a-z0-9-]+)\.svc(?:\..*)?")
_AS_KUBECTL_PRINTS = re.compile(r"(svc|ing|service|ingress|[a-z]+route)(?:\.[a-z0-9.]+)?/(.+)")
_KINDS = {"svc": "service", "ing": "ingress"}
_NUMBERS = re.compile(r"(:\d+){1,2}:?$")  # a port, or a file's line and column


class Search:
    def __init__(self, pasted: str, inventory: Inventory) -> None:
        self.text = pasted.strip().lower()
        url = _URL.fullmatch(self.text)
        named = url or _HOST.fullmatch(self.text)
        self.host = named[1].rstrip(".") if named else ""
        self._is_url = url is not None
        self._object, self._kind, self._name = _NUMBERS.sub("", self.text) or self.text, "", ""
        self._filed = inventory.objects_in_files(self._object) if "." in self._object else frozenset()
        if service := _SERVICE_NAME.fullmatch(self.host):
            self._kind, self._name = "service", f"{service[2]}/{service[1]}"
        elif printed := _AS_KUBECTL_PRINTS.fullmatch(self._object):
            self._kind, self._name = _KINDS.get(printed[1], printed[1]), printed[2]

    def finds_host(self, name: str) -> bool:
        is_covered = name[:2] == "*." and self.host.endswith(name[1:])
        return is_covered or name == self.host or self.text in name

    def falls_to(self, name: str) -> bool:
        """For a URL that no other host takes."""
        return self._is_url and name == ANY_HOST

    def finds_object(self, refs: Iterable[Ref]) -> bool:
        return any(map(self._finds, refs))

    def finds_diagnostic(self, diagnostic: Diagnostic) -> bool:
        file = diagnostic.position.file.lower() if diagnostic.position else ""
        is_named = self.finds_object(filter(None, (diagnostic.ref, diagnostic.about)))
        return is_named or self.text in str(diagnostic).lower() or self._object in file

    def _finds(self, ref: Ref) -> bool:
        kind, name = ref.kind.lower(), ref.qualified_name
        if kind == self._kind and self._name in (name, ref.name):
            return True
        return ref in self._filed or self._object in (f"{kind} {name}" if " " in self._object else name)
