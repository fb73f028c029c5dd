"""What runs on the gateway: routes, DNS, the proxy and the download server."""
