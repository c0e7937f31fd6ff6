"""Keeps the crawler away from the network that it runs in."""

import socket
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import Any

_GLOBAL_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")


class PrivateAddressError(PermissionError):
    pass


def is_public(text: str) -> bool:
    """An IPv6 address that carries an IPv4 address is judged by that."""
    address: IPv4Address | IPv6Address = ip_address(text)
    if isinstance(address, IPv6Address):
        if address in _NAT64:
            address = IPv4Address(address.packed[-4:])
        elif address not in _GLOBAL_UNICAST:
            return False
        else:
            address = address.sixtofour or address
    return address.is_global and not address.is_multicast


def public_socket(target: tuple[Any, ...]) -> socket.socket:
    """Is given the very address to connect to, after any lookup, so a name cannot change its answer in between."""
    family, kind, protocol, _, (address, *_) = target
    if not is_public(address):
        raise PrivateAddressError("its address is not public, and no seed names its host")
    return socket.socket(family, kind, protocol)
