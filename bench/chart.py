"""The per-layer chart as SVG: a row for each layer, a mark for each pass, and a panel for each comparison."""

import math
from dataclasses import dataclass
from html import escape

from comparison import PASSES, Comparison, mean_speed

ROW, PANEL, GAP, TOP, BOTTOM, LETTER = 19, 300, 36, 78, 52, 7  # in pixels

# A shape and a colour for each pass, so that either one tells them apart.
MARKS = (
    '<circle id="fwd" r="4" fill="#0072b2"/>'
    '<path id="bwd-data" d="M0-5l5 5-5 5-5-5z" fill="#e69f00"/>'
    '<path id="bwd-weights" d="M0-4.5l4.7 8.3h-9.4z" fill="#009e73"/>'
)
STYLE = "text{font:12px sans-serif;fill:#24292f}.title{font-weight:600;font-size:13px}use{opacity:.85}"


def text(x: float, y: float, words: str, anchor: str = "start", kind: str = "label") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" class="{kind}">{escape(words)}</text>'


def mark(x: float, y: float, pass_name: str) -> str:
    return f'<use href="#{escape(pass_name)}" x="{x:.1f}" y="{y:.0f}"/>'


def row_middle(row: int) -> float:
    return TOP + (row + 0.5) * ROW


@dataclass(frozen=True)
class Axis:
    """Logarithmic, so that half as fast and twice as fast are equally far from 1."""

    left: int
    powers: range

    def x(self, speed: float) -> float:
        return self.left + PANEL * (math.log2(speed) - self.powers[0]) / (len(self.powers) - 1)


def panel(comparison: Comparison, layers: list[str], axis: Axis) -> list[str]:
    bottom = TOP + ROW * len(layers)
    middle = axis.left + PANEL / 2
    parts = [
        text(middle, TOP - 26, comparison.setting, "middle", "title"),
        text(middle, TOP - 9, f"geometric mean {mean_speed(comparison.cases):.2f} of {comparison.peer}", "middle"),
    ]
    for power in axis.powers:
        x, colour = axis.x(2**power), "#24292f" if power == 0 else "#d0d7de"
        parts.append(f'<path d="M{x:.0f} {TOP}V{bottom}" stroke="{colour}"/>')
        if power % 2 == 0 or PANEL / len(axis.powers) > 5 * LETTER:
            parts.append(text(x, bottom + 15, str(2**power) if power >= 0 else f"1/{2**-power}", "middle"))
    parts += [
        mark(axis.x(case.speed), row_middle(layers.index(case.name)), case.pass_name) for case in comparison.cases
    ]
    return parts


def draw(comparisons: list[Comparison]) -> str:
    cases = [case for comparison in comparisons for case in comparison.cases]
    layers = list(dict.fromkeys(case.name for case in cases))
    logs = [math.log2(case.speed) for case in cases]
    powers = range(math.floor(min(*logs, -1)), math.ceil(max(*logs, 1)) + 1)
    devices = ", ".join(dict.fromkeys(comparison.device for comparison in comparisons))
    title = f"Relative speed of clconv on {devices}; right is faster"
    left = 30 + LETTER * max(len(name) for name in layers)
    width = max(left + len(comparisons) * (PANEL + GAP), LETTER * len(title) + 24)
    height = TOP + ROW * len(layers) + BOTTOM

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}">',
        f"<title>{escape(title)}</title><style>{STYLE}</style><defs>{MARKS}</defs>",
        f'<rect width="{width}" height="{height}" fill="#fff"/>',
        text(12, 22, title, kind="title"),
    ]
    for row, name in enumerate(layers):
        if row % 2 == 0:
            parts.append(f'<rect y="{TOP + row * ROW}" width="{width}" height="{ROW}" fill="#f6f8fa"/>')
        parts.append(text(12, row_middle(row) + 4, name))
    for index, comparison in enumerate(comparisons):
        parts += panel(comparison, layers, Axis(left + index * (PANEL + GAP), powers))
    for index, name in enumerate(PASSES if len({case.pass_name for case in cases}) > 1 else ()):
        parts += [mark(left + 100 * index, height - 16, name), text(left + 100 * index + 10, height - 12, name)]
    return "\n".join([*parts, "</svg>\n"])
