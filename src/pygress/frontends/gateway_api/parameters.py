"""The ConfigMaps that `parametersRef` names. They can size a Gateway's proxies, and give them no rights."""

import re
from collections.abc import Mapping

from pygress.diagnostics import Code, quoted
from pygress.frontends.gateway_api.context import ApiContext, NotUsable
from pygress.model.infrastructure import ProxyParameters
from pygress.objects.core import ConfigMap
from pygress.objects.gateway_api.references import LocalReference

INVALID_PARAMETERS = "InvalidParameters"

_CPU = r"[0-9]{1,6}m|[0-9]{1,3}(?:\.[0-9]{1,3})?", "an amount such as 500m or 2"
_MEMORY = r"[0-9]{1,12}(?:\.[0-9]{1,3})?(?:[kMGT]|[KMGT]i)?", "an amount such as 256Mi"
_KEYS = {
    "replicas": ("[0-9]{1,2}|100", "a number from 0 to 100"),
    "cpu-request": _CPU,
    "cpu-limit": _CPU,
    "memory-request": _MEMORY,
    "memory-limit": _MEMORY,
    "service-type": ("ClusterIP|NodePort|LoadBalancer", "ClusterIP, NodePort or LoadBalancer"),
}


def parameters_at(reference: LocalReference | None, context: ApiContext) -> dict[str, str]:
    """Raises `NotUsable`."""
    if reference is None:
        return {}
    config_map = context.fetch(ConfigMap, reference, INVALID_PARAMETERS)
    values = {key: text.strip() for key, text in config_map.data.items()}
    for key, text in values.items():
        if key not in _KEYS:
            problem = f"has the key {quoted(key)}; the keys are {', '.join(_KEYS)}"
        elif not re.fullmatch(_KEYS[key][0], text):
            problem = f"has {key} {quoted(text)}, which is not {_KEYS[key][1]}"
        else:
            continue
        raise NotUsable(INVALID_PARAMETERS, Code.BAD_VALUE, f"{config_map.ref} {problem}")
    return values


def proxy_parameters(values: Mapping[str, str]) -> ProxyParameters:
    def amounts(suffix: str) -> dict[str, str]:
        return {key.removesuffix(suffix): text for key, text in values.items() if key.endswith(suffix)}

    replicas = int(values["replicas"]) if "replicas" in values else None
    return ProxyParameters(replicas, amounts("-request"), amounts("-limit"), values.get("service-type", ""))
