"""The addresses of servers that are sent texts."""

import ipaddress
from urllib.parse import urlsplit


def checked_address(url: str) -> str:
    """The address, or a ValueError that does not quote it, since it may hold a key."""
    try:
        parts = urlsplit(url := url.strip())
        is_whole = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_whole = False
    if not is_whole or not url.isascii() or not url.isprintable() or " " in url or "\\" in url:
        raise ValueError("expected an address such as http://127.0.0.1:8000/v1")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise ValueError("the address is shown and backed up, so it may hold no login and no query. Use llm_key")
    return url.rstrip("/")


def server_of(url: str) -> str:
    """Its scheme, host and port, in one spelling."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.lower()}".removesuffix(":443" if parts.scheme == "https" else ":80")


def host_of(url: str) -> str:
    """The host that an http or https address names, or "" for anything else."""
    try:
        return (urlsplit(url).hostname or "") if url.startswith(("http://", "https://")) else ""
    except ValueError:
        return ""


def is_loopback(host: str) -> bool:
    """Whether a name or an IP address can only mean this machine. Any other name may come to mean another."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def is_this_machine(url: str) -> bool:
    """Whether its host is a loopback one."""
    return is_loopback(urlsplit(url).hostname or "")
