"""Under a cap on memory, work is refused or fails cleanly, and large forests take only what they need."""

import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces RLIMIT_AS")

PRELUDE = """
import resource, numpy as np, flarerf as fr

def cap(megabytes):
    used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + int(megabytes * 2**20), resource.RLIM_INFINITY))

def outcome(job):
    try:
        job()
    except MemoryError:
        return "MemoryError"
    except fr.InputError as error:
        return "refused" if "memory" in str(error) else repr(error)
    return "done"

random = np.random.default_rng(1)
fr.random_forest(np.eye(4), np.arange(4.0), ntree=1)
"""


def printed(script):
    run = subprocess.run(
        [sys.executable, "-c", PRELUDE + script], capture_output=True, text=True, timeout=120
    )
    assert run.returncode == 0, run.stderr
    return run.stdout.split()


def test_a_fit_fails_cleanly_wherever_memory_runs_out():
    outcomes = printed("""
x = random.random((40_000, 8))
for y in (x[:, 0] > 0.5, x[:, 0].copy()):
    for megabytes in [*range(1, 30), 400]:
        cap(megabytes)
        print(outcome(lambda: fr.random_forest(x, y, ntree=1, local_imp=True, xtest=x, maxnodes=8)))
        cap(1000)
""")
    assert {"MemoryError", "done"} <= set(outcomes) <= {"MemoryError", "refused", "done"}
    assert outcomes[29] == outcomes[59] == "done"


def test_a_forest_that_outgrows_memory_stops_and_the_next_fit_works():
    outcomes = printed("""
x = random.random((2000, 1))
y = random.random(2000) > 0.5
cap(50)
print(outcome(lambda: fr.random_forest(x, y, ntree=50_000)))
print(outcome(lambda: fr.random_forest(x, y, ntree=50_000, streams="per-tree", threads=2)))
cap(60)
print(outcome(lambda: fr.random_forest(x, y, ntree=5)))
""")
    assert outcomes == ["MemoryError", "MemoryError", "done"]


def test_proximity_beyond_the_cap_is_not_attempted():
    (outcome,) = printed("""
x = random.random((20_000, 1))
cap(300)
print(outcome(lambda: fr.random_forest(x, x[:, 0] > 0.5, ntree=1, proximity=True)))
""")
    assert outcome in ("refused", "MemoryError")


def test_a_million_rows_take_memory_only_for_the_nodes_that_exist():
    # Room for the largest possible trees would be 500 * 2.2 million nodes, or 17 GB.
    nodes, offsets = printed("""
x = random.integers(0, 2, (1_100_000, 1))
cap(2000)

class Enough(Exception):
    pass

def stop(trees):
    if trees >= 3:
        raise Enough

try:
    fr.random_forest(x, x == 1, ntree=500, progress=stop)
except Enough:
    pass
trees = fr.random_forest(x, x == 1, ntree=2).trees
print(len(trees.nodes), trees.starts.dtype)
""")
    assert (nodes, offsets) == ("6", "int64")
