"""A Dask cluster. Each thread of each worker is a place, and they may come and go."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from pkgutil import resolve_name
from threading import Event, Thread
from typing import Any

from hopsolve import __version__
from hopsolve.core.errors import InputError, show
from hopsolve.core.extras import needing
from hopsolve.driver.executors import Hosts
from hopsolve.driver.worker import check_version

with needing("dask", "a scheduler"):
    from distributed import Client, fire_and_forget

_PATIENCE = 5  # seconds, for a scheduler or its first worker
_ROLL_CALL = 0.5  # seconds between two looks at the workers


@contextmanager
def connected(address: str) -> Iterator[Client]:
    try:
        client = Client(address, timeout=_PATIENCE, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"no Dask scheduler answers at {show(address)}: {error}") from None
    with client:
        yield client


class Cluster(Hosts):
    may_grow = True

    def __init__(self, client: Client, most: int | None) -> None:
        super().__init__(client, 0)
        self._most, self._closed = most, Event()
        self._cargo: Any = None
        if client.asynchronous or client.status != "running":
            raise InputError("executor: the Dask client must be open, and not asynchronous")
        try:
            client.wait_for_workers(1, timeout=_PATIENCE)
        except OSError:
            raise InputError(f"executor: the cluster had no worker within {_PATIENCE} s") from None
        # By a function of the standard library, which a worker without hopsolve can run too.
        versions = client.run(resolve_name, "hopsolve:__version__", on_error="return")
        for address, version in versions.items():
            if isinstance(version, ImportError):
                raise InputError(
                    f"the worker {address} lacks hopsolve; install {__version__} there"
                )
            if not isinstance(version, OSError):  # it has just died
                check_version(version, __version__, f"the worker {address}")
        self._call_roll()
        self._watcher = Thread(target=self._watch, name="hopsolve-cluster", daemon=True)
        self._watcher.start()

    def _call_roll(self) -> None:
        threads = self._executor.nthreads()
        known = set(self.places)
        slots = [(k, address) for address, count in threads.items() for k in range(count)]
        places = sorted(slots, key=lambda slot: (slot not in known, slot))[: self._most]
        if set(places) != known:
            self.places = places

    def _watch(self) -> None:
        """On a thread of its own, since a call to a scheduler that has gone can block for long."""
        with suppress(Exception):  # whatever ended the connection, no worker is in reach
            while not self._closed.wait(_ROLL_CALL):
                self._call_roll()
        self.places = []

    def _shipped(self, cargo: Any) -> Any:
        if self._cargo is None or self._cargo.status != "finished":  # it was lost with its worker
            self._cargo = self._executor.scatter([cargo], hash=False, timeout=_PATIENCE)[0]
        return self._cargo

    def _options(self, place: Any) -> dict[str, Any]:
        return {"pure": False} | ({} if place is None else {"workers": [place[1]]})

    def _submit(self, place: Any, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        if self._executor.status != "running":
            raise ConnectionError("the scheduler is out of reach")
        return self._executor.get_executor(**self._options(place)).submit(function, *arguments)

    def tell(
        self, places: Collection[Hashable], function: Callable[[Any], None], what: Any
    ) -> None:
        for place in set(places) & set(self.places) if self._executor.status == "running" else ():
            options = self._options(place) | {"allow_other_workers": True}
            fire_and_forget(self._executor.submit(function, what, **options))

    def close(self) -> None:
        self._closed.set()
        self._watcher.join(0.05)
        self._cargo = None
