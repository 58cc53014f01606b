"""A `concurrent.futures.Executor` or a Dask client, as places to which slices can be sent."""

from __future__ import annotations

import sys
from collections.abc import Callable, Collection, Hashable
from concurrent.futures import Executor, Future
from pickle import PickleError
from typing import Any

from hopsolve.core.errors import InputError, show


class Hosts:
    """Any executor. Its places are alike, since it alone decides where a task runs."""

    may_grow = False  # whether new places can appear

    def __init__(self, executor: Any, count: int) -> None:
        self._executor = executor
        self.places: Collection[Hashable] = range(count)  # a new object at each change

    def _shipped(self, cargo: Any) -> Any:
        return cargo

    def _submit(self, place: Any, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        return self._executor.submit(function, *arguments)

    def send(
        self, place: Hashable, function: Callable[..., Any], *arguments: Any, cargo: Any = None
    ) -> Future[Any]:
        """None is any place. `cargo` is a last argument, which is large and always the same."""
        try:
            last = () if cargo is None else (self._shipped(cargo),)
            return self._submit(place, function, *arguments, *last)
        except (RuntimeError, OSError, TypeError) as error:  # broken, shut down, or no pickle
            refused: Future[Any] = Future()
            refused.set_exception(error)
            return refused

    def tell(
        self, places: Collection[Hashable], function: Callable[[Any], None], what: Any
    ) -> None:
        """Try to run something in these places, without waiting."""
        for place in places:
            self.send(place, function, what)

    def fault(self, error: BaseException) -> str | None:
        """The cause, where a task failed for what was sent rather than for the loss of a worker."""
        if isinstance(error, InputError):
            return str(error)
        if isinstance(error, ImportError | AttributeError | TypeError | PickleError):
            return (
                f"executor: the problem could not be sent ({error}); its labels must pickle, and "
                "the workers need the same version of hopsolve"
            )
        return None

    def close(self) -> None:
        pass


def hosts_of(executor: Any, workers: int | None, cores: int) -> Hosts:
    """`workers` caps the places. An executor that does not tell its size is taken for `cores`."""
    distributed = sys.modules.get("distributed")
    if distributed is not None and isinstance(executor, distributed.Client):
        from hopsolve.driver.cluster import Cluster

        return Cluster(executor, workers)
    if not isinstance(executor, Executor):
        raise InputError(
            f"executor={show(executor)} must be a concurrent.futures.Executor or a Dask Client"
        )
    size = getattr(executor, "_max_workers", None)  # the standard ones have no public way to tell
    return Hosts(executor, min(filter(None, (size, workers)), default=cores))
