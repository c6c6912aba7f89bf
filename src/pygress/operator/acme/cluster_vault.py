"""Keys and certificates as Secrets of the cluster."""

import base64
from typing import Any

from pygress.diagnostics import Ref
from pygress.kube.client import KubeClient
from pygress.kube.documents import decode
from pygress.kube.errors import ApiError, KubeError
from pygress.kube.resources import SECRET
from pygress.objects.acme_ledger import FORMAT
from pygress.objects.core import Secret, read_secret
from pygress.objects.fields import Fields
from pygress.operator.acme.vault import Kept, VaultError

LABEL = "pygress.io/acme-format"


class ClusterVault:
    def __init__(self, client: KubeClient) -> None:
        self._client = client
        self._metadata: dict[Ref, dict[str, Any]] = {}  # of our own, with the version that we saw last

    async def read(self, ref: Ref) -> Kept:
        self._metadata.pop(ref, None)
        try:
            document = decode(await self._client.get(SECRET.path(ref.namespace, ref.name)), dict[str, Any])
        except KubeError as error:
            if isinstance(error, ApiError) and error.reason == "NotFound":
                return Kept(None)
            raise VaultError(f"cannot read {ref}: {error}") from None
        metadata = document["metadata"]
        # cert-manager keeps the labels of a Secret that it takes over.
        taken_over = "cert-manager.io/certificate-name" in metadata.get("annotations", {})
        if metadata.get("labels", {}).get(LABEL) == str(FORMAT) and not taken_over:
            self._metadata[ref] = metadata
        return Kept(read_secret(ref, Fields(document, ())), ref in self._metadata)

    async def write(self, secret: Secret) -> None:
        """The server refuses to create one that exists, and to replace a version that we have not seen."""
        ref, seen = secret.ref, self._metadata.get(secret.ref)
        body = {
            "metadata": seen or {"name": ref.name, "labels": {LABEL: str(FORMAT)}},
            "type": "kubernetes.io/tls" if "tls.crt" in secret.data else "Opaque",
            "data": {key: base64.b64encode(value).decode() for key, value in secret.data.items()},
        }
        try:
            path = SECRET.path(ref.namespace, ref.name if seen else "")
            answer = await self._client.send("PUT" if seen else "POST", path, body)
        except KubeError as error:
            raise VaultError(f"cannot write {ref}: {error}") from None
        self._metadata[ref] = decode(answer, dict[str, Any])["metadata"]
