from typing import assert_never

from pygress.model.credentials import ApiKeys, Login, Tokens
from pygress.model.guards import Authentication, AuthService, IpAccess, Passwords
from pygress.model.headers import HeaderEdits
from pygress.model.text import Source, Text
from pygress.outputs.envoy import filters
from pygress.outputs.envoy.clusters import cluster_name
from pygress.outputs.envoy.draft import Draft
from pygress.outputs.envoy.policies import addresses
from pygress.outputs.envoy.policies.callers import caller_checks
from pygress.outputs.envoy.policies.login import ADDRESS_CHECK
from pygress.outputs.envoy.profile import COMPANION_CLUSTER
from pygress.outputs.envoy.wire import text_digest
from pygress.proto.envoy import Fields


def authentication(auth: Authentication, draft: Draft) -> None:
    settings: Fields = {"any": auth.any_suffices}
    draft.script(filters.AUTH)["auth"] = settings
    if auth.caller_checks():
        settings["callers"] = caller_checks(auth, draft)
    for check in auth.checks:
        match check:
            case IpAccess():
                draft.filter_configs[filters.AUTH_EXEMPTION] = addresses.shadow_check(check, ADDRESS_CHECK)
                settings["addresses"] = [addresses.RESULT_NAMESPACE, addresses.result_key(ADDRESS_CHECK)]
            case Passwords():
                settings["passwords"] = _passwords(check, draft)
            case AuthService():
                settings["service"] = service_settings(check, draft)
            case ApiKeys() | Tokens() | Login():
                pass
            case _:
                assert_never(check)


def _passwords(passwords: Passwords, draft: Draft) -> Fields:
    # One member for each user, so that a request copies one hash into Lua. Dumps redact "secret" keys.
    hashes = {f"secret:{user}": hashed.reveal().decode() for user, hashed in passwords.hashes}
    draft.script(filters.AUTH).update(hashes)
    realm = passwords.realm.replace("\\", "\\\\").replace('"', '\\"')
    return {"challenge": f'Basic realm="{realm}"', "cluster": COMPANION_CLUSTER}


def auth_variables(draft: Draft) -> None:
    """Call this last: any policy may use a header of the auth service's answer."""
    service = draft.scripts.get(filters.AUTH, {}).get("auth", {}).get("service")
    wanted = {
        key: variable.name
        for key, variable in draft.variables.items()
        if variable.source is Source.AUTH_HEADER
    }
    if service and wanted:
        service["variables"] = wanted


def _certificate_headers(draft: Draft) -> list[tuple[str, Text]]:
    """The router sets these after the call, which would otherwise carry the client's own."""
    edits = draft.route.policy(HeaderEdits) or HeaderEdits()
    return [(edit.name, edit.value) for edit in edits.request if edit.name.startswith("ssl-client-")]


def service_settings(service: AuthService, draft: Draft) -> Fields:
    fields: Fields = {
        "cluster": cluster_name(service.backend),
        "timeout_ms": round(service.timeout * 1000),
        "method": service.method,
        "authority": draft.short_template(service.authority),
        "path": draft.short_template(service.path),
        "headers": {
            name: draft.short_template(value)
            for name, value in (*_certificate_headers(draft), *service.headers)
        },
        "copied": list(service.copied_headers),
        "always_set_cookie": service.always_set_cookie,
    }
    if service.sign_in:
        fields["sign_in"] = draft.short_template(service.sign_in)
    if cache := service.cache:
        lifetimes = {str(status): seconds for status, seconds in reversed(cache.lifetimes)}
        place = draft.route.origin.ref, draft.route.origin.field
        fields["cache"] = {
            "owner": text_digest(repr((place, service))),  # lives only as long as the cache
            "key": draft.short_template(cache.key),
            "seconds": lifetimes,
        }
    return fields
