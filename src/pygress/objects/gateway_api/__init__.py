"""The Gateway API's kinds, with the defaults and the validation that an API server applies."""

GROUP = "gateway.networking.k8s.io"
CONTROLLER_NAME = "pygress.io/gateway-controller"

ROUTE_KINDS = ("HTTPRoute", "GRPCRoute", "TLSRoute", "TCPRoute", "UDPRoute")

# The versions of each kind that are read, newest first.
VERSIONS = {
    "GatewayClass": ("v1", "v1beta1"),
    "Gateway": ("v1", "v1beta1"),
    "ListenerSet": ("v1",),
    "HTTPRoute": ("v1", "v1beta1"),
    "GRPCRoute": ("v1", "v1alpha2"),
    "TLSRoute": ("v1", "v1alpha3", "v1alpha2"),
    "TCPRoute": ("v1", "v1alpha2"),
    "UDPRoute": ("v1", "v1alpha2"),
    "ReferenceGrant": ("v1", "v1beta1", "v1alpha2"),
    "BackendTLSPolicy": ("v1", "v1alpha3"),
}
