"""Any bytes, from Python."""

import kjit
import pytest


@pytest.mark.parametrize("value", [b"", b"\0\xff", {}, {"a": b"1", "\udcff/é": b""}])
def test_what_was_built_comes_back(value):
    assert kjit.cached("values", repr(value), lambda: value) == value
    kjit.refresh()
    assert kjit.cached("values", repr(value).encode(), pytest.fail) == value


def test_an_exception_is_the_callers_own_and_nothing_is_kept():
    with pytest.raises(ZeroDivisionError):
        kjit.cached("errors", "k", lambda: 1 / 0)
    assert kjit.cached("errors", "k", lambda: bytearray(b"x")) == b"x"


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        (1, b"", "not int"),
        ("k", "text", "not str"),
        ("k", {1: b""}, "name"),
        ("k", {"a": 1}, "an output"),
    ],
)
def test_a_wrong_type_is_named(key, value, message):
    with pytest.raises(TypeError, match=message):
        kjit.cached("types", key, lambda: value)


def test_processes_build_once_though_the_first_is_killed(python):
    script = """
    import kjit, os, sys, time

    def build():
        with open(sys.argv[0] + ".log", "a+") as log:
            print("built", file=log, flush=True)
            time.sleep(0.3)
            if log.tell() == len("built\\n"):
                os.kill(os.getpid(), 9)
        return b"plan"

    for _ in range(6):
        if os.fork() == 0:
            os._exit(kjit.cached("crowd", "k", build) != b"plan")
    print(sorted(os.wait()[1] for _ in range(6)), open(sys.argv[0] + ".log").read().split())
    """
    assert python(script) == "[0, 0, 0, 0, 0, 9] ['built', 'built']\n"
