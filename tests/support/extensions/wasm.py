"""Modules, their archives, and a store that follows WasmPlugins."""

import asyncio
import base64
import contextlib
import functools
import gzip
import hashlib
import inspect
import io
import json
import ssl
import tarfile

from pygress.diagnostics import Ref
from pygress.objects import Secret, WasmPlugin
from pygress.sources.store import Store
from pygress.sources.wasm import WasmModules
from tests.support.waiting import await_until

ONE, TWO = (b"\0asm\1\0\0\0\0\4\3" + name for name in (b"one", b"two"))
# It imports one function and exports the version of the ABI, but has no code for Envoy to load.
SKELETON = b"\0asm\1\0\0\0\2\x09\1\3env\1f\0\0\7\x1b\1\x17proxy_abi_version_0_2_1\0\0"


def sha256(data):
    return hashlib.sha256(data).hexdigest()


def archive(files):
    output = io.BytesIO()
    with tarfile.open(fileobj=output, mode="w") as tar:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))
    return gzip.compress(output.getvalue(), mtime=0)


def server_tls(certificate, key):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    return context


def pull_secret(registry, login):
    config = {"auths": {registry: {"auth": base64.b64encode(login.encode()).decode()}}}
    return Secret(Ref("Secret", "default", "pull"), {".dockerconfigjson": json.dumps(config).encode()})


class Plugins:
    def __init__(self):
        self.store = Store()
        self.source = WasmModules(self.store, None)

    def put(self, name="plugin", **spec):
        self.store.put("test", WasmPlugin(Ref("WasmPlugin", "default", name), spec))

    def module(self, name="plugin"):
        return self.store.get(Ref("WasmModule", "default", name))

    async def load(self, name="plugin", **spec):
        """A new plugin's code, or its problem."""
        self.put(name, **spec)
        module = await await_until(lambda: self.module(name), "an outcome")
        return module.code or module.problem

    async def expect(self, code, name="plugin"):
        await await_until(lambda: self.module(name) and self.module(name).code == code, "the module")


def following(test):
    """Runs a coroutine as a test. Its first argument is a `Plugins` whose source is running."""

    async def run(fixtures):
        plugins = Plugins()
        task = asyncio.create_task(plugins.source.run())
        try:
            await test(plugins, **fixtures)
        finally:
            task.cancel()
            with contextlib.suppress(asyncio.CancelledError):
                await task
        assert asyncio.all_tasks() == {asyncio.current_task()}

    @functools.wraps(test)
    def wrapper(**fixtures):
        asyncio.run(run(fixtures))

    wrapper.__signature__ = inspect.Signature(list(inspect.signature(test).parameters.values())[1:])
    return wrapper
