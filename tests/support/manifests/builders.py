"""Manifests, as dicts. All others in the tests are made of these."""

import base64
import ssl

_VERSIONS = {
    "Ingress": "networking.k8s.io/v1",
    "IngressClass": "networking.k8s.io/v1",
    "EndpointSlice": "discovery.k8s.io/v1",
}


def manifest(kind, name, namespace=None, version=None, *, labels=None, metadata=None, **members):
    """Without a namespace it names none. Kinds outside the core group and `_VERSIONS` need a `version`."""
    named = {"name": name, "namespace": namespace, "labels": labels}
    metadata = {key: value for key, value in named.items() if value is not None} | (metadata or {})
    return {"apiVersion": version or _VERSIONS.get(kind, "v1"), "kind": kind, "metadata": metadata, **members}


def ingress(name, host, backend, *, path="/", annotations=None, secret=None, namespace="default"):
    """One Prefix rule to port 80 of a Service. An annotation without a prefix gets ingress-nginx's."""
    target = {"service": {"name": backend, "port": {"number": 80}}}
    rule = {"host": host, "http": {"paths": [{"path": path, "pathType": "Prefix", "backend": target}]}}
    spec = {"rules": [rule], "tls": [{"hosts": [host], "secretName": secret}] if secret else []}
    metadata = {"annotations": {prefixed(key): value for key, value in (annotations or {}).items()}}
    return manifest("Ingress", name, namespace, metadata=metadata, spec=spec)


def prefixed(annotation):
    return annotation if "/" in annotation else f"nginx.ingress.kubernetes.io/{annotation}"


def service(name, *ports, address="127.0.0.1", namespace="default"):
    """A Service on port 80, and an EndpointSlice for each local port."""
    slices = [
        endpoint_slice(f"{name}-{index}", name, port, [{"addresses": [address]}], namespace)
        for index, port in enumerate(ports)
    ]
    return [manifest("Service", name, namespace, spec={"ports": [{"name": "http", "port": 80}]}), *slices]


def endpoint_slice(name, owner, port, endpoints, namespace="default"):
    labels, ports = {"kubernetes.io/service-name": owner}, [{"name": "http", "port": port}]
    return manifest(
        "EndpointSlice", name, namespace, labels=labels, addressType="IPv4", ports=ports, endpoints=endpoints
    )


def secret(name, data, namespace="default"):
    """Text goes to `stringData`, and bytes to `data`."""
    texts = {key: value for key, value in data.items() if isinstance(value, str)}
    encoded = {key: base64.b64encode(value).decode() for key, value in data.items() if key not in texts}
    members = {member: held for member, held in {"stringData": texts, "data": encoded}.items() if held}
    return manifest("Secret", name, namespace, **members)


def tls_secret(name, certificate, key, *, namespace="default"):
    """Takes the two paths that `Authority.issue` gives."""
    pair = {"tls.crt": certificate.read_text(), "tls.key": key.read_text()}
    return secret(name, pair, namespace) | {"type": "kubernetes.io/tls"}


def der(tls_secret):
    """A TLS Secret's certificate, as `Reply.certificate` has it."""
    return ssl.PEM_cert_to_DER_cert(tls_secret["stringData"]["tls.crt"])
