"""Which addresses a bookmark may lead to. A link must not be a way into the user's own network."""

import asyncio
import socket
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address

_NAT64 = IPv6Network("64:ff9b::/96")
_GLOBAL_UNICAST = IPv6Network("2000::/3")
# Python before 3.12.4 takes parts of this block, which is for protocols' own use, for public.
_PROTOCOL_PREFIX = "192.0.0."


class PrivateAddress(Exception):
    pass


def is_public(address: str) -> bool:
    ip = ip_address(address)
    if isinstance(ip, IPv6Address):
        # These forms carry an IPv4 address, and that is where the connection ends up.
        inner = IPv4Address(ip.packed[-4:]) if ip in _NAT64 else ip.ipv4_mapped or ip.sixtofour
        return is_public(str(inner)) if inner else ip in _GLOBAL_UNICAST and ip.is_global
    return ip.is_global and not ip.is_multicast and not address.startswith(_PROTOCOL_PREFIX)


async def any_addresses(host: str) -> list[str]:
    found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(entry[4][0]) for entry in found))


async def public_addresses(host: str) -> list[str]:
    """The caller connects to these, and not to the name, which could resolve differently a moment later."""
    addresses = await any_addresses(host)
    if not all(map(is_public, addresses)):
        raise PrivateAddress
    return addresses
