"""Prints the findings and the figures."""

from .field import LIBRARIES, finding_on
from .rows import Row


def amount(value: float, quantity: str) -> str:
    if quantity == "added_bytes":
        return f"{value / 1e6:.1f} MB"
    if value >= 0.9995:
        return f"{value:.{2 if value < 10 else 1}f} s"
    return f"{value * 1e3:.{1 if value < 0.01 else 0}f} ms"


def print_table(lines: list[list[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print("  ".join(map(str.ljust, line, widths)).rstrip())
    print(flush=True)


def print_libraries() -> None:
    lines = [["Library", "Notices a header's edit", "Set-up"]]
    for library, (_, _, set_up) in LIBRARIES.items():
        finding = finding_on(library)
        if finding.why_skipped:
            lines.append([library, "", f"SKIPPED: {finding.why_skipped}"])
        else:
            lines.append([library, "yes" if finding.notices_edits else "no", set_up])
    print_table(lines)


def quantities_of(row: Row) -> list[str]:
    return [row.quantity, "seconds_after_imports"] if row.quantity == "seconds" else [row.quantity]


def print_row(row: Row) -> None:
    quantities = quantities_of(row)
    lines = [[row.title, "whole process", "after imports"][: 1 + len(quantities)]]
    for contender, sample in row.samples.items():
        lines.append([f"  {contender.name}", *(amount(getattr(sample, q), q) for q in quantities)])
    print_table(lines)


def comparison(row: Row, quantity: str) -> list[str]:
    """kjit beside the peer that does best by this quantity."""
    values = {each: getattr(sample, quantity) for each, sample in row.samples.items()}
    ours = next(iter(values.values()))
    title = row.title if quantity == row.quantity else "  after imports"
    peers = [each for each in values if not each.is_kjit]
    if not peers:
        return [title, amount(ours, quantity), "", "", ""]
    best = min(peers, key=values.__getitem__)
    ratio = f"{values[best] / ours:.2f}"
    return [title, amount(ours, quantity), best.name, amount(values[best], quantity), ratio]


def print_summary(rows: list[Row]) -> None:
    head = ["Row", "kjit", "The best peer", "Takes", "Over kjit's"]
    print_table([head, *(comparison(row, each) for row in rows for each in quantities_of(row))])
