"""How much reduction and enumeration is worth its time."""

from __future__ import annotations

from hopsolve.core.protocols import Request
from hopsolve.core.steps import CALL, Island, Steps
from hopsolve.exact.enumeration import LARGEST, fix_parts, work_of
from hopsolve.linalg.network import Network
from hopsolve.presolve.parts import split, whole
from hopsolve.presolve.reduction import WORTH_A_ROUND, Reduction

_TINY = 14  # variables that are quicker to enumerate than to look at
_QUICK_PROOF = 3e7  # the ticks that a proof may take when there is no time limit
_DENSE = 0.1  # the density from which a network hardly ever falls into parts


def _proof_allowance(island: Island, request: Request) -> float:
    return island.remaining / 2 if request.is_timed else _QUICK_PROOF


def should_enumerate(island: Island, network: Network, request: Request) -> bool:
    """Whether to try every state of the network as it stands."""
    if network.size - 1 <= _TINY:
        return True
    is_possible = request.solutions > 1 and network.size - 1 <= LARGEST
    return is_possible and work_of(whole(network).sizes)[0] < _proof_allowance(island, request)


def presolve(island: Island, network: Network, request: Request) -> Steps[Reduction]:
    """Remove what is forced or of low degree, then fix the parts that can be enumerated."""
    if network.indices is None and network.size - 1 > LARGEST:
        _, reach, _, peak = network.sums[:, :-1]
        is_reducible = (2 * peak >= reach).mean() > WORTH_A_ROUND
        is_reducible = is_reducible and Reduction(network).can_shrink(island)
        yield 3 * CALL + 3 * network.pass_work
        if not is_reducible and network.degree > _DENSE * network.size:
            return Reduction(network)  # spare it the conversion
    reduction = yield from Reduction(network.sparse()).simplify(island, thorough=True)
    if reduction.network.size == 1 or not reduction.can_shrink(island):
        return reduction
    return (yield from _fix_small_parts(island, reduction, request))


def _fix_small_parts(island: Island, reduction: Reduction, request: Request) -> Steps[Reduction]:
    parts = yield from split(reduction.network)
    if parts.sizes.min() > LARGEST:
        return reduction
    order = parts.sizes.argsort(kind="stable")
    allowance, pass_work = _proof_allowance(island, request), reduction.network.pass_work
    if parts.sizes[order[-1]] > LARGEST:  # no proof is in reach, so only spare the engine
        allowance = min(allowance, 1e5 + 200 * pass_work)
    elif not request.is_timed:
        allowance += 2000 * pass_work
    chosen = order[work_of(parts.sizes[order]).cumsum() < allowance]
    if chosen.size == 0:
        return reduction
    return (yield from fix_parts(island, reduction, parts.chosen(chosen))) or reduction
