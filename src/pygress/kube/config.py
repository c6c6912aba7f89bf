"""Where the API server is and how to sign in: from a pod's ServiceAccount, or from kubeconfig files."""

import base64
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import yaml
from msgspec import Struct

from pygress.hostport import host_port
from pygress.kube.credentials import (
    EXEC_VERSIONS,
    CredentialSource,
    ExecPlugin,
    Material,
    StoredCredentials,
    contents,
)
from pygress.kube.errors import KubeError

SERVICE_ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Config:
    server: str
    credentials: CredentialSource
    namespace: str = "default"
    authority: Material = b""  # empty for the system's roots
    insecure: bool = False
    server_name: str | None = None
    proxy: str | None = field(default=None, repr=False)
    headers: tuple[tuple[str, str], ...] = ()


class _Extension(Struct):
    name: str
    extension: Any = None


class _Cluster(Struct, rename="kebab"):
    server: str
    certificate_authority: str = ""
    certificate_authority_data: str = ""
    insecure_skip_tls_verify: bool = False
    tls_server_name: str = ""
    proxy_url: str = ""
    extensions: list[_Extension] = []


class _ExecVariable(Struct):
    name: str
    value: str = ""


class _Exec(Struct, rename="camel"):
    command: str
    api_version: str
    args: list[str] | None = None
    env: list[_ExecVariable] | None = None
    install_hint: str = ""
    provide_cluster_info: bool = False
    interactive_mode: str = ""


class _User(Struct, rename="kebab"):
    token: str = ""
    token_file: str = msgspec.field(default="", name="tokenFile")
    client_certificate: str = ""
    client_certificate_data: str = ""
    client_key: str = ""
    client_key_data: str = ""
    exec: _Exec | None = None
    auth_provider: Any = None
    username: str = ""
    as_user: str = msgspec.field(default="", name="as")
    as_uid: str = ""
    as_groups: list[str] = []


class _Context(Struct):
    cluster: str
    user: str = ""
    namespace: str = ""


class _KubeconfigFile(Struct, rename="kebab"):
    current_context: str | None = None
    clusters: list[dict[str, Any]] | None = None
    users: list[dict[str, Any]] | None = None
    contexts: list[dict[str, Any]] | None = None


def load_config(kubeconfig: Path | None = None, context: str = "") -> Config:
    """The first of: the given file, $KUBECONFIG, the pod's ServiceAccount, and ~/.kube/config."""
    if kubeconfig:
        return _Kubeconfig([kubeconfig]).config(context)
    listed = [Path(entry) for entry in os.environ.get("KUBECONFIG", "").split(os.pathsep) if entry]
    if not listed and not context and os.environ.get("KUBERNETES_SERVICE_HOST"):
        return _in_cluster()
    wanted = listed or [Path.home() / ".kube" / "config"]
    if not (present := [path for path in wanted if os.path.exists(path)]):
        raise KubeError(f"no cluster to read: this is not a pod, and {wanted[0]} does not exist")
    return _Kubeconfig(present).config(context)


def _in_cluster() -> Config:
    host, port = os.environ["KUBERNETES_SERVICE_HOST"], os.environ.get("KUBERNETES_SERVICE_PORT", "443")
    return Config(
        f"https://{host_port(host, port)}",
        StoredCredentials(token=SERVICE_ACCOUNT / "token"),
        contents(SERVICE_ACCOUNT / "namespace").decode().strip(),
        SERVICE_ACCOUNT / "ca.crt",
    )


class _Kubeconfig:
    """As for kubectl, the first file to define a name wins, and a path is relative to its own file."""

    def __init__(self, paths: list[Path]) -> None:
        self._files = {path: _read_file(path) for path in paths}
        self._name = os.pathsep.join(map(str, paths))

    def config(self, chosen: str) -> Config:
        current = (file.current_context for file in self._files.values() if file.current_context)
        if not (chosen := chosen or next(current, "")):
            raise KubeError(f"{self._name} has no current-context")
        context, _ = self._entry("context", chosen, _Context)
        cluster, cluster_file = self._entry("cluster", context.cluster, _Cluster)
        user, user_file = self._entry("user", context.user, _User) if context.user else (_User(), Path())
        authority = _material(cluster.certificate_authority_data, cluster.certificate_authority, cluster_file)
        server = cluster.server if "://" in cluster.server else f"https://{cluster.server}"
        if not server.startswith(("https://", "http://")):
            raise KubeError(f"{cluster_file}: the server of cluster {context.cluster!r} is not an HTTP URL")
        if cluster.proxy_url and not cluster.proxy_url.startswith(("https://", "http://")):
            raise KubeError(f"{cluster_file}: only an HTTP proxy is supported as proxy-url")
        return Config(
            server.rstrip("/"),
            # Like kubectl, never send credentials in the clear.
            _credentials(user, user_file, cluster, authority) if "https:" in server else StoredCredentials(),
            context.namespace or "default",
            authority,
            cluster.insecure_skip_tls_verify,
            cluster.tls_server_name or None,
            cluster.proxy_url or None,
            _impersonation(user),
        )

    def _entry(self, section: str, name: str, shape: type[T]) -> tuple[T, Path]:
        for path, file in self._files.items():
            for entry in getattr(file, f"{section}s") or ():
                if entry.get("name") == name:
                    return _convert(entry.get(section), shape, f"{path}: {section} {name!r}"), path
        raise KubeError(f"{self._name} has no {section} named {name!r}")


def _read_file(path: Path) -> _KubeconfigFile:
    try:
        document = yaml.safe_load(contents(path))
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        # The parser's own message quotes the line, which may hold a token.
        mark = getattr(error, "problem_mark", None)
        raise KubeError(f"{path}{f':{mark.line + 1}' if mark else ''}: not valid YAML") from None
    return _convert(document, _KubeconfigFile, f"{path}: not a kubeconfig")


def _convert(value: object, shape: type[T], place: str) -> T:
    if isinstance(value, dict):
        value = {key: member for key, member in value.items() if member is not None}
    try:
        return msgspec.convert(value or {}, shape)
    except msgspec.ValidationError as error:
        raise KubeError(f"{place}: {error}") from None


def _material(data: str, path: str, origin: Path) -> Material:
    if path and not data:
        return origin.parent / path
    try:
        return base64.b64decode("".join(data.split()), validate=True)
    except ValueError:
        raise KubeError(f"{origin}: a certificate or key is not base64") from None


def _credentials(user: _User, origin: Path, cluster: _Cluster, authority: Material) -> CredentialSource:
    token = origin.parent / user.token_file if user.token_file else user.token.encode()
    certificate = _material(user.client_certificate_data, user.client_certificate, origin)
    if token or certificate:
        return StoredCredentials(token, certificate, _material(user.client_key_data, user.client_key, origin))
    if user.exec:
        return _plugin(user.exec, origin, _cluster_info(cluster, authority))
    if user.auth_provider or user.username:
        raise KubeError(f"{origin}: auth-provider and passwords are not supported; use an exec plugin")
    return StoredCredentials()


def _plugin(declared: _Exec, origin: Path, cluster: dict[str, Any]) -> ExecPlugin:
    if declared.api_version not in EXEC_VERSIONS:
        raise KubeError(f"{origin}: exec.apiVersion must be {' or '.join(EXEC_VERSIONS)}")
    if declared.interactive_mode == "Always":
        raise KubeError(f"{origin}: the credential plugin needs a terminal, which pygress does not give it")
    program = (
        str(origin.absolute().parent / declared.command) if "/" in declared.command else declared.command
    )
    return ExecPlugin(
        [program, *(declared.args or ())],
        {variable.name: variable.value for variable in declared.env or ()},
        declared.api_version,
        {"cluster": cluster} if declared.provide_cluster_info else {},
        declared.install_hint,
    )


def _cluster_info(cluster: _Cluster, authority: Material) -> dict[str, Any]:
    extensions = {entry.name: entry.extension for entry in cluster.extensions}
    info = {
        "server": cluster.server,
        "tls-server-name": cluster.tls_server_name,
        "insecure-skip-tls-verify": cluster.insecure_skip_tls_verify,
        "certificate-authority-data": base64.b64encode(contents(authority)).decode(),
        "proxy-url": cluster.proxy_url,
        "config": extensions.get("client.authentication.k8s.io/exec"),
    }
    return {key: value for key, value in info.items() if value}


def _impersonation(user: _User) -> tuple[tuple[str, str], ...]:
    headers = [("Impersonate-User", user.as_user), ("Impersonate-Uid", user.as_uid)]
    headers += [("Impersonate-Group", group) for group in user.as_groups]
    return tuple(header for header in headers if header[1])
