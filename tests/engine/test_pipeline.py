from concurrent.futures import ThreadPoolExecutor

import pytest

from rowmill.engine.pipeline import in_order
from rowmill.model.stopping import Stop


def run(items, work):
    with ThreadPoolExecutor(3) as pool:
        in_order(items, work, pool, 4, Stop())


def test_a_gate_sees_batches_in_order_though_a_later_one_is_ready_first():
    passed, second_is_ready = [], Stop()

    def work(item, number, turns):
        if number == 0:
            assert second_is_ready.wait(30)
        second_is_ready.set()
        with turns.at("gate", number):
            passed.append(item)

    run("abcdef", work)
    assert passed == list("abcdef")


def test_the_earliest_failure_is_raised_and_no_later_batch_passes_a_gate():
    passed, later_failed = [], Stop()

    def work(item, number, turns):
        if number == 2:
            later_failed.set()
            raise ValueError("third")
        if number == 1:
            assert later_failed.wait(30)
            raise ValueError("second")
        with turns.at("gate", number):
            passed.append(item)

    with pytest.raises(ValueError, match="second"):
        run("abcdef", work)
    assert passed == ["a"]


def test_a_failed_batch_is_reported_ahead_of_a_failure_to_read_on():
    read_failed = Stop()

    def items():
        yield "a"
        read_failed.set()
        raise OSError("reading")

    def work(item, number, turns):
        assert read_failed.wait(30)
        raise ValueError("first")

    with pytest.raises(ValueError, match="first"):
        run(items(), work)
