"""S3 as it is served: signatures, addressing, throttling, conditions and roles' credentials."""

import itertools
import json
import shlex
import sys
import time
import urllib.parse
from datetime import datetime, timezone

import pytest
from botocore.credentials import Credentials
from processes import faults_in
from s3_servers import KEYS, PASS, SLOW_DOWN, Front, Mock, Seaweed, s3_error

FORBID = {"KJIT_COMPILE": "forbid"}


@pytest.fixture(scope="module")
def seaweed(tmp_path_factory):
    server = Seaweed(tmp_path_factory.mktemp("s3"))
    yield server
    server.stop()


@pytest.fixture
def front(fleet, seaweed):
    server = fleet.keep(Front(seaweed))
    url = f"s3://kernels/{fleet.dir.name}"
    fleet.variables |= KEYS | {"KJIT_REMOTE": url, "AWS_ENDPOINT_URL_S3": server.endpoint}
    return server


def test_every_header_that_must_be_signed_is(fleet, front):
    assert fleet.node().json("prewarm", fleet.manifest(2))["compiled"] == 2
    assert fleet.node().json("purge", "--remote", "--all")["removed"] == 2
    assert not front.refusals


def test_virtual_addressing_on_a_custom_endpoint(fleet, front, seaweed):
    manifest = fleet.manifest(2)
    named = {"AWS_ENDPOINT_URL_S3": f"http://localhost:{seaweed.port}"}
    assert fleet.node(**named).json("prewarm", manifest, KJIT_REMOTE_ADDRESSING_STYLE="virtual")
    assert fleet.node().json("prewarm", manifest)["cached"] == 2

    # This one takes no bucket in the path.
    hosts = []
    refusal = s3_error(400, "PathStyleRequestNotAllowed")

    def answer(request):
        hosts.append(request.headers["Host"].split(":")[0])
        return s3_error(404, "NoSuchKey") if request.path.count("/") == 2 else refusal

    strict = fleet.keep(Mock(answer))
    node = fleet.node(AWS_ENDPOINT_URL_S3=f"http://localhost:{strict.server_port}")
    assert "KJIT_REMOTE_ADDRESSING_STYLE=virtual" in node.kcache("prewarm", manifest, "-n").stderr
    (node.home / ".aws").mkdir()
    (node.home / ".aws/config").write_text("[default]\r\ns3 =\r\n  addressing_style = virtual\r\n")
    assert len(node.json("prewarm", manifest, "-n")["would_compile"]) == 2
    assert (hosts[0], hosts[-1]) == ("localhost", "kernels.localhost")

    for style, cause in (("virtual", "not an address"), ("host", "auto, virtual, path")):
        assert cause in fleet.nodes[0].error(
            "push", KJIT_REMOTE_ADDRESSING_STYLE=style, AWS_ENDPOINT_URL_S3=front.endpoint
        )


@pytest.mark.parametrize(
    "reply",
    [
        SLOW_DOWN,
        s3_error(429, "TooManyRequests"),
        s3_error(500, "InternalError"),
        s3_error(400, "RequestTimeout"),
        (504, b"", {}),
        None,
    ],
    ids=["503", "429", "500", "400", "504", "dropped"],
)
def test_only_the_requests_that_failed_are_repeated(fleet, front, reply):
    failed = set()

    def fail_a_half_once(request):
        if request.path[-40] in "01234567" or (request.command, request.path) in failed:
            return PASS
        failed.add((request.command, request.path))
        return reply

    front.fault = fail_a_half_once
    manifest = fleet.manifest(20)
    assert fleet.node().json("prewarm", manifest)["compiled"] == 20
    failed.clear()
    front.served.clear()
    assert fleet.node().json("prewarm", manifest, **FORBID)["cached"] == 20
    assert failed
    assert set(front.served.values()) == {1}


def test_a_rate_limit_may_hold_a_fetch_for_longer_than_the_time_out(fleet, front):
    manifest = fleet.manifest(40)
    fleet.node().json("prewarm", manifest)
    start = time.monotonic()

    def thirty_a_second(_):
        return SLOW_DOWN if front.served.total() > 30 * (time.monotonic() - start) else PASS

    front.served.clear()
    front.fault = thirty_a_second
    assert fleet.node().json("prewarm", manifest, KJIT_REMOTE_TIMEOUT=2, **FORBID)["cached"] == 40
    assert time.monotonic() - start > 2


@pytest.mark.parametrize("reply", [SLOW_DOWN, s3_error(403, "AccessDenied")], ids=["503", "403"])
def test_an_object_that_never_comes_costs_only_itself(fleet, front, reply):
    manifest = fleet.manifest(20)
    fleet.node().json("prewarm", manifest)
    lost = next(path for _, path in front.served if path.endswith("0011"))
    front.fault = lambda request: reply if request.path == lost else PASS
    done = fleet.node().kcache("prewarm", manifest, "--json", KJIT_REMOTE_TIMEOUT=1, **FORBID)
    report = json.loads(done.stdout)
    assert (report["cached"], report["failed"]) == (19, 1)
    assert done.stderr.count("fails to send some of its entries: S3 says") == 1
    assert "remote cache" in report["failures"][0]["error"]

    # To a purge it is not absent, or what it needs would be removed.
    assert "S3 says" in fleet.node().error(
        "purge", "--remote", "--older-than", "1d", KJIT_REMOTE_TIMEOUT=1
    )
    front.fault = lambda _: PASS
    assert fleet.node().json("prewarm", manifest, **FORBID)["cached"] == 20


def test_a_request_that_hangs_costs_only_itself(fleet, front):
    manifest = fleet.manifest(4)
    fleet.node().json("prewarm", manifest)
    lost = next(path for _, path in front.served if path.endswith("0011"))
    front.delay = lambda request: 5 if request.path == lost else 0
    done = fleet.node().kcache("prewarm", manifest, "--json", KJIT_REMOTE_TIMEOUT=2, **FORBID)
    assert json.loads(done.stdout)["cached"] == 3


def test_a_store_that_only_throttles_costs_one_time_out(fleet, front):
    times = []
    front.fault = lambda _: times.append(time.monotonic()) or SLOW_DOWN
    program = fleet.node(KJIT_REMOTE_TIMEOUT=1).program()
    assert program.get(1) == ["compiled"]
    assert program.warnings().count("S3 says SlowDown") == 1
    first = [moment for moment in times if moment < times[0] + 1]
    assert 3 < len(first) < 25


def test_retry_after_is_kept_to(fleet, front):
    times = []
    busy = s3_error(429, "TooManyRequests", {"Retry-After": 1})
    front.fault = lambda _: times.append(time.monotonic()) or (busy if len(times) == 1 else PASS)
    fleet.node().json("prewarm", fleet.manifest(1), "-n")
    assert times[1] - times[0] >= 1


def ignore_conditions(request):
    del request.headers["If-Match"], request.headers["If-None-Match"]
    return PASS


def refuse_conditions(request):
    has_one = request.headers["If-Match"] or request.headers["If-None-Match"]
    return s3_error(501, "NotImplemented") if has_one else PASS


def fail_conditions(request):
    return s3_error(412, "PreconditionFailed") if request.headers["If-Match"] else PASS


def refuse_deletes(request):
    return s3_error(403, "AccessDenied") if request.command == "DELETE" else PASS


@pytest.mark.parametrize(
    "fault", [ignore_conditions, refuse_conditions, fail_conditions, refuse_deletes]
)
def test_no_store_makes_a_node_wait_for_ever(fleet, front, fault):
    front.fault = fault
    holder = fleet.node(KJIT_REMOTE_TIMEOUT="400ms").program()
    other = fleet.node().program()
    assert holder.get("slow:1") == ["holding"]
    holder.process.kill()
    assert other.get("quick:1", 1) == ["made", "compiled"]
    assert other.end() == ""
    assert fleet.node().program().get(1) == ["remote"]


def test_a_store_that_fails_for_less_than_the_time_out_costs_no_warning(fleet, front):
    program = fleet.node().program()
    back = time.monotonic() + 1.5
    failure = s3_error(500, "InternalError")
    front.fault = lambda request: failure if request.body and time.monotonic() < back else PASS
    assert program.get(1) == ["compiled"]
    assert time.monotonic() > back  # It waited for its lease.
    assert program.end() == ""


def test_a_lease_that_is_granted_late_is_no_fault(fleet, front):
    front.delay = lambda request: 30 if request.headers["If-None-Match"] else 0
    program = fleet.node(KJIT_REMOTE_TIMEOUT=4).program()
    assert program.get(1) == ["compiled"]
    assert program.end() == ""
    assert [method for method, path in front.served if path.endswith("0026")][-1] == "DELETE"


class Issuer:
    """Makes credentials that the front takes for `lifetime` seconds."""

    def __init__(self, front, lifetime=3600):
        self.front, self.lifetime, self.count, self.is_up = front, lifetime, 0, True

    def issue(self, token_field):
        self.count += 1
        made = Credentials(f"ROLE{self.count}", f"sesame/{self.count}", f"sesame+{self.count}==")
        expiry = int(time.time() + self.lifetime)
        self.front.accounts[made.access_key] = (made, expiry)
        stamp = datetime.fromtimestamp(expiry, timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")
        fields = {"AccessKeyId": made.access_key, "SecretAccessKey": made.secret_key}
        return fields | {token_field: made.token, "Expiration": stamp}


def web_identity(fleet, issuer):
    def answer(request):
        form = dict(urllib.parse.parse_qsl(request.body.decode()))
        assert (form["Action"], form["Version"]) == ("AssumeRoleWithWebIdentity", "2011-06-15")
        assert form["RoleArn"] == "arn:aws:iam::123456789012:role/a+b"
        assert 2 <= len(form["RoleSessionName"]) <= 64
        if form["WebIdentityToken"] != token.read_text().strip() or not issuer.is_up:
            return 400, b"<ErrorResponse><Error><Code>ExpiredTokenException</Code></Error>", {}
        token.write_text(f"sesame.{issuer.count}\r\n")
        fields = issuer.issue("SessionToken").items()
        inner = "".join(f"<{name}>{value}</{name}>" for name, value in fields)
        return 200, f"<Credentials>{inner}</Credentials>".encode(), {}

    (token := fleet.dir / "token").write_text("sesame.first\n")
    return {
        "AWS_WEB_IDENTITY_TOKEN_FILE": token,
        "AWS_ROLE_ARN": "arn:aws:iam::123456789012:role/a+b",
        "AWS_ENDPOINT_URL_STS": fleet.keep(Mock(answer)).endpoint,
    }


def container(fleet, issuer):
    def answer(request):
        assert request.path == "/v1/credentials?id=1"
        if request.headers["Authorization"] != token.read_text().strip() or not issuer.is_up:
            return 401, b"sesame", {}
        token.write_text(f"sesame.{issuer.count}\n")
        return 200, json.dumps(issuer.issue("Token")).encode(), {}

    (token := fleet.dir / "token").write_text("sesame.first")
    endpoint = fleet.keep(Mock(answer)).endpoint
    return {
        "AWS_CONTAINER_CREDENTIALS_FULL_URI": f"{endpoint}/v1/credentials?id=1",
        "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE": token,
    }


def profile_running(fleet, command):
    (config := fleet.dir / "config").write_text(f"[default]\r\ncredential_process = {command}\r\n")
    return {"AWS_CONFIG_FILE": config}


def process(fleet, issuer):
    def answer(_):
        if not issuer.is_up:
            return 500, b"", {}
        return 200, json.dumps(issuer.issue("SessionToken") | {"Version": 1}).encode(), {}

    (script := fleet.dir / "my helper.py").write_text(
        "import os, sys, urllib.request\n"
        "assert sys.argv[2:] == ['$HOME;', 'a \"b\"'] and 'KJIT_REMOTE_KEY' not in os.environ\n"
        "print('sesame', file=sys.stderr)\n"
        "print(urllib.request.urlopen(sys.argv[1]).read().decode())\n"
    )
    endpoint = fleet.keep(Mock(answer)).endpoint
    return profile_running(fleet, f'{sys.executable} "{script}" {endpoint} $HOME; \'a "b"\'')


ROLES = pytest.mark.parametrize("source", [web_identity, container, process])
NO_KEYS = dict.fromkeys(KEYS, "")


@ROLES
def test_a_roles_credentials_are_renewed_during_a_job(fleet, front, source):
    issuer = Issuer(front, lifetime=5)
    program = fleet.node(**NO_KEYS, **source(fleet, issuer), KJIT_LOG="debug").program()
    numbers = itertools.count()
    while issuer.count < 2:
        assert program.get(next(numbers)) == ["compiled"]
        issuer.lifetime = 3600
        time.sleep(0.3)
    assert not front.refusals  # So it renewed them before they expired.

    # The store ends them early, as it does when its clock is ahead.
    front.accounts["ROLE2"] = (front.accounts["ROLE2"][0], 0)
    assert program.get(last := next(numbers)) == ["compiled"]
    log = program.end()
    assert "sesame" not in log
    assert "remote cache" not in log
    assert (issuer.count, front.signers[-1]) == (3, "ROLE3")
    assert fleet.node().program().get(0, last) == ["remote", "remote"]


@ROLES
def test_a_source_that_fails_costs_one_warning(fleet, front, source):
    issuer = Issuer(front)
    issuer.is_up = False
    done = fleet.node(**NO_KEYS, **source(fleet, issuer)).kcache("prewarm", fleet.manifest(3))
    assert done.returncode == 0
    assert len(faults_in(done.stderr).splitlines()) == 1
    assert "gave no credentials" in done.stderr
    assert "sesame" not in done.stderr


def test_credentials_serve_until_they_expire_if_renewing_them_fails(fleet, front):
    issuer = Issuer(front, lifetime=6)
    program = fleet.node(**NO_KEYS, **container(fleet, issuer)).program()
    program.get(1)
    issuer.is_up = False
    time.sleep(max(0, front.accounts["ROLE1"][1] - 2.2 - time.time()))
    program.get(2)
    assert program.end() == ""


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("no-such-program sesame", "not found"),
        ("echo 'sesame", "quote"),
        ("echo sesame", "not a JSON object"),
        ("echo " + shlex.quote('{"Version": 2, "AccessKeyId": "sesame"}'), "Version"),
        ("echo " + shlex.quote('{"Version": 1, "AccessKeyId": "sesame"}'), "lacks"),
        ("sleep 600", "in time"),
    ],
)
def test_a_credential_process_that_is_wrong(fleet, front, command, cause):
    node = fleet.node(**NO_KEYS, **profile_running(fleet, command), KJIT_REMOTE_TIMEOUT="200ms")
    message = node.error("purge", "--remote", "--all")
    assert "credential_process" in message
    assert cause in message
    assert "sesame" not in message
