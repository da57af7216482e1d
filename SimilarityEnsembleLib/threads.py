"""One way to use several cores, with results that do not depend on how many there are.

Libraries that split a sum between threads round it differently at each thread count. So they
run on one thread, and the engine spreads blocks of a fixed size over threads of its own.
"""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

import SimpleITK as sitk
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Answer = TypeVar("Answer")

MAX_THREADS = 8  # each thread holds image-sized buffers

_itk_lock = threading.Lock()
_controller = cache(ThreadpoolController)
_blas_lock = threading.Lock()
_blas_limits: list[Any] = []


@contextmanager
def serial_blas() -> Iterator[None]:
    """Keep matrix products on the calling thread. It also serves as a decorator."""
    # The limit is the whole process's. Whoever leaves last restores what the first one found.
    with _blas_lock:
        _blas_limits.append(_controller().limit(limits=1, user_api="blas"))
    try:
        yield
    finally:
        with _blas_lock:
            _blas_limits.pop().restore_original_limits()


@contextmanager
def serial_itk() -> Iterator[None]:
    """Keep ITK filters, and the filters that they create inside, on one thread."""
    with _itk_lock:
        threads = sitk.ProcessObject.GetGlobalDefaultNumberOfThreads()
        sitk.ProcessObject.SetGlobalDefaultNumberOfThreads(1)
        try:
            yield
        finally:
            sitk.ProcessObject.SetGlobalDefaultNumberOfThreads(threads)


def thread_count() -> int:
    """ITK's count, which honours ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS and batch schedulers."""
    return min(sitk.ProcessObject.GetGlobalDefaultNumberOfThreads(), MAX_THREADS)


def thread_map(function: Callable[[Item], Answer], items: Iterable[Item]) -> list[Answer]:
    """`map`, in order, on several threads."""
    with serial_blas(), ThreadPoolExecutor(thread_count()) as pool:
        return list(pool.map(function, items))


def blocks(count: int, size: int) -> list[slice]:
    """Consecutive slices that cover `count` rows."""
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]
