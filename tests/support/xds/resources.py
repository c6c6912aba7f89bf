"""Hand-built Envoy resources for the tests and benchmarks of the xDS library."""

from dataclasses import dataclass

from google.protobuf import json_format

from pygress import xds
from pygress.proto import discovery

TYPE = "type.googleapis.com/envoy."
MANAGER = TYPE + "extensions.filters.network.http_connection_manager.v3.HttpConnectionManager"
ROUTER = {"name": "router", "typed_config": {"@type": TYPE + "extensions.filters.http.router.v3.Router"}}
TRANSPORTS = ("delta-ads", "ads", "delta", "grpc", "rest", "file")


def build(type_url, fields, **options):
    _import_nested_types(fields)
    return xds.Resource.of(json_format.ParseDict(fields, discovery.message_class(type_url)()), **options)


def _import_nested_types(value):
    if isinstance(value, dict) and "@type" in value:
        discovery.message_class(value["@type"])
    for child in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        _import_nested_types(child)


def address(port):
    return {"socket_address": {"address": "127.0.0.1", "port_value": port}}


def assignment(name, *ports):
    members = [{"endpoint": {"address": address(port)}} for port in ports]
    group = {"locality": {"zone": "a"}, "load_balancing_weight": 1, "lb_endpoints": members}
    return {"cluster_name": name, "endpoints": [group]}


def endpoints(name, *ports):
    return build(xds.ENDPOINTS, assignment(name, *ports))


def host(name, domain="*", *, to=None, says=None):
    action = (
        {"route": {"cluster": to}}
        if to
        else {"direct_response": {"status": 200, "body": {"inline_string": says}}}
    )
    return {"name": name, "domains": [domain], "routes": [{"match": {"prefix": ""}, **action}]}


def table(name="main", *, ttl=None, **action):
    return build(xds.ROUTE_CONFIGURATION, {"name": name, "virtual_hosts": [host("all", **action)]}, ttl=ttl)


def scope(name, table_name):
    key = {"fragments": [{"string_key": name}]}
    return build(
        xds.SCOPED_ROUTE_CONFIGURATION, {"name": name, "route_configuration_name": table_name, "key": key}
    )


def secret(name, certificate, key):
    pair = {"certificate_chain": {"inline_string": certificate}, "private_key": {"inline_string": key}}
    return build(xds.SECRET, {"name": name, "tls_certificate": pair})


@dataclass(frozen=True)
class Wiring:
    """Builds what names a config source, for one transport."""

    transport: str = "delta-ads"
    directory: object = None

    def source(self, type_url, name=""):
        # With no fetch timeout, whatever the server fails to send stays missing, and the test notices.
        source = {"initial_fetch_timeout": "0s"}
        if self.transport == "file":
            path = self.directory / xds.subscription_file(type_url, name)
            return {**source, "path_config_source": {"path": str(path)}}
        if self.transport.endswith("ads"):
            return {**source, "ads": {}}
        return {**source, "api_config_source": self.api()}

    def api(self):
        if self.transport == "rest":
            polling = {"refresh_delay": "0.05s", "request_timeout": "30s"}
            return {"api_type": "REST", "cluster_names": ["xds"], **polling}
        retry = {"retry_back_off": {"base_interval": "0.05s", "max_interval": "0.1s"}}
        return {
            "api_type": "DELTA_GRPC" if self.transport.startswith("delta") else "GRPC",
            "grpc_services": [{"envoy_grpc": {"cluster_name": "xds", "retry_policy": retry}}],
            "set_node_on_first_message_only": True,
        }

    def cluster(self, name, *, ttl=None, **fields):
        eds = {"eds_config": self.source(xds.ENDPOINTS, name)}
        return build(xds.CLUSTER, {"name": name, "type": "EDS", "eds_cluster_config": eds, **fields}, ttl=ttl)

    def backend(self, name, *ports):
        return [self.cluster(name), endpoints(name, *ports)]

    def manager(self, table_name="main", **fields):
        rds = {
            "route_config_name": table_name,
            "config_source": self.source(xds.ROUTE_CONFIGURATION, table_name),
        }
        routing = {} if "scoped_routes" in fields else {"rds": rds}
        return {"@type": MANAGER, "stat_prefix": "test", "http_filters": [ROUTER], **routing, **fields}

    def scopes(self, table_name="main", name="scopes"):
        return {
            "name": name,
            "scope_key_builder": {"fragments": [{"header_value_extractor": {"name": "x-scope", "index": 0}}]},
            "rds_config_source": self.source(xds.ROUTE_CONFIGURATION, table_name),
            "scoped_rds": {"scoped_rds_config_source": self.source(xds.SCOPED_ROUTE_CONFIGURATION)},
        }

    def listener(self, port, name="web", *, certificate=None, tls=None, **manager):
        chain = {"filters": [{"name": "http", "typed_config": self.manager(**manager)}]}
        if certificate:
            config = {"name": certificate, "sds_config": self.source(xds.SECRET, certificate)}
            tls = {"common_tls_context": {"tls_certificate_sds_secret_configs": [config]}}
        if tls:
            context = {"@type": TYPE + "extensions.transport_sockets.tls.v3.DownstreamTlsContext", **tls}
            chain["transport_socket"] = {"name": "tls", "typed_config": context}
        return build(xds.LISTENER, {"name": name, "address": address(port), "filter_chains": [chain]})
