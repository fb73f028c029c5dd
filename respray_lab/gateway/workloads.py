"""What the API server gets where it calls a pod, since the default tier runs none."""

from __future__ import annotations

import json
import re
from http.server import BaseHTTPRequestHandler
from typing import Any
from urllib.parse import urlsplit

from respray_lab.gateway import notes


class Workload(BaseHTTPRequestHandler):
    def send(self, answer: dict[str, Any]) -> None:
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    def do_GET(self) -> None:
        """A group that a pod should serve has no kinds."""
        group = re.fullmatch(r"/apis/([^/]+/[^/]+)", urlsplit(self.path).path)
        if not group:
            self.send_error(503 if self.path.startswith("/apis/") else 404)
            return
        kinds = {"kind": "APIResourceList", "apiVersion": "v1", "groupVersion": group[1]}
        self.send({**kinds, "resources": []})

    def do_POST(self) -> None:
        """An admission webhook admits all, and changes nothing."""
        review = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        if review.get("kind") != "AdmissionReview":
            self.send_error(503)
            return
        request = review.pop("request")
        notes.note("stand-in", f"the webhook for {request['kind']['kind']} (it admits all)")
        self.send({**review, "response": {"uid": request["uid"], "allowed": True}})

    def log_message(self, format: str, *args: Any) -> None:
        pass
