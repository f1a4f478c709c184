"""The package after `fork`, on a cluster that is out of time, and with results from a pickle."""

import os
import pickle
import subprocess
import sys

import pytest
from distributed import Client, LocalCluster

import grundy

FORKING = """
import math, os, signal, sys, threading, time, grundy
game = grundy.Game({rules!r}, threads=2, time_limit=math.inf)
spare = grundy.Game({rules!r}, threads=2)
spare.grundy({size})
{before}
if (child := os.fork()) == 0:
    signal.alarm(200)
    del spare
    print(game.grundy(2 * {size}), flush=True)
    os._exit(0)
os._exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
"""

IN_USE = "threading.Thread(target=game.grundy, args=[10**12], daemon=True).start(); time.sleep(0.5)"


@pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork here")
@pytest.mark.parametrize(
    ("rules", "size", "before"),
    [("0.6", 15_000, "game.grundy(15_000)"), ("subtract-square", 1000, IN_USE)],
)
def test_a_game_works_after_fork(rules, size, before):
    script = FORKING.format(rules=rules, size=size, before=before)
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert int(printed) == grundy.Game(rules).grundy(2 * size)


def test_a_sweep_on_a_cluster_ends_with_its_time_and_frees_the_workers(tmp_path):
    options = {"n_workers": 1, "threads_per_worker": 1, "dashboard_address": None}
    with (
        LocalCluster(processes=False, protocol="inproc", **options) as cluster,
        Client(cluster) as client,
    ):
        # The game has no known period, so only the sweep's own limit can end it.
        with pytest.raises(grundy.OutOfReachError, match="0 of 1 games"):
            grundy.sweep("0.6", tmp_path / "a.csv", game_limit=1e6, time_limit=1, client=client)
        assert client.submit(abs, -1).result(timeout=200) == 1


def test_a_result_is_put_into_words_from_its_fields_alone():
    def copied(result):
        return pickle.loads(pickle.dumps(result))

    game = grundy.Game("subtraction")
    assert str(copied(game.solve(4))).startswith("Second wins, moving second, whatever")
    assert str(copied(game.check("wins(n)"))).startswith("Refuted at n = 0. ")
    assert "4, from heap 0 on" in copied(game.pattern())._repr_html_()
    assert "1 from 4" in copied(grundy.Game("furlo-rublo").pattern())._repr_html_()
    assert "1,2" in copied(grundy.Game("wythoff").pattern(outcomes=True))._repr_html_()
    assert str(10**4000) in copied(grundy.Game("nim").solve(10**4000))._repr_html_()
