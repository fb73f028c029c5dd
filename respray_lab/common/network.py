"""The gateway's addresses. harness/topology reads the same file for the one of IPv4."""

from pathlib import Path

GATEWAY = Path(__file__).with_name("gateway-address").read_text().strip()
GATEWAY_IPV6 = "fe80::1"
