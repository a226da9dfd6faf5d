"""Real SeaweedFS, and a front for it that has the rules and the faults of other services."""

import http.client
import http.server
import json
import re
import subprocess
import sys
import threading
import time
from collections import Counter
from pathlib import Path

from botocore.auth import S3SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from processes import DEV, free_port, start, wait_for

ADMIN = Credentials("tester", "0pen/sesame")
KEYS = {"AWS_ACCESS_KEY_ID": ADMIN.access_key, "AWS_SECRET_ACCESS_KEY": ADMIN.secret_key}


class Seaweed:
    """With the bucket `kernels`, which is also at `kernels.localhost`."""

    def __init__(self, folder, host="127.0.0.1", has_own_master=False):
        self.dir, self.host = folder / "seaweed", host
        self.dir.mkdir()
        keys = [{"accessKey": ADMIN.access_key, "secretKey": ADMIN.secret_key}]
        identity = {"name": "tester", "actions": ["Admin"], "credentials": keys}
        (self.dir / "s3.json").write_text(json.dumps({"identities": [identity]}))
        self.ports = {
            part: (free_port(), free_port()) for part in ("master", "volume", "filer", "s3")
        }
        self.port = self.ports["s3"][0]
        self.endpoint = f"http://{host}:{self.port}"
        self.processes = []

        options = "-master.telemetry=false -master.volumeSizeLimitMB=1024 -master.peers=none"
        if has_own_master:
            self.start_master()
            options = "-master=false -master.peers={}:{}.{}".format(host, *self.ports["master"])
        for part, (port, grpc) in self.ports.items():
            options += f" -{part}.port={port} -{part}.port.grpc={grpc}"
        self.start(
            f"server -dir=. {options} -volume.max=32 -volume.minFreeSpace=0"
            " -filer.localSocket=filer.sock -s3 -s3.port.iceberg=0 -s3.config=s3.json"
            " -s3.localSocket=s3.sock -s3.domainName=localhost"
        )
        wait_for(self.takes_uploads)

    def start(self, command):
        words = [*command.split(), f"-ip={self.host}", f"-ip.bind={self.host}"]
        with (self.dir / "log").open("a") as log:
            process = start(
                [DEV / "stores/bin/weed", "-logtostderr", *words],
                env={"PATH": "/usr/bin", "WEED_MASTER_VOLUME_GROWTH_COPY_1": "1"},
                cwd=self.dir,
                stdout=log,
                stderr=subprocess.STDOUT,
            )
        self.processes.append(process)
        return process

    def start_master(self):
        self.master = self.start(
            "master -mdir=master -peers=none -telemetry=false -volumeSizeLimitMB=1024"
            " -port={} -port.grpc={}".format(*self.ports["master"])
        )

    def restart_master(self):
        self.master.kill()
        self.master.wait()
        self.start_master()
        wait_for(self.takes_uploads)

    def takes_uploads(self):
        try:
            self.send("PUT", "/kernels")
            return self.send("PUT", "/kernels/ready", b"1")[0] == 200
        except OSError:
            return False

    def send(self, method, path, body=b"", headers=()):
        request = AWSRequest(method, self.endpoint + path, dict(headers), body)
        S3SigV4Auth(ADMIN, "s3", "us-east-1").add_auth(request)
        connection = http.client.HTTPConnection(self.host, self.port, timeout=60)
        try:
            connection.request(method, path, body, dict(request.headers))
            reply = connection.getresponse()
            return reply.status, reply.read(), dict(reply.headers)
        finally:
            connection.close()

    def stop(self):
        for process in self.processes:
            process.kill()
            process.wait()
        for part, (_, grpc) in self.ports.items():
            Path(f"/tmp/seaweedfs-{part}-grpc-{grpc}.sock").unlink(missing_ok=True)


class Mock(http.server.ThreadingHTTPServer):
    """On loopback. `answer` gives a request's status, body and headers, or None to hang up."""

    request_queue_size = 128

    def __init__(self, answer):
        class Handler(http.server.BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def log_message(self, *_):
                pass

            def serve(self):
                self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                if (reply := answer(self)) is None:
                    self.close_connection = True
                    return
                status, body, headers = reply
                self.send_response_only(status)
                for name, value in (headers | {"Content-Length": len(body)}).items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body)

            do_GET = do_PUT = do_POST = do_DELETE = serve

        super().__init__(("127.0.0.1", 0), Handler)
        self.endpoint = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def handle_error(self, *arguments):
        if not isinstance(sys.exc_info()[1], ConnectionError):  # A client may stop waiting.
            super().handle_error(*arguments)

    def stop(self):
        self.shutdown()
        self.server_close()


def s3_error(status, code, headers=()):
    return status, f"<Error><Code>{code}</Code></Error>".encode(), dict(headers)


SLOW_DOWN = s3_error(503, "SlowDown")
PASS = object()


class Front(Mock):
    """Checks signatures with AWS's own library, and passes requests on to SeaweedFS.

    `fault` may change a request, and gives PASS or the answer to it. `delay` holds a reply back.
    """

    def __init__(self, seaweed):
        self.seaweed = seaweed
        self.fault = lambda _: PASS
        self.delay = lambda _: 0
        self.accounts = {
            ADMIN.access_key: (ADMIN, float("inf"))
        }  # With the time that each expires.
        self.signers, self.served, self.refusals = [], Counter(), Counter()
        self.lock = threading.Lock()
        super().__init__(self.answer)

    def answer(self, request):
        with self.lock:
            if refusal := self.check(request):
                self.refusals[refusal[1]] += 1
                return s3_error(*refusal)
            if (reply := self.fault(request)) is not PASS:
                return reply
            self.served[request.command, request.path] += 1
        conditions = {name: value for name, value in request.headers.items() if name[:3] == "If-"}
        status, body, headers = self.seaweed.send(
            request.command, request.path, request.body, conditions
        )
        time.sleep(self.delay(request))
        kept = ("date", "etag", "last-modified")
        return (
            status,
            body,
            {name: value for name, value in headers.items() if name.lower() in kept},
        )

    def check(self, request):
        fields = dict(re.findall(r"(\w+)=([^,]*)", request.headers.get("Authorization", "")))
        key_id = fields.get("Credential", "").split("/")[0]
        if key_id not in self.accounts:
            return 403, "InvalidAccessKeyId"
        credentials, expiry = self.accounts[key_id]
        if request.headers["x-amz-security-token"] != credentials.token:
            return 400, "InvalidToken"
        if time.time() > expiry:
            return 400, "ExpiredToken"
        # Signature Version 4 requires these to be signed, and Ceph holds to that.
        names = fields["SignedHeaders"].split(";")
        sent = map(str.lower, request.headers)
        if any(
            re.fullmatch("host|content-type|x-amz-.*", one) and one not in names for one in sent
        ):
            return 403, "AccessDenied"
        headers = {name: request.headers[name] for name in names}
        signed = AWSRequest(request.command, self.endpoint + request.path, headers, request.body)
        signed.context["timestamp"] = request.headers["x-amz-date"]
        signer = S3SigV4Auth(credentials, "s3", "us-east-1")
        text = signer.string_to_sign(signed, signer.canonical_request(signed))
        if signer.signature(text, signed) != fields["Signature"]:
            return 403, "SignatureDoesNotMatch"
        self.signers.append(key_id)
        return None
