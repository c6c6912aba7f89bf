"""The directives of nginx, and of the modules that ingress-nginx ships, that pygress does not translate.

Each is either tuning, which is ignored with a warning, or may hide a guard. So may a name that is not here.
"""

from fnmatch import fnmatchcase
from functools import lru_cache
from typing import NamedTuple


class Group(NamedTuple):
    patterns: str
    reason: str
    is_tuning: bool = True


# The first group that fits counts.
GROUPS = (
    Group("log_by_lua log_by_lua_*", "pygress runs no code from a snippet"),
    Group(
        "*_by_lua *_by_lua_* js_access js_content js_body_filter js_header_filter js_set js_var perl include",
        "it runs code, or reads a file, that may refuse requests",
        is_tuning=False,
    ),
    Group(
        "auth_basic auth_basic_user_file auth_digest auth_digest_user_file auth_request secure_link "
        "secure_link_* valid_referers limit_req limit_conn modsecurity modsecurity_rules modsecurity_rules_* "
        "ssl_client_certificate ssl_verify_client ssl_verify_depth ssl_crl ssl_ocsp ssl_reject_handshake "
        "ssl_conf_command",
        "it decides who is admitted",
        is_tuning=False,
    ),
    Group(
        "set_real_ip_from real_ip_header real_ip_recursive",
        "it changes the address that guards see",
        is_tuning=False,
    ),
    Group(
        "proxy_pass grpc_pass fastcgi_pass uwsgi_pass scgi_pass memcached_pass tunnel_pass try_files "
        "empty_gif stub_status flv mp4 dav_methods",
        "it may keep requests from the Ingress's backend",
        is_tuning=False,
    ),
    Group(
        "proxy_method proxy_set_body proxy_pass_request_body proxy_pass_request_headers",
        "it limits what reaches the backend",
        is_tuning=False,
    ),
    Group("*_ssl_session_reuse *_ssl_certificate_cache", "Envoy manages TLS sessions itself"),
    Group("proxy_ssl_* grpc_ssl_*", "it decides which backend is trusted", is_tuning=False),
    Group("set_*", "it computes a variable that a test may read", is_tuning=False),
    Group(
        "proxy_cache proxy_cache_* proxy_no_cache proxy_store proxy_store_access proxy_ignore_headers slice "
        "open_file_cache* etag if_modified_since",
        "pygress has no response cache",
    ),
    Group(
        "gzip gzip_* gunzip gunzip_* brotli brotli_*",
        "compression is set for the gateway, by use-gzip and enable-brotli",
    ),
    Group(
        "sub_filter sub_filter_* add_before_body add_after_body addition_types ssi ssi_* charset "
        "charset_types source_charset override_charset image_filter* xslt_* xml_entities msie_*",
        "pygress does not edit response bodies",
    ),
    Group(
        "error_page recursive_error_pages *_intercept_errors",
        "error pages come from custom-http-errors, and sign-in redirects from auth-signin",
    ),
    Group(
        "root alias index autoindex autoindex_* random_index types types_hash_* disable_symlinks sendfile "
        "sendfile_* aio aio_write directio directio_* read_ahead mp4_* dav_access create_full_put_path "
        "min_delete_depth",
        "pygress serves no files",
    ),
    Group("fastcgi_* uwsgi_* scgi_* memcached_* tunnel_*", "it tunes a protocol that pygress does not speak"),
    Group(
        "underscores_in_headers ignore_invalid_headers",
        "headers with underscores pass for the whole gateway or not at all, by enable-underscores-in-headers",
    ),
    Group(
        "client_header_* large_client_header_buffers max_headers keepalive_* http2 http2_* http3 http3_* "
        "quic_* listen lingering_* reset_timedout_connection merge_slashes",
        "connections are set for the gateway, in its ConfigMap",
    ),
    Group("server_name", "more names come from server-alias"),
    Group("ssl_*", "certificates come from Secrets, and Envoy manages TLS sessions itself"),
    Group("mirror mirror_request_body", "requests are copied by mirror-target"),
    Group(
        "error_log log_subrequest rewrite_log open_log_file_cache uninitialized_variable_warn opentelemetry "
        "opentelemetry_* opentracing opentracing_* otel_* userid userid_*",
        "logs and traces are set for the gateway",
    ),
    Group(
        "auth_delay auth_digest_* limit_req_* limit_conn_* modsecurity_* referer_hash_* lua_* js_* geoip2* "
        "ancient_browser* modern_browser*",
        "it only tunes a directive that pygress does not have",
    ),
    Group(
        "absolute_redirect port_in_redirect server_name_in_redirect add_trailer add_*_inherit early_hints "
        "*_pass_header proxy_pass_trailers grpc_ignore_headers max_ranges proxy_force_ranges",
        "Envoy writes redirects and passes on responses in its own way",
    ),
    Group(
        "chunked_transfer_encoding client_body_* send_timeout send_lowat tcp_* *_pool_size output_buffers "
        "postpone_output subrequest_output_buffer_size limit_rate_after resolver resolver_timeout "
        "proxy_bind grpc_bind grpc_buffer_size *_socket_keepalive proxy_headers_hash_* proxy_limit_rate "
        "proxy_ignore_client_abort proxy_max_temp_file_size proxy_temp_* proxy_send_lowat",
        "Envoy manages buffers and sockets itself",
    ),
)


@lru_cache(maxsize=1024)
def group_of(name: str) -> Group | None:
    return next(
        (g for g in GROUPS if any(fnmatchcase(name, pattern) for pattern in g.patterns.split())), None
    )
