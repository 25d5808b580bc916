"""Serves a release on loopback: its files, a Python index of its wheels, and an npm registry of its packages.

`serve.py FOLDER` prints its address once it listens.
"""

import base64
import hashlib
import http.server
import json
import sys
import tarfile
import urllib.parse
from pathlib import Path

RELEASE = Path(sys.argv[1])


def npm_listings(address):
    listings = {}
    for path in RELEASE.glob("npm/*.tgz"):
        with tarfile.open(path) as archive:
            manifest = json.load(archive.extractfile("package/package.json"))
        integrity = "sha512-" + base64.b64encode(hashlib.sha512(path.read_bytes()).digest()).decode()
        manifest["dist"] = {"tarball": f"{address}/npm/{path.name}", "integrity": integrity}
        name, version = manifest["name"], manifest["version"]
        listing = {"name": name, "dist-tags": {"latest": version}, "versions": {version: manifest}}
        listings[f"/registry/{name}"] = ("application/json", json.dumps(listing))
    return listings


class Handler(http.server.SimpleHTTPRequestHandler):
    def __init__(self, *arguments):
        super().__init__(*arguments, directory=RELEASE)

    def do_GET(self):
        page = PAGES.get(urllib.parse.unquote(self.path))
        if page is None:
            return super().do_GET()
        self.send_response(200)
        self.send_header("Content-Type", page[0])
        self.end_headers()
        self.wfile.write(page[1].encode())


server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
address = f"http://127.0.0.1:{server.server_port}"
links = "".join(f'<a href="/{wheel.name}">{wheel.name}</a>' for wheel in RELEASE.glob("*.whl"))
PAGES = {"/simple/arcus-compiler/": ("text/html", f"<!DOCTYPE html>{links}"), **npm_listings(address)}
print(address, flush=True)
server.serve_forever()
