"""Where the server may listen, and how."""

import errno
import ipaddress
import os
import socket

import grpc

from harkback_server.errors import SetupError
from harkback_server.settings import TlsSettings


def split_address(address: str) -> tuple[str, int]:
    host, _, port = address.rpartition(":")
    if not host or not port.isdecimal() or int(port) > 65535:
        raise SetupError(f"`{address}` is not an address of the form host:port, such as 127.0.0.1:7411")
    return host.strip("[]"), int(port)


def check_address(address: str, has_keys: bool) -> None:
    """Tries each address of the host, since gRPC is content if it gets just one of them."""
    host, port = split_address(address)
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise SetupError(f"cannot listen on {address}: the host is unknown") from None
    if not has_keys and not all(ipaddress.ip_address(place[0]).is_loopback for *_, place in found):
        raise SetupError(
            f"without an API key the service listens on loopback only, and {host} is not loopback. "
            "Make a key first: harkback keys create --scope admin"
        )
    failures = []
    for family, *_, place in found:
        try:
            socket.create_server(place[:2], family=family).close()
        except OSError as error:
            if error.errno == errno.EADDRINUSE:
                raise SetupError(f"{address} is already in use; is another Harkback running?") from None
            failures.append(os.strerror(error.errno or 0))
    if len(failures) == len(found):
        raise SetupError(f"cannot listen on {address}: {failures[0]}")


def add_port(server: grpc.aio.Server, address: str, tls: TlsSettings) -> str:
    """Returns the address with the port that was taken, which matters when 0 was asked for."""
    try:
        if tls.certificate and tls.key:
            pair = (tls.key.read_bytes(), tls.certificate.read_bytes())
            port = server.add_secure_port(address, grpc.ssl_server_credentials([pair]))
        elif tls.certificate or tls.key:
            raise SetupError("TLS needs both `tls.certificate` and `tls.key`")
        else:
            port = server.add_insecure_port(address)
    except OSError as error:
        raise SetupError(f"cannot read {error.filename}: {error.strerror}") from None
    except RuntimeError:
        hint = "; check that `tls.certificate` and `tls.key` are a pair in PEM" if tls.key else ""
        raise SetupError(f"cannot listen on {address}{hint}") from None
    return address if address.startswith("unix:") else f"{address.rpartition(':')[0]}:{port}"
