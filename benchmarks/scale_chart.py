"""Draws the results of `changes` as an SVG of bars on a logarithmic axis."""

import math
from collections.abc import Iterator, Sequence
from html import escape
from typing import Any

CHANGES = {
    "new_host_ms": "New host",
    "new_backend_ms": "New backend",
    "new_endpoint_ms": "New endpoint",
    "new_tls_host_ms": "New TLS host",
}
COLOURS = ("#0b6bcb", "#8a8f98", "#c2570c")
WIDTH, LEFT, RIGHT, TOP, BAR, GAP = 760, 200, 120, 44, 16, 12

Group = tuple[str, dict[str, float]]


def draw(runs: Sequence[dict[str, Any]]) -> str:
    groups = [
        (f"{label}, {run['hosts']:,} hosts", {name: found[key] for name, found in run["results"].items()})
        for run in sorted(runs, key=lambda run: run["hosts"])
        for key, label in CHANGES.items()
        if all(key in found for found in run["results"].values())
    ]
    decades = max(1, math.ceil(math.log10(max(value for _, bars in groups for value in bars.values()))))
    bottom = TOP + sum(len(bars) * BAR + GAP for _, bars in groups)
    title = "From a write to the API server to the first request that shows it (median, logarithmic)"
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {bottom + 28}" role="img" '
        'font-family="sans-serif" font-size="12" fill="#1f2328">',
        f"<title>{title}</title>",
        '<rect width="100%" height="100%" fill="#fff"/>',
        f'<text x="12" y="22" font-size="14">{title}</text>',
        *_axis(decades, bottom),
        *_bars(groups, decades),
        "</svg>",
    ]
    return "\n".join(parts)


def _axis(decades: int, bottom: int) -> Iterator[str]:
    for milliseconds in (10**decade for decade in range(decades + 1)):
        x = LEFT + _length(milliseconds, decades)
        yield f'<line x1="{x}" x2="{x}" y1="{TOP - 6}" y2="{bottom}" stroke="#e1e4e8"/>'
        yield f'<text x="{x}" y="{bottom + 16}" text-anchor="middle">{_duration(milliseconds)}</text>'


def _bars(groups: list[Group], decades: int) -> Iterator[str]:
    y = TOP
    for label, bars in groups:
        yield f'<text x="{LEFT - 10}" y="{y + len(bars) * BAR // 2 + 4}" text-anchor="end">{label}</text>'
        for colour, (name, value) in zip(COLOURS, bars.items(), strict=False):
            length = _length(value, decades)
            yield f'<rect x="{LEFT}" y="{y}" width="{length}" height="{BAR - 2}" fill="{colour}"/>'
            yield f'<text x="{LEFT + length + 6}" y="{y + 11}">{escape(name)} {_duration(value)}</text>'
            y += BAR
        y += GAP


def _length(milliseconds: float, decades: int) -> int:
    return round((WIDTH - LEFT - RIGHT) * math.log10(max(milliseconds, 1)) / decades)


def _duration(milliseconds: float) -> str:
    return f"{milliseconds:.0f} ms" if milliseconds < 1000 else f"{milliseconds / 1000:.3g} s"
