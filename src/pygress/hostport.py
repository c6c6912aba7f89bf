"""Hosts and ports, as others spell them."""


def host_port(host: str, port: int | str) -> str:
    """As a URL spells them: an IPv6 address goes in brackets."""
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def asyncio_host(bind: str) -> str | None:
    """Envoy and gRPC take `::` for both families. asyncio takes it for IPv6 alone, and None for both."""
    return None if bind == "::" else bind
