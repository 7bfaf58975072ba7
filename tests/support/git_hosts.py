"""Git hosts on loopback. Git is told to use this server as its proxy, and it answers for every host itself."""

import base64
import gzip
import os
import ssl
import subprocess
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

UNAUTHORIZED = (401, {"WWW-Authenticate": 'Basic realm="git"'}, b"")


@dataclass
class GitRequest:
    host: str
    path: str
    headers: object
    body: bytes

    @property
    def passwords(self):
        sent = self.headers.get_all("Authorization") or []
        return [base64.b64decode(each.split()[1]).decode().partition(":")[2] for each in sent]

    @property
    def is_fetch(self):
        return b"command=fetch" in self.body


def make_certificate(folder):
    """One file with the key and a certificate for github.com, example.org and loopback."""
    file = folder / "certificate.pem"
    names = "subjectAltName=DNS:github.com,DNS:example.org,IP:127.0.0.1"
    options = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=test -keyout - -addext"
    file.write_bytes(subprocess.run(["openssl", *options.split(), names], check=True, capture_output=True).stdout)
    return file


class GitHosts:
    """Serves the repositories under `root`."""

    def __init__(self, root):
        self.root, self.requests, self.certificate = root, [], make_certificate(root)
        # A function of the request that gives (status, headers, body), or None to answer as usual.
        self.fault = lambda request: None
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.tls.load_cert_chain(self.certificate)
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.hosts = self
        self._server.handle_error = lambda *_: None
        self.address = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def configure_git(self, monkeypatch, extra=""):
        (config := self.root / "gitconfig").write_text(
            "[user]\nname = Test\nemail = test@example.org\n"
            "[uploadpack]\nallowFilter = true\nallowAnySHA1InWant = true\n"
            f"[http]\nproxy = {self.address}\nsslCAInfo = {self.certificate}\n"
            f"sslCAPath = {self.root}\n{extra}"  # loading the system's certificates would take most of a test's time
        )
        monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(config))

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def answer(self, request, method):
        self.requests.append(request)
        if answer := self.fault(request):
            return answer
        path, _, query = request.path.partition("?")
        variables = {
            "GIT_PROJECT_ROOT": str(self.root),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": request.headers["Git-Protocol"] or "",
            "CONTENT_TYPE": request.headers["Content-Type"] or "",
            "REQUEST_METHOD": method,
            "PATH_INFO": path,
            "QUERY_STRING": query,
        }
        served = subprocess.run(
            ["git", "http-backend"], input=request.body, env=os.environ | variables, capture_output=True
        )
        head, _, body = served.stdout.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        return int(headers.pop("Status", "200")[:3]), headers, body


class _Handler(BaseHTTPRequestHandler):
    def do_CONNECT(self):
        self.send_response(200)
        self.end_headers()
        with self.server.hosts.tls.wrap_socket(self.connection, server_side=True) as inner:
            _Handler(inner, self.client_address, self.server)

    def do_GET(self):
        body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        body = gzip.decompress(body) if self.headers["Content-Encoding"] == "gzip" else body
        request = GitRequest(self.headers["Host"], self.path, self.headers, body)
        status, headers, content = self.server.hosts.answer(request, self.command)
        self.send_response(status)
        for name, value in ({"Content-Length": len(content)} | headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    def do_POST(self):
        self.do_GET()

    def log_message(self, *_):
        pass
