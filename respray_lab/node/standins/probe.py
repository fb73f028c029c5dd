"""A container's HTTP probe."""

from __future__ import annotations

import http.client
import ssl
from typing import Any

from respray_lab.node.standins.documents import dig

UNCHECKED = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
UNCHECKED.check_hostname, UNCHECKED.verify_mode = False, ssl.CERT_NONE


def probe(container: dict[str, Any], query: str = "") -> tuple[bool, str]:
    """Whether the container is ready, and what it has answered."""
    get = dig(container, "readinessProbe.httpGet") or dig(container, "livenessProbe.httpGet")
    if not get:
        return True, ""
    ports = {port.get("name"): port["containerPort"] for port in container.get("ports") or []}
    place = (get.get("host", "127.0.0.1"), int(ports.get(get["port"], get["port"])))
    connection = (
        http.client.HTTPSConnection(*place, timeout=1, context=UNCHECKED)
        if get.get("scheme") == "HTTPS"
        else http.client.HTTPConnection(*place, timeout=1)
    )
    try:
        connection.request("GET", get.get("path", "/") + query)
        answer = connection.getresponse()
        text = answer.read().decode(errors="replace")
    except (OSError, http.client.HTTPException):
        return False, ""
    finally:
        connection.close()
    # With anonymous requests off, a server that runs answers its probe with 401. With them on, it
    # answers 403 until it has read its roles, and is not ready then.
    return answer.status < 400 or answer.status == 401, text
