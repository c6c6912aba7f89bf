"""Typed inputs, holding only the fields that pygress reads."""

from pygress.objects.clusters import ClusterWasRead
from pygress.objects.core import ConfigMap, EndpointSet, Namespace, Secret, Service, UnreadableConfigMap
from pygress.objects.gateway_api.reading import ApiObject
from pygress.objects.higress import DiscoveredService, Http2Rpc, McpBridge, WasmModule, WasmPlugin
from pygress.objects.ingress import Ingress, IngressClass
from pygress.objects.openid import OpenIdProvider
from pygress.objects.route_policy import RoutePolicy

Object = (
    Ingress
    | IngressClass
    | Service
    | EndpointSet
    | Secret
    | ConfigMap
    | ClusterWasRead
    | UnreadableConfigMap
    | McpBridge
    | Http2Rpc
    | WasmPlugin
    | DiscoveredService
    | WasmModule
    | Namespace
    | ApiObject
    | RoutePolicy
    | OpenIdProvider
)
