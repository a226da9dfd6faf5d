"""A program that gets each kernel whose number it reads, checks its code, and prints its origin."""

import re
import sys
import time

import kjit

template = kjit.Template(
    "template <int N> __global__ void k(int* p) { *p = 7000000 + N; }", "k", name="k.cu"
)


def get(word):
    if word.startswith("slow:"):  # Work whose lease is held until the program is killed.
        kjit.cached("tests", word, lambda: print("holding", flush=True) or time.sleep(3600))
    if word.startswith("quick:"):
        return kjit.cached("tests", word.replace("quick", "slow"), lambda: b"made").decode()
    binary = template.compile(int(word), target="compute_90")
    assert set(re.findall(rb"\b7\d{6}\b", binary.code)) == {b"%d" % (7000000 + int(word))}
    return binary.origin


print("ready", flush=True)
for line in sys.stdin:
    for word in line.split():
        try:
            print(get(word), flush=True)
        except kjit.Error as error:
            print(str(error).splitlines()[0], flush=True)
