import threading
from itertools import count

import pytest

from fixseg_ros.offline.streams import Spread, Worst, ahead


def test_a_spread_stays_small_and_even():
    spread = Spread(8)
    for number in range(1000):
        spread.offer(lambda number=number: number)
    assert spread.items == list(range(0, 1000, 128))


def test_the_worst_are_kept_lowest_first():
    worst = Worst(2)
    for score in (0.5, 0.9, 0.1, 0.3):
        worst.offer(score, lambda score=score: score)
    assert worst.items == [0.1, 0.3]


def test_a_failure_ahead_comes_after_the_items_before_it():
    items = ahead(1 / number for number in (1, 2, 0))
    assert [next(items), next(items)] == [1, 0.5]
    with pytest.raises(ZeroDivisionError):
        next(items)


def test_closing_stops_an_endless_source():
    ended, made = threading.Event(), []

    def endless():
        try:
            for number in count():
                made.append(number)
                yield number
        finally:
            ended.set()

    items = ahead(endless())
    next(items)
    items.close()
    assert ended.is_set()
    assert len(made) <= 5
