"""How stand-ins talk to each other: one line of JSON each way, over real sockets and real TLS.

A server also answers an HTTP GET, which is how kubespray asks for its health.
"""

from __future__ import annotations

import contextlib
import json
import os
import socket
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from standins.call import Refusal, record_unmodelled

if TYPE_CHECKING:
    import ssl

Answer = Callable[[dict[str, Any]], Any]
Page = Callable[[str], "tuple[int, str] | None"]


def exchange(connection: socket.socket, request: dict[str, Any]) -> Any:
    with connection, connection.makefile("rb") as replies:
        connection.sendall(json.dumps(request).encode() + b"\n")
        line = replies.readline()
    if not line:
        raise ConnectionResetError("connection reset by peer")
    reply = json.loads(line)
    if "refusal" in reply:
        raise Refusal(reply["refusal"])
    return reply["answer"]


def endpoint(url: str) -> tuple[str, int]:
    host, _, port = url.split("//")[-1].rstrip("/").rpartition(":")
    if not port.isdigit():
        raise Refusal(f'invalid address "{url}": missing port')
    return host.strip("[]"), int(port)


def url_of(host: str, port: object) -> str:
    return f"https://[{host}]:{port}" if ":" in host else f"https://{host}:{port}"


def ask(
    url: str, request: dict[str, Any], ca: str | None, identity: tuple[str, str] | None = None
) -> Any:
    """`ca` is PEM text. With none, the server's certificate is not checked."""
    import ssl

    host, port = endpoint(url)
    connection = socket.create_connection((host, port), timeout=30)
    if url.startswith("http://"):
        return exchange(connection, request)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if ca is None:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    else:
        context.load_verify_locations(cadata=ca)
    if identity:
        context.load_cert_chain(*identity)
    return exchange(context.wrap_socket(connection, server_hostname=host), request)


def answers(url: str) -> bool:
    try:
        socket.create_connection(endpoint(url), timeout=5).close()
    except OSError:
        return False
    return True


def tls(certificate: str, key: str, client_ca: str = "") -> ssl.SSLContext:
    import ssl

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    if client_ca:
        context.verify_mode = ssl.CERT_REQUIRED
        context.load_verify_locations(client_ca)
    return context


def listen(host: str, port: int) -> socket.socket:
    if host in ("0.0.0.0", "::") and socket.has_dualstack_ipv6():
        return socket.create_server(("::", port), family=socket.AF_INET6, dualstack_ipv6=True)
    return socket.create_server(
        (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
    )


def accept(listener: socket.socket, handle: Callable[[socket.socket], None]) -> None:
    def quietly(connection: socket.socket) -> None:
        with contextlib.suppress(OSError), connection:
            handle(connection)

    while True:
        threading.Thread(target=quietly, args=(listener.accept()[0],), daemon=True).start()


def serve(
    listener: socket.socket,
    answer: Answer | None = None,
    page: Page | None = None,
    secure: Callable[[], ssl.SSLContext] | None = None,
) -> None:
    """Serves in the background. `secure` runs for each connection, to follow new certificates."""

    def handle(connection: socket.socket) -> None:
        if not connection.recv(1, socket.MSG_PEEK):
            return
        if secure:
            connection = secure().wrap_socket(connection, server_side=True)
        with connection, connection.makefile("rb") as requests:
            line = requests.readline().decode()
            if line.startswith("{") and answer:
                connection.sendall(json.dumps(reply_to(line, answer)).encode() + b"\n")
            elif line:
                while requests.readline().strip():
                    pass
                connection.sendall(page_for(line, page, listener.getsockname()[1]))

    threading.Thread(target=accept, args=(listener, handle)).start()


def reply_to(line: str, answer: Answer) -> dict[str, Any]:
    try:
        return {"answer": answer(json.loads(line))}
    except Refusal as refusal:
        return {"refusal": str(refusal)}
    except Exception as error:
        record_unmodelled(f"the request {line[:200]} ({error!r})")
        return {"refusal": f"respray does not model this: {error!r}"}


def page_for(line: str, page: Page | None, port: int) -> bytes:
    found = page(line.split()[1].split("?")[0]) if page and line.startswith("GET ") else None
    if found is None:
        record_unmodelled(f"`{line}` to port {port}")
    status, body = found or (404, "")
    head = f"HTTP/1.1 {status} OK\r\nContent-Length: {len(body)}\r\nConnection: close"
    return f"{head}\r\n\r\n{body}".encode()


def splice(one: socket.socket, other: socket.socket) -> None:
    import select

    with contextlib.suppress(OSError), other:
        while True:
            for ready in select.select([one, other], [], [])[0]:
                data = ready.recv(65536)
                if not data:
                    return
                (other if ready is one else one).sendall(data)


def notify_ready() -> None:
    """For a unit with Type=notify."""
    if "NOTIFY_SOCKET" in os.environ:
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
            systemd.sendto(b"READY=1", os.environ["NOTIFY_SOCKET"].replace("@", "\0", 1))
