"""What each diagnostic code means, and what to do about it."""

from typing import NamedTuple

from pygress.diagnostics import Code


class Cause(NamedTuple):
    meaning: str
    remedy: str
    # As a warning it marks a trap that the old gateway has too, so it changes nothing in a migration.
    carried_over: bool = False


CAUSES = {
    Code.BAD_FILE: Cause(
        "A file, or a document in it, cannot be read.",
        "Mend the line shown. Render templates first, as in `helm template . | pygress check -`.",
    ),
    Code.BAD_OBJECT: Cause(
        "A manifest has a field of the wrong shape, or lacks a required one.",
        "Correct the field. The API server would refuse it too.",
    ),
    Code.DUPLICATE_OBJECT: Cause(
        "One object is defined twice. The last in path order applies.",
        "Remove one definition, or give it its own name or namespace.",
        carried_over=True,
    ),
    Code.UNKNOWN_FIELD: Cause(
        "An Ingress has a field that Kubernetes does not define.",
        "Check its spelling and indentation.",
        carried_over=True,
    ),
    Code.OTHER_CLASS: Cause(
        "An Ingress or a Gateway belongs to a class that is not served.",
        "To include an Ingress, name every class to serve with `--ingress-class`.",
        carried_over=True,
    ),
    Code.BAD_VALUE: Cause(
        "An annotation or setting has a value that cannot be used.",
        "Correct the value. The annotation reference gives each one's form.",
    ),
    Code.BAD_HOST: Cause(
        "A host is not a DNS name.",
        "Use a name without scheme, port or path. A wildcard is `*.` at the start.",
    ),
    Code.BAD_PATH: Cause(
        "A path or its type is not valid.",
        "Start the path with `/`, and use `Exact`, `Prefix` or `ImplementationSpecific`.",
    ),
    Code.BAD_REGEX: Cause(
        "A regular expression is invalid, too large, or beyond RE2.",
        "Rewrite it without backreferences and lookarounds, or split it into several paths.",
    ),
    Code.BAD_BACKEND: Cause(
        "A backend cannot be used as written.",
        "Name a Service and one of its ports.",
    ),
    Code.BAD_SECRET: Cause(
        "A Secret lacks a key, or holds it in the wrong form.",
        "Create the Secret again with the key that the message names.",
    ),
    Code.BAD_CERTIFICATE: Cause(
        "A certificate cannot be served for its host.",
        "Issue one that covers the host, and store it with its key as `tls.crt` and `tls.key`.",
    ),
    Code.EXPIRED_CERTIFICATE: Cause(
        "A certificate in service, or one of its chain, has expired or is not valid yet.",
        "Renew it, and check the machine's clock.",
    ),
    Code.ACME_FAILED: Cause(
        "An automatic certificate cannot be ordered or renewed.",
        "Point the name's DNS at the gateway, and keep port 80 open. The message has the reason.",
    ),
    Code.UNKNOWN_ANNOTATION: Cause(
        "An annotation has a known prefix but an unknown name.",
        "Correct the name, or remove it. Correcting it turns on something that was off.",
        carried_over=True,
    ),
    Code.UNSUPPORTED_ANNOTATION: Cause(
        "pygress does not implement an annotation.",
        "Provide the feature in the backend or in front of the gateway, then remove the annotation. "
        "Until then, leave this Ingress on the old gateway.",
    ),
    Code.NEEDLESS_ANNOTATION: Cause(
        "An annotation tunes something that Envoy does not need.",
        "Remove it once the old gateway is gone.",
        carried_over=True,
    ),
    Code.INACTIVE_ANNOTATION: Cause(
        "An annotation does nothing without another annotation or a flag.",
        "Add what it depends on, or remove it.",
    ),
    Code.DIFFERS: Cause(
        "A feature works, but not exactly as in the gateway it comes from.",
        "Decide whether clients depend on the difference, and try it with `pygress compare`.",
    ),
    Code.UNSUPPORTED_SNIPPET: Cause(
        "An nginx snippet cannot be translated in full.",
        "Replace the directive with an annotation. If the snippet protects nothing, the operator can "
        "drop it with `--waive-snippet NAMESPACE/NAME`.",
    ),
    Code.IGNORED_DIRECTIVE: Cause(
        "A directive of an nginx snippet protects nothing and has no translation, so it is left out.",
        "Check that the application works without it, and remove it.",
    ),
    Code.UNKNOWN_SETTING: Cause(
        "The gateway's ConfigMap has a key that pygress does not know.",
        "Correct the key, or remove it if nothing depends on it.",
    ),
    Code.UNSUPPORTED_SETTING: Cause(
        "pygress does not implement a key of the gateway's ConfigMap.",
        "Provide the feature elsewhere, and give pygress a copy of the ConfigMap without the key.",
    ),
    Code.MISSING_SERVICE: Cause(
        "A Service does not exist.",
        "Create it in the Ingress's namespace, or point it at a local process with `--backend`.",
        carried_over=True,
    ),
    Code.MISSING_PORT: Cause(
        "A Service lacks the port that a backend names.",
        "Use the `port` or `name` of one of the Service's ports.",
    ),
    Code.MISSING_SECRET: Cause(
        "A Secret does not exist.",
        "Create it in the namespace of the object that names it.",
        carried_over=True,
    ),
    Code.MISSING_CONFIGMAP: Cause(
        "A ConfigMap does not exist.",
        "Create it, or add it to the input.",
    ),
    Code.MISSING_RESOURCE: Cause(
        "A Higress resource, or an object that a flag names, does not exist.",
        "Check its namespace and name, and create it or add it to the input.",
    ),
    Code.FOREIGN_REFERENCE: Cause(
        "An object names a Secret or ConfigMap of another namespace.",
        "Copy it into the object's namespace, or allow it with `--shared-namespace`.",
    ),
    Code.PATH_CONFLICT: Cause(
        "Two rules claim one host and path. The oldest Ingress wins.",
        "Remove one of them, or mark one as a canary.",
        carried_over=True,
    ),
    Code.HOST_CONFLICT: Cause(
        "Ingresses disagree on something that a whole host shares.",
        "Set it in one Ingress, or to the same value in all.",
        carried_over=True,
    ),
    Code.FOREIGN_HOST: Cause(
        "Another namespace owns the host, and this would change the answers of its routes.",
        "Move the setting to an Ingress of the host's owner, or use a host of your own.",
    ),
    Code.BAD_LISTENER: Cause(
        "A listener has a protocol, port, hostname or kind of route that cannot be served.",
        "Give it another, or remove the listener that it conflicts with.",
    ),
    Code.NOT_ATTACHED: Cause(
        "A route or a ListenerSet names a parent that does not take it.",
        "Check the section, port and hostnames, and the parent's `allowedRoutes` or `allowedListeners`.",
    ),
    Code.MIXED_DIALECTS: Cause(
        "Ingresses of both dialects share a host. The oldest sets the host's defaults.",
        "Give them one class, or one dialect with `--ingress-class NAME=DIALECT`.",
    ),
    Code.REGEX_SPREADS: Cause(
        "One Ingress turns every path of its host into a regex, as in ingress-nginx.",
        "Check that its neighbours' paths may match any case and any ending, or give it its own host.",
        carried_over=True,
    ),
    Code.SHADOWED_PATH: Cause(
        "Another route takes the requests that a path is meant for.",
        "Narrow the other path. `pygress explain URL` shows which one wins.",
        carried_over=True,
    ),
    Code.ORPHAN_CANARY: Cause(
        "A canary has no main route to take traffic from.",
        "Give it the host and path of a main Ingress, and include that one in the input.",
        carried_over=True,
    ),
    Code.SOURCE_DOWN: Cause(
        "The API server cannot be followed, or files cannot be watched.",
        "Restore access, or raise the limit that the message names.",
    ),
    Code.BAD_REGISTRY: Cause(
        "An entry of an McpBridge cannot be used.",
        "Correct the field that the message names.",
    ),
    Code.REGISTRY_DOWN: Cause(
        "A service registry does not answer, or refuses pygress.",
        "Check its address and credentials. pygress keeps trying.",
    ),
    Code.ISSUER_DOWN: Cause(
        "The discovery document of a policy's issuer has not been fetched, or cannot be used.",
        "Check the issuer's address and certificate, or name its endpoints in the policy.",
    ),
    Code.LIMIT_NOT_SHARED: Cause(
        "A rate limit is meant to be shared, but there is no store, so each proxy counts alone.",
        "Set `--redis`.",
    ),
    Code.BAD_PLUGIN: Cause(
        "A WasmPlugin cannot be loaded as written.",
        "Correct its URL, checksum or configuration.",
    ),
    Code.ISTIO_DIFFERS: Cause(
        "A feature behaves differently on an Istio gateway.",
        "Decide whether clients depend on the difference, or serve the host with pygress's own Envoy.",
    ),
    Code.ISTIO_UNSUPPORTED: Cause(
        "A feature cannot be expressed for an Istio gateway.",
        "Remove it, or serve the host with pygress's own Envoy.",
    ),
    Code.ISTIO_SECRET: Cause(
        "istiod reads certificates only from the gateway's namespace.",
        "Copy the Secret there, or pass `--istio-copy-secrets`.",
    ),
    Code.PROXY_REJECTED: Cause(
        "A proxy refused the configuration made from an object.",
        "Undo the object's last change, check the proxy's version, and report the message as a bug.",
    ),
    Code.PROXY_TOO_OLD: Cause(
        "A proxy runs an Envoy before 1.40, which rejects pygress's listeners.",
        "Upgrade it. In the chart, Envoy's image is `gateway.image`.",
    ),
    Code.INTERNAL_ERROR: Cause(
        "pygress failed on an object or a host.",
        "Report it as a bug, with the manifest.",
    ),
}
