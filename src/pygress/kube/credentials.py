"""Tokens and client certificates, from text, from files that rotate, or from an exec plugin."""

import asyncio
import contextlib
import math
import os
import time
from datetime import datetime
from pathlib import Path
from typing import Any, Protocol

import msgspec
from msgspec import Struct

from pygress.kube.errors import KubeError

REREAD_SECONDS = 60
PLUGIN_SECONDS = 120
EXEC_VERSIONS = ("client.authentication.k8s.io/v1", "client.authentication.k8s.io/v1beta1")

# Given in place, or as a file that is read again from time to time.
Material = bytes | Path


class KubeCredential(Struct, frozen=True):
    token: str = ""
    certificate: bytes = b""
    key: bytes = b""
    expires: float = math.inf

    def __repr__(self) -> str:
        return "Credential(redacted)"


class CredentialSource(Protocol):
    async def obtain(self) -> KubeCredential: ...


def contents(material: Material) -> bytes:
    if isinstance(material, bytes):
        return material
    try:
        return material.read_bytes()
    except OSError as error:
        raise KubeError(f"cannot read {material}: {error.strerror}") from None


class StoredCredentials:
    def __init__(self, token: Material = b"", certificate: Material = b"", key: Material = b"") -> None:
        self._parts = token, certificate, key

    async def obtain(self) -> KubeCredential:
        token, certificate, key = map(contents, self._parts)
        return KubeCredential(
            token.decode(errors="replace").strip(), certificate, key, time.time() + REREAD_SECONDS
        )


class _ExecStatus(Struct, rename="camel"):
    token: str = ""
    client_certificate_data: str = ""
    client_key_data: str = ""
    expiration_timestamp: datetime | None = None


class _ExecCredential(Struct, rename="camel"):
    api_version: str
    status: _ExecStatus


class ExecPlugin:
    """Runs without a terminal. Its standard error is ours, so that its own messages are seen."""

    def __init__(
        self, command: list[str], env: dict[str, str], api_version: str, spec: dict[str, Any], hint: str
    ) -> None:
        self._command = command
        self._api_version = api_version
        self._hint = " ".join(hint.split())
        request = {"apiVersion": api_version, "kind": "ExecCredential", "spec": {"interactive": False} | spec}
        self._env = env | {"KUBERNETES_EXEC_INFO": msgspec.json.encode(request).decode()}

    async def obtain(self) -> KubeCredential:
        try:
            answer = msgspec.json.decode(await self._output(), type=_ExecCredential)
        except ValueError:
            raise self._failure("did not print an ExecCredential") from None
        if answer.api_version != self._api_version:
            raise self._failure(f"answered in another version than {self._api_version}")
        status = answer.status
        if not (status.token or (status.client_certificate_data and status.client_key_data)):
            raise self._failure("gave neither a token nor a certificate with its key")
        expires = status.expiration_timestamp.timestamp() if status.expiration_timestamp else math.inf
        certificate, key = status.client_certificate_data.encode(), status.client_key_data.encode()
        return KubeCredential(status.token, certificate, key, expires)

    async def _output(self) -> bytes:
        try:
            process = await asyncio.create_subprocess_exec(
                *self._command,
                env=os.environ | self._env,
                stdin=asyncio.subprocess.DEVNULL,
                stdout=asyncio.subprocess.PIPE,
            )
        except OSError as error:
            raise self._failure(f"cannot be started: {error.strerror}. {self._hint}".strip(". ")) from None
        try:
            output, _ = await asyncio.wait_for(process.communicate(), PLUGIN_SECONDS)
        except TimeoutError:
            raise self._failure(f"did not finish in {PLUGIN_SECONDS} seconds") from None
        finally:
            if process.returncode is None:
                with contextlib.suppress(ProcessLookupError):
                    process.kill()
        if process.returncode:
            raise self._failure(f"exited with status {process.returncode}")
        return output

    def _failure(self, what: str) -> KubeError:
        return KubeError(f"the credential plugin {self._command[0]} {what}")
