"""Prints what one node asks of a store, for the manual's figures. scripts/test-fleet runs this."""

import json
import random
from collections import Counter

import pytest
from redis_servers import Cluster
from s3_servers import KEYS, Front, Seaweed


def redis_cluster(fleet):
    cluster = fleet.keep(Cluster(fleet.dir))
    fleet.variables["KJIT_REMOTE"] = cluster.url
    names = {
        "commands": "total_commands_processed",
        "redirected": "errorstat_MOVED",
        "connections": "total_connections_received",
        "bytes up": "total_net_input_bytes",
        "bytes down": "total_net_output_bytes",
    }

    def totals():
        reports = [master.figures() for master in cluster.masters]
        return Counter({what: sum(one[name] for one in reports) for what, name in names.items()})

    return totals


def s3(fleet):
    front = fleet.keep(Front(fleet.keep(Seaweed(fleet.dir))))
    fleet.variables |= KEYS | {"KJIT_REMOTE": "s3://kernels", "AWS_ENDPOINT_URL": front.endpoint}
    return lambda: Counter(method for method, _ in front.served.elements())


def print_traffic(totals, node_count, work):
    first, before = totals(), totals()
    work()
    traffic = totals() - before - (before - first)  # Without what the counting itself costs.
    print(
        "\nfor each node:", {name: round(count / node_count, 1) for name, count in traffic.items()}
    )


STORES = pytest.mark.parametrize("store", [redis_cluster, s3])


@STORES
def test_eight_ranks_on_a_node_fetch_500_kernels(fleet, store):
    totals, manifest = store(fleet), fleet.manifest(500)
    fleet.node().json("prewarm", manifest)
    node = fleet.node()

    def work():
        ranks = [node.start_kcache("prewarm", manifest, "--json") for _ in range(8)]
        assert [json.loads(rank.communicate()[0])["cached"] for rank in ranks] == [500] * 8

    print_traffic(totals, 1, work)
    assert node.json("stats", KJIT_REMOTE="none")["remote_hits"] == 500


@STORES
def test_32_nodes_want_50_new_kernels(fleet, store):
    totals = store(fleet)
    programs = [fleet.node().program() for _ in range(32)]

    def work():
        for i, program in enumerate(programs):
            program.ask(random.Random(i).sample(range(50), 50))
        assert sum(program.answers(50).count("compiled") for program in programs) == 50
        for program in programs:
            program.end()

    print_traffic(totals, len(programs), work)
