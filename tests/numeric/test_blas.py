"""The limit on the BLAS's threads holds inside a solve, and not after it."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from threadpoolctl import OpenBLASController, threadpool_info, threadpool_limits

from numeric.blas import UNTHREADED, one_thread


def counts():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


@pytest.fixture(autouse=True)
def two_threads():
    with threadpool_limits(2, "blas"):
        OpenBLASController.clear_controlling_thread()  # Or no other thread could set a limit.
        yield


@pytest.mark.parametrize("leaving", [(0, 1), (1, 0)])
def test_solves_that_overlap_on_threads_leave_the_blas_as_they_found_it(leaving):
    if not (before := counts()) - {1}:
        pytest.skip("no BLAS runs on several threads here")
    solves = [ExitStack(), ExitStack()]
    with ThreadPoolExecutor(1) as first, ThreadPoolExecutor(1) as second:
        threads = [first, second]
        for thread, solve in zip(threads, solves, strict=True):
            thread.submit(lambda s: s.enter_context(one_thread(UNTHREADED)), solve).result()
            assert thread.submit(counts).result() == {1}
        for k in leaving:
            threads[k].submit(solves[k].close).result()
    assert counts() == before
