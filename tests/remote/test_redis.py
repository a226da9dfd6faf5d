"""Redis as it is run: as a cluster, behind Sentinels, and with client certificates."""

import signal
import subprocess
import time

import pytest
from processes import free_port, wait_for
from redis_servers import PASSWORD, PROGRAMS, Cluster, Redis, Sentinels


@pytest.mark.parametrize("program", [name for name, path in PROGRAMS.items() if path.exists()])
def test_any_node_leads_to_the_whole_cluster(fleet, program):
    cluster = fleet.keep(Cluster(fleet.dir, program=program))
    first, second, third = (fleet.node(KJIT_REMOTE=master.url) for master in cluster.masters)
    manifest = fleet.manifest(200)
    assert first.json("prewarm", manifest)["compiled"] == 200
    assert all(int(master("dbsize")) > 50 for master in cluster.masters)
    redirected = cluster.total("errorstat_MOVED")
    assert second.json("prewarm", manifest, KJIT_COMPILE="forbid")["cached"] == 200
    assert 0 < cluster.total("errorstat_MOVED") - redirected <= 32
    assert third.json("stats")["remote"]["entries"] == 200
    assert "database" in first.error("push", KJIT_REMOTE=cluster.url + "/1")

    dead_first = cluster.url.replace("@", f"@127.0.0.1:{free_port()},")
    assert third.json("purge", "--remote", "--all", KJIT_REMOTE=dead_first)["removed"] == 200
    assert [master("dbsize") for master in cluster.masters] == ["0"] * 3


def test_slots_move_while_a_job_runs(fleet):
    cluster = fleet.keep(Cluster(fleet.dir))
    fleet.variables["KJIT_REMOTE"] = cluster.url
    source, target = cluster.masters[:2]
    builder, during, after = (fleet.node().program() for _ in range(3))
    builder.get(*range(15))
    builder.end()
    for program in (during, after):
        program.get(*range(100, 108))  # Now it knows the slots as they were.

    slots = {source("cluster", "keyslot", key): key for key in source("keys", "kjit:*1").split()}
    names = {server: server("cluster", "myid") for server in (source, target)}
    for slot in slots:
        target("cluster", "setslot", slot, "importing", names[source])
        source("cluster", "setslot", slot, "migrating", names[target])
        keys = source("cluster", "getkeysinslot", slot, 100).split()
        source("migrate", target.host, target.port, "", 0, 5000, "auth", PASSWORD, "keys", *keys)
    assert during.get(*range(15)) == ["remote"] * 15
    assert source.figure("errorstat_ASK") > 0

    for slot in slots:
        for server in (target, source, cluster.masters[2]):
            server("cluster", "setslot", slot, "node", names[target])
    redirected = source.figure("errorstat_MOVED")
    assert after.get(*range(15)) == ["remote"] * 15
    assert source.figure("errorstat_MOVED") > redirected
    assert during.end() + after.end() == ""


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGSTOP], ids=["dead", "silent"])
def test_a_replica_takes_the_place_of_the_master_in_the_url(fleet, blow):
    cluster = fleet.keep(Cluster(fleet.dir, replicas=True))
    fleet.variables["KJIT_REMOTE"] = cluster.url
    builder, reader = fleet.node().program(), fleet.node().program()
    builder.get(*range(24))
    builder.end()
    assert reader.get(*range(12)) == ["remote"] * 12
    wait_for(lambda: cluster.replicas[0]("dbsize") == cluster.masters[0]("dbsize"))
    cluster.masters[0].process.send_signal(blow)
    assert reader.get(*range(12, 36)) == ["remote"] * 12 + ["compiled"] * 12
    assert reader.end() == ""
    assert cluster.replicas[0].is_master()
    later = fleet.node(KJIT_REMOTE=cluster.masters[1].url).program()
    assert later.get(*range(36)) == ["remote"] * 36


def test_a_master_that_nothing_replaces_costs_one_warning(fleet):
    cluster = fleet.keep(Cluster(fleet.dir))
    cluster.masters[2].stop()
    program = fleet.node(KJIT_REMOTE=cluster.url, KJIT_REMOTE_TIMEOUT=1).program()
    assert program.get(*range(20)) == ["compiled"] * 20
    (warning,) = program.end().splitlines()
    assert cluster.masters[2].address in warning


def test_a_clusters_user_needs_no_right_to_ask_for_the_slots(fleet):
    cluster = fleet.keep(Cluster(fleet.dir))
    rights = "+get +set +eval +pexpire +scan +strlen +del".split()
    for master in cluster.masters:
        master("acl", "setuser", "node", "on", f">{PASSWORD}", "~kjit*", *rights)
    fleet.variables["KJIT_REMOTE"] = cluster.url.replace("//", "//node")
    manifest = fleet.manifest(10)
    assert fleet.node().json("prewarm", manifest)["compiled"] == 10
    assert fleet.node().json("prewarm", manifest)["cached"] == 10
    # It must not take one master's keys for all.
    assert "CLUSTER SLOTS" in fleet.node().error("purge", "--remote", "--all")


def test_sentinels_name_the_master_before_and_after_a_fail_over(fleet):
    redis = fleet.keep(Sentinels(fleet.dir))
    fleet.variables["KJIT_REMOTE"] = redis.url + "/2"
    builder, reader = fleet.node().program(), fleet.node().program()
    builder.get(1, 2)
    builder.end()
    assert reader.get(1) == ["remote"]
    wait_for(lambda: redis.replica("-n", 2, "dbsize") == "4")
    redis.master.stop()
    assert reader.get(2, 3) == ["remote", "compiled"]
    assert reader.end() == ""

    redis.sentinels[0].stop()
    wait_for(lambda: all(redis.replica.address in one("info") for one in redis.sentinels[1:]))
    assert fleet.node().program().get(3) == ["remote"]
    node = fleet.nodes[0]
    assert "no master of that name" in node.error(
        "push", KJIT_REMOTE=f"redis+sentinel://{redis.sentinels[1].address}/other"
    )
    not_one = redis.replica.url.replace("redis", "redis+sentinel") + "/kernels"
    assert "not a Sentinel" in node.error("push", KJIT_REMOTE=not_one)


def test_client_certificates(fleet):
    def openssl(words):
        subprocess.run(["openssl", *words.split()], cwd=fleet.dir, check=True, capture_output=True)

    new = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj"
    by_ca = "-CA ca.pem -CAkey ca.key -addext subjectAltName=IP:127.0.0.1"
    for name, issuer in (("ca", ""), ("stranger", ""), ("server", by_ca), ("node", by_ca)):
        openssl(f"{new} /CN={name} -keyout {name}.key -out {name}.pem {issuer}")
    openssl("pkey -in node.key -aes128 -passout pass:sesame -out locked.key")
    both = (fleet.dir / "node.pem").read_text() + (fleet.dir / "node.key").read_text()
    (fleet.dir / "both.pem").write_text("\ufeff" + both, newline="\r\n")
    files = {"cert": "server.pem", "key": "server.key", "ca-cert": "ca.pem"}
    settings = [f"tls-{what}-file {fleet.dir / name}" for what, name in files.items()]
    fleet.keep(Redis(fleet.dir, f"tls-port {(port := free_port())}", *settings))
    fleet.variables["KJIT_REMOTE"] = f"rediss://:{PASSWORD}@127.0.0.1:{port}"
    fleet.variables["KJIT_REMOTE_CA_FILE"] = "ca.pem"

    def node(certificate="", key=""):
        return fleet.node(KJIT_REMOTE_CERT_FILE=certificate, KJIT_REMOTE_CERT_KEY_FILE=key)

    manifest = fleet.manifest(1)
    assert node("node.pem", "node.key").json("prewarm", manifest)["compiled"] == 1
    assert node("both.pem").json("prewarm", manifest)["cached"] == 1
    for certificate, key, cause in (
        ("", "", "demands a client certificate"),
        ("stranger.pem", "stranger.key", "demands a client certificate"),
        ("node.pem", "stranger.key", "belong together"),
        ("node.pem", "locked.key", "no passphrase"),
        ("absent.pem", "", "must be PEM files"),
        ("", "node.key", "needs the certificate"),
    ):
        assert cause in node(certificate, key).error("purge", "--remote", "--all")


@pytest.fixture
def redis(fleet):
    server = fleet.keep(Redis(fleet.dir))
    fleet.variables["KJIT_REMOTE"] = server.url
    return server


def test_keys_of_the_wrong_type_are_replaced(fleet, redis):
    manifest = fleet.manifest(4)
    fleet.node().json("prewarm", manifest)
    entry = redis("keys", "kjit:*1").split()[0]
    for key in (entry, entry.replace("kjit:", "kjit-lease:"), *redis("keys", "kjit:*2").split()):
        redis("del", key)
        redis("rpush", key, "a list")
    assert fleet.node().json("stats")["remote"]["entries"] == 4
    report = fleet.node().json("prewarm", manifest)
    assert (report["cached"], report["compiled"]) == (3, 1)
    assert (redis("type", entry), redis("keys", "kjit-lease:*")) == ("string", "")
    assert fleet.node().json("prewarm", manifest)["cached"] == 4


def test_a_lease_with_no_expiry_gets_one(fleet, redis):
    holder = fleet.node().program()
    assert holder.get("slow:1") == ["holding"]
    holder.process.kill()
    assert redis("persist", redis("keys", "kjit-lease:*")) == "1"
    other = fleet.node(KJIT_REMOTE_TIMEOUT="400ms").program()
    start = time.monotonic()
    assert other.get("quick:1") == ["made"]
    assert time.monotonic() - start >= 2  # It might have had a holder still.
    other.end()
    assert redis("keys", "kjit-lease:*") == ""
