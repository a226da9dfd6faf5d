"""Key pairs: a builder signs entries and bundles, and readers can't forge them."""

import hashlib
import json
import sqlite3
import subprocess

import pytest

FORBID = {"KJIT_COMPILE": "forbid"}


@pytest.fixture(autouse=True)
def pairs(fleet):
    fleet.variables |= {"KJIT_REMOTE_KEY": "", "KJIT_REMOTE": f"file://{fleet.dir}/store"}
    node = fleet.node()
    return {name: node.json("keygen", name)["public_key"] for name in ("old", "new")}


def signer(fleet, name, **variables):
    return fleet.node(KJIT_SIGNING_KEY_FILE=fleet.dir / f"{name}.key", **variables)


def reader(fleet, *names, **variables):
    keys = "".join((fleet.dir / f"{name}.pub").read_text() for name in names)
    return fleet.node(KJIT_TRUSTED_KEYS=keys, **variables)


def stored(fleet):
    return {path: path.read_bytes() for path in fleet.dir.glob("store/*/*")}


def openssl(fleet, words):
    command = ["openssl", *words.split()]
    return subprocess.run(command, cwd=fleet.dir, check=True, capture_output=True).stdout.decode()


def test_keygen_writes_what_openssl_would_and_replaces_nothing(fleet):
    assert openssl(fleet, "pkey -in old.key -pubout") == (fleet.dir / "old.pub").read_text()
    assert openssl(fleet, "pkey -in old.key") == (fleet.dir / "old.key").read_text()
    assert (fleet.dir / "old.key").stat().st_mode & 0o777 == 0o600
    (fleet.dir / "half.pub").write_text("mine")
    before = {path: path.read_bytes() for path in fleet.dir.glob("*.*")}
    for name in ("old", "old.key", "half"):
        assert "never replaced" in fleet.nodes[0].error("keygen", name)
    assert {path: path.read_bytes() for path in fleet.dir.glob("*.*")} == before


def test_a_reader_is_served_and_writes_nothing(fleet):
    signer(fleet, "old").json("prewarm", fleet.manifest(2))
    before = stored(fleet)
    node = reader(fleet, "old")
    report = node.json("prewarm", fleet.manifest(3))
    assert (report["cached"], report["compiled"]) == (2, 1)
    assert "only public keys" in node.error("push")
    assert stored(fleet) == before

    # The signature is the one that the format's page describes.
    content = next(iter(before.values()))
    (fleet.dir / "signature").write_bytes(content[36:100])
    (fleet.dir / "message").write_bytes(b"kjt2\0" + hashlib.sha256(content[100:]).digest())
    openssl(fleet, "pkeyutl -verify -pubin -inkey old.pub -rawin -in message -sigfile signature")


def test_nothing_that_a_reader_holds_can_forge_an_entry(fleet):
    manifest = fleet.manifest(1)

    def refusal():
        node = reader(fleet, "old", KJIT_REMOTE_ALLOW_UNSIGNED=1)
        return node.error("prewarm", manifest, **FORBID)

    public = (fleet.dir / "old.pub").read_text()
    for variables, cause in (
        ({"KJIT_REMOTE_ALLOW_UNSIGNED": 1}, "not signed"),
        ({"KJIT_REMOTE_KEY": public}, "signed with a shared secret"),
        ({"KJIT_SIGNING_KEY_FILE": "new.key"}, "not in KJIT_TRUSTED_KEYS"),
    ):
        fleet.node(**variables).kcache("prewarm", manifest, KJIT_RECOMPILE=1)
        assert cause in refusal()

    by_new = stored(fleet)
    signer(fleet, "old").kcache("prewarm", manifest)
    good = stored(fleet)
    for path, content in good.items():
        path.write_bytes(content[:36] + by_new[path][36:])
    assert "changed after it was signed" in refusal()
    for path, content in zip(good, reversed(good.values()), strict=True):
        path.write_bytes(content)
    assert "another name" in refusal()


def test_a_push_moves_a_store_from_a_secret_to_one_key_and_then_another(fleet):
    manifest = fleet.manifest(32)
    builder = fleet.node()
    builder.json("prewarm", manifest, "-j1", KJIT_REMOTE_KEY="secret")

    def is_served(node):
        return node.kcache("prewarm", manifest, **FORBID).returncode == 0

    assert is_served(reader(fleet, "old", KJIT_REMOTE_KEY="secret"))
    trust = {"KJIT_REMOTE_KEY": "secret", "KJIT_TRUSTED_KEYS_FILE": "old.pub"}
    for name, other in (("old", "new"), ("new", "old")):
        assert not is_served(reader(fleet, name))
        assert builder.json("push", KJIT_SIGNING_KEY_FILE=f"{name}.key", **trust)["pushed"] == 32
        assert builder.json("push", KJIT_SIGNING_KEY_FILE=f"{name}.key", **trust)["pushed"] == 0
        assert is_served(reader(fleet, name, KJIT_NVRTC="none"))
        assert is_served(reader(fleet, other, name))


def test_keys_are_read_as_people_save_them(fleet, pairs):
    openssl(fleet, "genpkey -algorithm ed25519 -out own.key")
    public = openssl(fleet, "pkey -in own.key -pubout")
    private = (fleet.dir / "own.key").read_text()
    manifest = fleet.manifest(1)
    fleet.node(KJIT_SIGNING_KEY=private.replace("\n", "\\n")).json("prewarm", manifest)
    for text in (
        "\ufeff" + public.replace("\n", "\r\n"),
        public.replace("\n", " "),
        f"# Since May\n{pairs['old']},{public.split()[3]}",
        (fleet.dir / "new.pub").read_text().strip() + public,
        openssl(fleet, "pkey -in own.key -pubout -text_pub"),
    ):
        (fleet.dir / "trusted").write_text(text, newline="")
        assert fleet.node(KJIT_TRUSTED_KEYS_FILE="trusted").json("prewarm", manifest)["cached"] == 1


def test_a_key_in_a_comment_is_not_trusted(fleet, pairs):
    manifest = fleet.manifest(1)
    fleet.node(KJIT_SIGNING_KEY_FILE="old.key").json("prewarm", manifest)
    (fleet.dir / "trusted").write_text(f"# stolen: {pairs['old']}\n{pairs['new']}\n")
    done = fleet.node(KJIT_TRUSTED_KEYS_FILE="trusted").kcache("prewarm", manifest, "--json")
    assert json.loads(done.stdout)["cached"] == 0


def test_a_wrong_key_is_named_and_never_quoted(fleet, pairs):
    private, public = ((fleet.dir / f"old.{kind}").read_text() for kind in ("key", "pub"))
    line = private.splitlines()[1]
    openssl(fleet, "genpkey -algorithm ec -pkeyopt ec_paramgen_curve:P-256 -out ec.key")
    (fleet.dir / "wide.pub").write_text(public, encoding="utf-16")
    for variable, value, cause in (
        ("KJIT_TRUSTED_KEYS", public + private, "a private key"),
        ("KJIT_TRUSTED_KEYS", public.replace(pairs["old"], pairs["old"][:-5]), "cut short"),
        ("KJIT_TRUSTED_KEYS", public + openssl(fleet, "pkey -in ec.key -pubout"), "not Ed25519"),
        ("KJIT_TRUSTED_KEYS", "old.pub", "holds no Ed25519 public key"),
        ("KJIT_TRUSTED_KEYS_FILE", "wide.pub", "UTF-16"),
        ("KJIT_TRUSTED_KEYS_FILE", private, "goes in KJIT_TRUSTED_KEYS"),
        ("KJIT_SIGNING_KEY", public, "a public key"),
        ("KJIT_SIGNING_KEY", private * 2, "more than one"),
        (
            "KJIT_SIGNING_KEY",
            openssl(fleet, "pkey -in old.key -aes128 -passout pass:abcd"),
            "passphrase",
        ),
        ("KJIT_SIGNING_KEY_FILE", "ec.key", "holds no Ed25519 private key"),
        ("KJIT_SIGNING_KEY_FILE", private, "goes in KJIT_SIGNING_KEY"),
        ("KJIT_REQUIRE_SIGNED_BUNDLES", line, "is not one of"),
    ):
        message = fleet.nodes[0].error("push", **{variable: value})
        assert variable.removesuffix("_FILE") in message
        assert cause in message.splitlines()[0]
        assert line[22:32] not in message


def test_bundles_can_be_required_to_be_signed(fleet):
    fleet.variables["KJIT_REMOTE"] = "none"
    manifest = fleet.manifest(2)
    builder = fleet.node()
    builder.json("prewarm", manifest)
    for name in ("old", "new"):
        builder.json("export", f"{name}.kjit", KJIT_SIGNING_KEY_FILE=f"{name}.key")
    builder.json("export", "plain.kjit")
    changed = bytearray((fleet.dir / "old.kjit").read_bytes())
    changed[len(changed) // 2] ^= 1
    (fleet.dir / "changed.kjit").write_bytes(changed)

    # To one who requires nothing, as to release 0.1, it is a bundle like any other.
    assert builder.json("verify", "old.kjit", "--against", manifest)["ok"]
    database = sqlite3.connect(f"file:{fleet.dir}/old.kjit?immutable=1", uri=True)
    assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]

    node = reader(fleet, "old", KJIT_REQUIRE_SIGNED_BUNDLES=1, **FORBID)
    for name, cause in (("plain", "not signed"), ("new", "not in KJIT"), ("changed", "changed")):
        assert cause in node.error("prewarm", manifest, KJIT_BUNDLES=f"{name}.kjit")
        assert cause in node.error("import", f"{name}.kjit")
        assert cause in node.error("verify", f"{name}.kjit")
        assert cause in node.error("prewarm", "--from", f"{name}.kjit")
    assert node.json("prewarm", manifest, KJIT_BUNDLES="old.kjit")["cached"] == 2
    assert node.json("import", "old.kjit")["imported"] == 2
    assert "needs the signers' public keys" in builder.error(
        "verify", "old.kjit", KJIT_REQUIRE_SIGNED_BUNDLES=1
    )


def test_a_bundle_that_changes_after_its_check_is_not_read_again(fleet):
    fleet.variables["KJIT_REMOTE"] = "none"
    builder = signer(fleet, "old")
    builder.program().get(*range(4))
    builder.json("export", bundle := fleet.dir / "b.kjit")
    program = reader(fleet, "old", KJIT_REQUIRE_SIGNED_BUNDLES=1, KJIT_BUNDLES=bundle).program()
    assert program.get(0) == ["bundle"]
    bundle.write_bytes(bytes(bundle.stat().st_size))
    assert program.get(1, 2, 3) == ["bundle"] * 3
