"""One way to use several cores. The libraries' compiled loops release the GIL."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import SimpleITK as sitk

Item = TypeVar("Item")
Answer = TypeVar("Answer")

MAX_THREADS = 8  # each thread holds image-sized buffers


def thread_map(function: Callable[[Item], Answer], items: Iterable[Item]) -> list[Answer]:
    """`map`, in order, on as many threads as ITK is allowed."""
    threads = min(sitk.ProcessObject.GetGlobalDefaultNumberOfThreads(), MAX_THREADS)
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(function, items))
