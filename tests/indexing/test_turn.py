from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from minutebook_indexing import turn


@pytest.mark.parametrize("seconds", [0.01, 60], ids=["by taking too long", "by giving it up"])
def test_a_search_that_waits_lets_the_next_one_rank(monkeypatch, seconds):
    monkeypatch.setattr(turn, "TURN_SECONDS", seconds)
    ranking, ranked = turn.Turn(), Event()

    def rank():
        with ranking.taken():
            ranked.set()

    with ThreadPoolExecutor(1) as pool, ranking.taken():
        pool.submit(rank)
        if seconds == 60:
            assert not ranked.wait(0.05)
            ranking.give_up()
        assert ranked.wait(30)
