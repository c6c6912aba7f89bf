import pytest

from pygress.frontends.annotations.snippets.compiled import compile_auth_snippet, compile_snippet
from pygress.frontends.annotations.snippets.syntax import MAX_BYTES, Untranslatable

FORKS = "".join(f"if ($http_x{n}) {{ set $v{n} 1; }}\n" for n in range(7))
DOUBLING = "set $a $host$host;" + "set $a $a$a;" * 40


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("expires 1h;\nproxy_pass http://x;", "line 2: the directive 'proxy_pass'"),
        ("add_header X 1", "add_header does not end in ';'"),
        ('add_header X "1;', "a quote or an escape is not finished"),
        ("if ($host) { return 403;", "the block is not closed"),
        ("}", "unexpected '}'"),
        ("location / {" * 2000, "nested more than 4 deep"),
        ("expires 1h;" * 501, "more than 500 directives"),
        ("#" * (MAX_BYTES + 1), "longer than"),
        (FORKS, "more than 64 ways"),
        (DOUBLING, "grows too long"),
        ("proxy_set_header X $geoip_country;", "'\\$geoip_country'"),
        ('proxy_set_header X "a\\nInjected: b";', "control characters"),
        ("proxy_set_header X-Envoy-Retry-On 5xx;", "the gateway itself manages"),
        ("set $proxy_upstream_name other;", "cannot set"),
        ("if (-f $request_filename) { return 404; }", "not a variable"),
        ("if ($http_x ~ (.*)) { return 302 /$1; }", "not on the path"),
        ("if ($arg_x ~ ^$) { return 403; }", "absent argument"),
        ("if ($host) { deny all; }", "not allowed inside an if"),
        ("if ($host = a) { if ($host = b) { return 403; } }", "not allowed inside an if"),
        ("rewrite ^/(.*) /a/$1;", "run the snippet again"),
        ("deny 10.0.0.0/33;", "not an address range"),
        ("return 200 $host;", "variable in its text"),
        ("location fallback { return 404; }", "not an exact path"),
        ("location @fallback { return 404;", "the block is not closed"),
        ("dney all;", "'dney' is not known"),
        ("auth_basic staff;", "decides who is admitted"),
        ("proxy_ssl_verify on;", "which backend is trusted"),
        ("set_real_ip_from 10.0.0.0/8;", "address that guards see"),
        ("ssl_verify_client on;", "decides who is admitted"),
        ("lua_need_request_body on; rewrite_by_lua_file x.lua;", "'rewrite_by_lua_file'"),
        ("more_clear_input_headers X-User-*;", "wildcard"),
        ("limit_except GET { return 403; }", "inside limit_except"),
    ],
)
def test_the_refusal_names_its_cause(text, cause):
    with pytest.raises(Untranslatable, match=cause):
        compile_snippet(text, for_host=False)


@pytest.mark.parametrize("later", ["rewrite ^/b /c last;", "if ($uri = /b) { return 403; }"])
def test_a_server_snippet_cannot_go_on_with_a_new_path(later):
    with pytest.raises(Untranslatable, match="needs `last`"):
        compile_snippet(f"rewrite ^/a /b; {later}", for_host=True)


def test_an_auth_snippet_cannot_decide():
    assert compile_auth_snippet("proxy_set_header X-A b;").headers == (("x-a", ("b",)),)
    for text in ("return 200;", "deny all;"):
        with pytest.raises(Untranslatable, match="not supported in an auth snippet"):
            compile_auth_snippet(text)


def test_a_stray_credential_is_not_repeated():
    with pytest.raises(Untranslatable) as refusal:
        compile_snippet("proxy_set_header Authorization Bearer; S3cr3t-Token;", for_host=False)
    assert "S3cr3t" not in str(refusal.value)
