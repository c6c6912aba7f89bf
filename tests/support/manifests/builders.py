"""Manifests, as dicts."""

import ssl


def ingress(name, host, backend, *, path="/", annotations=None, secret=None, namespace="default"):
    """One Prefix rule to port 80 of a Service. Annotations are given without their prefix."""
    target = {"service": {"name": backend, "port": {"number": 80}}}
    rule = {"host": host, "http": {"paths": [{"path": path, "pathType": "Prefix", "backend": target}]}}
    prefixed = {f"nginx.ingress.kubernetes.io/{key}": value for key, value in (annotations or {}).items()}
    return {
        "apiVersion": "networking.k8s.io/v1",
        "kind": "Ingress",
        "metadata": {"name": name, "namespace": namespace, "annotations": prefixed},
        "spec": {"rules": [rule], "tls": [{"hosts": [host], "secretName": secret}] if secret else []},
    }


def service(name, *ports, address="127.0.0.1", namespace="default"):
    """A Service on port 80, and an EndpointSlice for each local port."""
    metadata = {"name": name, "namespace": namespace}
    slices = [
        {
            "apiVersion": "discovery.k8s.io/v1",
            "kind": "EndpointSlice",
            "metadata": {
                **metadata,
                "name": f"{name}-{index}",
                "labels": {"kubernetes.io/service-name": name},
            },
            "addressType": "IPv4",
            "ports": [{"name": "http", "port": port}],
            "endpoints": [{"addresses": [address]}],
        }
        for index, port in enumerate(ports)
    ]
    spec = {"ports": [{"name": "http", "port": 80}]}
    return [{"apiVersion": "v1", "kind": "Service", "metadata": metadata, "spec": spec}, *slices]


def tls_secret(name, certificate, key, *, namespace="default"):
    """Takes the two paths that `Authority.issue` gives."""
    return {
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {"name": name, "namespace": namespace},
        "type": "kubernetes.io/tls",
        "stringData": {"tls.crt": certificate.read_text(), "tls.key": key.read_text()},
    }


def der(secret):
    """A TLS Secret's certificate, as `Reply.certificate` has it."""
    return ssl.PEM_cert_to_DER_cert(secret["stringData"]["tls.crt"])
