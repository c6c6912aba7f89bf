"""Manifests of the Gateway API, as dicts. Other members of a spec go by their own names."""

from tests.support.manifests.builders import manifest, prefixed

GROUP = "gateway.networking.k8s.io"
EVERYWHERE = {"namespaces": {"from": "All"}}


def api_object(kind, name, namespace="default", *, created=None, annotations=None, **spec):
    """`created` is a second of one minute."""
    metadata = {"annotations": {prefixed(key): value for key, value in (annotations or {}).items()}}
    metadata |= {} if created is None else {"creationTimestamp": f"2026-01-01T00:00:{created:02}Z"}
    return manifest(kind, name, namespace, f"{GROUP}/v1", metadata=metadata, spec=spec)


def listener(name, port, protocol="HTTP", hostname=None, *secrets, **members):
    """It takes routes from every namespace. TLS without a Secret is passed through."""
    tls = {"certificateRefs": [{"name": each} for each in secrets]} if secrets else None
    tls = tls or ({"mode": "Passthrough"} if protocol == "TLS" else None)
    own = {"name": name, "port": port, "protocol": protocol, "hostname": hostname, "tls": tls}
    return {key: value for key, value in own.items() if value} | {"allowedRoutes": EVERYWHERE} | members


def gateway(*listeners, name="web", **spec):
    return api_object(
        "Gateway", name, **{"gatewayClassName": "pygress", "listeners": list(listeners), **spec}
    )


def listener_set(name, *listeners, namespace="default", **spec):
    parent = {"name": "web", "namespace": "default"}
    return api_object("ListenerSet", name, namespace, parentRef=parent, listeners=list(listeners), **spec)


def route(name, hostname, *rules, kind="HTTPRoute", parent="web", section=None, **spec):
    """Its parent is a Gateway in `default`, unless `parent` is a whole reference."""
    reference = parent if isinstance(parent, dict) else {"name": parent, "namespace": "default"}
    reference = reference | ({"sectionName": section} if section else {})
    hostnames = {"hostnames": [hostname]} if hostname else {}
    return api_object(kind, name, parentRefs=[reference], rules=list(rules), **hostnames, **spec)


def rule(path, *backends, **members):
    """`path` is a prefix, a whole match, or None. A backend is a Service's name, or a whole reference."""
    match = {"path": {"value": path}} if isinstance(path, str) else path
    references = [{"port": 80} | (each if isinstance(each, dict) else {"name": each}) for each in backends]
    return ({"matches": [match]} if match else {}) | {"backendRefs": references} | members


def route_filter(kind, /, **settings):
    member = {"URLRewrite": "urlRewrite", "CORS": "cors"}.get(kind, kind[0].lower() + kind[1:])
    return {"type": kind, member: settings}


def grant(namespace, from_kind, from_namespace, to_kind):
    spec = {
        "from": [{"group": GROUP, "kind": from_kind, "namespace": from_namespace}],
        "to": [{"group": "", "kind": to_kind}],
    }
    return api_object("ReferenceGrant", f"{from_kind}-{to_kind}".lower(), namespace, **spec)


def config_maps(*names):
    return [{"group": "", "kind": "ConfigMap", "name": name} for name in names]


def tls_policy(name, service, hostname, *authorities, created=None, section=None, **validation):
    target = {"group": "", "kind": "Service", "name": service} | ({"sectionName": section} if section else {})
    trusted = {"caCertificateRefs": config_maps(*authorities)} if authorities else {}
    validation = {"hostname": hostname, **trusted, **validation}
    return api_object("BackendTLSPolicy", name, created=created, targetRefs=[target], validation=validation)
