"""SPICE netlists, in ngspice's dialect."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

POINTS = 200  # of the printed waveforms
_FINER = 20  # steps to each of those, at least


def _neuron(circuit: Any, j: int, voltage: float) -> Iterator[str]:
    """Node u is its input, v its value, and p and n its amplifier's two outputs."""
    n = j + 1
    yield f"C{n} u{n} 0 {circuit.capacitances[j]:.12g} ic={voltage:.12g}"
    yield f"RG{n} u{n} 0 {circuit.leaks[j]:.12g}"
    yield f"I{n} 0 u{n} {circuit.currents[j]:.12g}"
    if circuit.network == "hopfield":
        yield f"B{n} v{n} 0 v=0.5+0.5*tanh({circuit.gain / 2:.12g}*v(u{n}))"
        gain = 1.0
    else:
        yield f"EV{n} v{n} 0 u{n} 0 1\nDL{n} 0 u{n} clamp\nDH{n} u{n} one clamp"
        gain = circuit.gain
    yield f"EP{n} p{n} 0 v{n} 0 {gain:.12g}\nEN{n} n{n} 0 v{n} 0 {-gain:.12g}"
    matrix = circuit.conductances
    span = slice(matrix.indptr[j], matrix.indptr[j + 1])
    for k, value in zip(matrix.indices[span].tolist(), matrix.data[span].tolist(), strict=True):
        yield f"R{n}_{k + 1} u{n} {'p' if value > 0 else 'n'}{k + 1} {1 / abs(value):.12g}"


def lines(circuit: Any) -> Iterator[str]:
    """Names appear only in comments, and percent-encoded."""
    names, end = circuit.mapping.program.names, circuit.duration
    yield f"hopsolve: a {circuit.network} circuit of {circuit.mapping.size} neurons"
    yield "* Run it with ngspice -b. A variable is 1 if its x ends above 0.5."
    for j, voltage in enumerate(circuit.voltages.tolist()):
        name = quote(str(names[j]), safe="[], ", errors="replace") if j < len(names) else "a slack"
        yield f"* x{j + 1} is {name}"
        yield from _neuron(circuit, j, voltage)
    if circuit.network != "hopfield":
        yield "* Diodes that drop under a millivolt keep the inputs between 0 and 1 V."
        yield "VONE one 0 1\n.model clamp d(is=1e-12 n=0.001)"
    yield ".options interp nopage reltol=1e-5 vntol=1e-10 method=gear"
    yield f".tran {end / POINTS:.12g} {end:.12g} 0 {end / POINTS / _FINER:.12g} uic"
    for n in range(1, len(names) + 1):
        yield f".print tran v(v{n})\n.meas tran x{n} find v(v{n}) at={end * (1 - 1e-6):.12g}"
    yield ".end"
