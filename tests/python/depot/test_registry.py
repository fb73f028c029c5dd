"""The depot against a real registry on loopback."""

import base64
import contextlib
import hashlib
import json
import re
import subprocess
import time
import urllib.request
from http.server import BaseHTTPRequestHandler

import pytest

from respray_lab.depot import upstream
from respray_lab.depot.store import Store

REPOSITORY = "/docker.io/v2/library/nginx"
OCI = "application/vnd.oci.image"
# The registry takes a token for this many seconds after its end.
LEEWAY = 60


class Front(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        status, headers, content = self.server.reply(self.path)
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(content)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *args):
        pass


@pytest.fixture
def start_registry(tmp_path, programs):
    """Each registry that it starts has the same images."""

    def start(**settings):
        settings["storage"] = {"filesystem": {"rootdirectory": str(tmp_path / "registry")}}
        settings["http"] = {"addr": "127.0.0.1:0", "prefix": "/docker.io/"}
        (tmp_path / "config.yml").write_text(json.dumps({"version": "0.1", **settings}))
        words = [programs.path("docker-registry"), "serve", tmp_path / "config.yml"]
        process = stack.enter_context(subprocess.Popen(words, stderr=subprocess.PIPE, text=True))
        stack.callback(process.kill)
        said = (re.search(r"listening on ([\d.:]+)", line) for line in process.stderr)
        return f"http://{next(filter(None, said))[1]}"

    with contextlib.ExitStack() as stack:
        yield start


def push_image(registry):
    """Pushes nginx:1.28 as an OCI index, and returns the digest of that."""

    def send(method, url, content=b"", kind="application/octet-stream"):
        request = urllib.request.Request(url, content, {"Content-Type": kind}, method=method)
        with urllib.request.urlopen(request) as answer:
            return answer.headers["Location"]

    def describe(kind, content):
        digest = f"sha256:{hashlib.sha256(content).hexdigest()}"
        return {"mediaType": f"{OCI}.{kind}", "digest": digest, "size": len(content)}

    def blob(kind, content):
        entry, upload = describe(kind, content), send("POST", f"{at}/blobs/uploads/")
        send("PUT", f"{upload}&digest={entry['digest']}", content)
        return entry

    def manifest(kind, tag, **fields):
        content = json.dumps({"schemaVersion": 2, "mediaType": f"{OCI}.{kind}", **fields}).encode()
        send("PUT", f"{at}/manifests/{tag}", content, f"{OCI}.{kind}")
        return describe(kind, content)

    at = registry + REPOSITORY
    config, layer = blob("config.v1+json", b"{}"), blob("layer.v1.tar", b"layer")
    image = manifest("manifest.v1+json", "own", config=config, layers=[layer])
    image["platform"] = {"os": "linux", "architecture": upstream.ARCHITECTURE}
    return manifest("index.v1+json", "1.28", manifests=[image])["digest"].removeprefix("sha256:")


def assert_pulled(folder, index):
    store = Store(folder)
    assert upstream.Upstream(store).image("docker.io/library/nginx:1.28").digest == index
    assert store.path(hashlib.sha256(b"layer").hexdigest()).read_bytes() == b"layer"


def test_an_index_is_pulled_past_a_429_and_a_redirect(serve_upstream, start_registry, tmp_path):
    """The registry hides an OCI index from a client whose Accept does not name that."""
    front, registry = serve_upstream(Front), start_registry()
    busy = [(429, {"Retry-After": 0}, b"")] * 2
    front.reply = lambda path: busy.pop() if busy else (307, {"Location": registry + path}, b"")
    assert_pulled(tmp_path, push_image(registry))
    assert not busy


def test_a_token_that_ends_during_a_pull_is_renewed(
    serve_upstream, start_registry, tmp_path, monkeypatch
):
    def openssl(line, given=b""):
        words = ["openssl", *line.split()]
        return subprocess.check_output(words, input=given, cwd=tmp_path, stderr=subprocess.DEVNULL)

    def encode(part):
        content = part if isinstance(part, bytes) else json.dumps(part).encode()
        return base64.urlsafe_b64encode(content).rstrip(b"=").decode()

    def grant(path):
        ends.append(int(time.time()) + (60 if ends else 3))
        head = {"typ": "JWT", "alg": "RS256", "x5c": [base64.b64encode(certificate).decode()]}
        access = {"type": "repository", "name": "library/nginx", "actions": ["pull"]}
        claims = {"iss": "test", "aud": "test", "exp": ends[-1] - LEEWAY, "access": [access]}
        signed = f"{encode(head)}.{encode(claims)}"
        signature = openssl("dgst -sha256 -sign key.pem", signed.encode())
        return 200, {}, json.dumps({"token": f"{signed}.{encode(signature)}"}).encode()

    def add_slowly(*args):
        digest = add(*args)
        time.sleep(max(0, ends[0] + 1.1 - time.time()))
        return digest

    openssl("req -x509 -newkey rsa:2048 -nodes -subj /CN=test -keyout key.pem -out ca.pem")
    certificate, ends, add = openssl("x509 -in ca.pem -outform der"), [], Store.add
    front, index = serve_upstream(Front), push_image(start_registry())
    front.reply = grant
    token = {"realm": f"{front.url}/token", "rootcertbundle": str(tmp_path / "ca.pem")}
    registry = start_registry(auth={"token": {**token, "service": "test", "issuer": "test"}})
    monkeypatch.setenv("RESPRAY_UPSTREAM_MIRROR", registry)
    monkeypatch.setattr(Store, "add", add_slowly)
    assert_pulled(tmp_path, index)
    assert len(ends) == 2
