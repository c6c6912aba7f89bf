"""The features that a GatewayClass of ours declares, by the conformance suite's names."""

_BY_PREFIX = {
    "": "ListenerSet ReferenceGrant TCPRoute UDPRoute",
    "BackendTLSPolicy": "- SANValidation",
    "GRPCRoute": "- NamedRouteRule",
    "TLSRoute": "- ModeMixed ModeTerminate",
    "Gateway": """- AddressEmpty BackendClientCertificate FrontendClientCertificateValidation
        FrontendClientCertificateValidationInsecureFallback HTTPListenerIsolation
        HTTPSListenerDetectMisdirectedRequests InfrastructurePropagation Port8080 StaticAddresses""",
    "HTTPRoute": """- 303RedirectStatusCode 307RedirectStatusCode 308RedirectStatusCode BackendProtocolH2C
        BackendProtocolWebSocket BackendRequestHeaderModification BackendTimeout CORS DestinationPortMatching
        HostRewrite MethodMatching NamedRouteRule ParentRefPort PathRedirect PathRewrite PortRedirect
        QueryParamMatching RequestMirror RequestMultipleMirrors RequestPercentageMirror RequestTimeout
        ResponseHeaderModification Retry RetryBackendTimeout RetryConnectionError SchemeRedirect""",
}

FEATURES = tuple(
    sorted(prefix + name.strip("-") for prefix, names in _BY_PREFIX.items() for name in names.split())
)
