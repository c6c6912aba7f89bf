"""Whether a pod gets the sidecar. The rules and their order are Istio's."""

from pygress.sidecar.injection.shape import Json, dig, strings
from pygress.sidecar.injection.values import InjectorValues

INJECT = "sidecar.istio.io/inject"
SYSTEM_NAMESPACES = frozenset({"kube-system", "kube-public", "kube-node-lease", "local-path-storage"})


def reason_to_skip(pod: Json, namespace: str, values: InjectorValues) -> str | None:
    if pod["spec"].get("hostNetwork"):
        return "it uses the host's network, whose traffic the rules would capture"
    if dig(pod, "spec", "os", "name") == "windows":
        return "it runs on Windows"
    if namespace in SYSTEM_NAMESPACES:
        return f"{namespace} is a system namespace"
    if values.policy not in ("enabled", "disabled"):
        return f"the policy {values.policy!r} is neither enabled nor disabled"
    labels = strings(pod, "labels")
    wish = labels.get(INJECT, strings(pod, "annotations").get(INJECT))
    if wish in ("true", "false"):
        return None if wish == "true" else f"{INJECT} is false"
    if any(selector.matches(labels) for selector in values.never_inject_selector):
        return "it matches neverInjectSelector"
    if any(selector.matches(labels) for selector in values.always_inject_selector):
        return None
    return None if values.policy == "enabled" else "the policy is disabled"
