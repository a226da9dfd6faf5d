"""Draws the rows as an SVG: a panel of bars for each, on its own linear scale."""

from html import escape

from .rows import Row
from .tables import amount

MARGIN, LINE, NAMES, BARS, VALUES = 20, 20, 200, 160, 65
PANEL = NAMES + BARS + VALUES
# It has a background of its own, so it is legible even where the page has the other theme.
STYLE = """
  text { font: 12px system-ui, sans-serif; fill: #1f2328 }
  .title { font-size: 13px; font-weight: 600 }
  .card { fill: #fff; stroke: #d0d7de }
  .peer { fill: #9aa4af }
  .kjit { fill: #0969da; font-weight: 600 }
  .start { opacity: 0.4 }
  @media (prefers-color-scheme: dark) {
    text { fill: #e6edf3 }
    .card { fill: #0d1117; stroke: #30363d }
    .peer { fill: #636e7b }
    .kjit { fill: #4493f8 }
  }
"""


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" class="{style}">{escape(words)}</text>'


def bar(x: float, y: float, length: float, style: str) -> str:
    return f'<rect x="{x:.1f}" y="{y - 11}" width="{length:.1f}" height="13" class="{style}"/>'


def panel(row: Row, left: int, top: int) -> list[str]:
    values = {each: getattr(sample, row.quantity) for each, sample in row.samples.items()}
    shapes = [text(left, top, row.title, "title")]
    for place, contender in enumerate(sorted(values, key=values.__getitem__), 1):
        y, length = top + place * LINE, max(1.5, BARS * values[contender] / max(values.values()))
        style = "kjit" if contender.is_kjit else ""
        sample = row.samples[contender]
        pale = 1 - sample.seconds_after_imports / sample.seconds if row.quantity == "seconds" else 0
        shapes += [
            text(left, y, contender.name, style),
            bar(left + NAMES, y, length * pale, f"{style or 'peer'} start"),
            bar(left + NAMES + length * pale, y, length * (1 - pale), style or "peer"),
            text(left + NAMES + length + 6, y, amount(values[contender], row.quantity), style),
        ]
    return shapes


def draw(rows: list[Row], caption: str) -> str:
    """Two rows go side by side, and those that have no peer are left out."""
    shapes: list[str] = []
    rows, bottom = [each for each in rows if len(each.samples) > 1], MARGIN + 12
    for pair in (rows[i : i + 2] for i in range(0, len(rows), 2)):
        for column, row in enumerate(pair):
            shapes += panel(row, MARGIN + column * (PANEL + MARGIN), bottom)
        bottom += (max(len(row.samples) for row in pair) + 2) * LINE
    width, height = 2 * PANEL + 3 * MARGIN, bottom + MARGIN
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}">',
        f"<title>kjit beside its peers</title><style>{STYLE}</style>",
        f'<rect x="0.5" y="0.5" width="{width - 1}" height="{height - 1}" rx="6" class="card"/>',
        *shapes,
        text(MARGIN, bottom, caption),
        "</svg>\n",
    ]
    return "\n".join(lines)
