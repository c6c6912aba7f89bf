"""The backends that cases name, and a gateway in front of them."""

import contextlib
import re

import yaml
from aiohttp import web

from tests.support.authority import Authority
from tests.support.cases.loading import SERVICES, Case
from tests.support.ports import free_port
from tests.support.traffic.echo import Echo
from tests.support.traffic.gateway import Gateway

_TROUBLE = re.compile(r"rejected|script log|\[lua\]|Traceback|internal-error", re.IGNORECASE)


class Lab(contextlib.ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        self.authority = Authority(folder / "authority")
        self.auth_calls = []
        handlers = {"a": None, "b": None, "c": None, "auth": self._authorise, "pages": _error_page}
        self.backends = {name: self.enter_context(Echo(name, handler=h)) for name, h in handlers.items()}
        self.ports = {name: backend.port for name, backend in self.backends.items()} | {"dead": free_port()}
        self._gateways = {}

    def gateway(self, *flags):
        """One process for each set of flags."""
        if flags not in self._gateways:
            folder = self.folder / f"gateway-{len(self._gateways)}"
            log = ("--access-log", folder / "access.log")
            self._gateways[flags] = self.enter_context(Gateway(folder, *log, *flags))
        return self._gateways[flags]

    def objects(self, case):
        return case.objects(self.ports, self.authority)

    def members(self, address):
        """The backends behind a Service. One that a case defines for itself may lead to any."""
        return SERVICES.get(address.rpartition("/")[2].partition(":")[0], self.ports)

    def deploy(self, text, *objects, dialect="nginx"):
        """Serve a case written in a test, with further manifests. Returns its host and its gateway."""
        case = Case("inline", yaml.safe_load(text), dialect)
        gateway = self.gateway(*case.flags)
        extra = (obj | {"metadata": obj["metadata"] | {"namespace": case.namespace}} for obj in objects)
        gateway.apply(
            *self.objects(case), *extra, file="objects.yaml" if case.alone else f"{case.namespace}.yaml"
        )
        return case.name(), gateway

    def trouble(self):
        """What the logs say of rejected configuration, failed scripts and crashes."""
        lines = (line for gateway in self._gateways.values() for line in gateway.log.splitlines())
        return list(filter(_TROUBLE.search, lines))

    async def _authorise(self, request):
        """Answers `x-auth-status`, 401 without it, and with the headers in `x-auth-header`."""
        seen = {name.lower(): ", ".join(request.headers.getall(name)) for name in request.headers}
        seen |= {":method": request.method, ":path": request.raw_path, ":body": await request.text()}
        self.auth_calls.append(seen | {":peer": request.transport.get_extra_info("peername")})
        response = web.Response(status=int(seen.get("x-auth-status", 401)), text="the service's own page")
        for line in filter(None, seen.get("x-auth-header", "").split("|")):
            name, _, value = line.partition(":")
            response.headers.add(name, value.strip())
        return response


async def _error_page(request):
    headers = {name.lower(): value for name, value in request.headers.items()}
    seen = {"backend": "pages", "path": request.raw_path, "headers": headers}
    return web.json_response(seen, status=int(headers.get("x-code", 200)), headers={"x-backend": "pages"})
