"""Prints the findings and the figures."""

from .field import LIBRARIES, finding_on
from .rows import MOST_ADDED_BYTES, Row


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


def comparisons(row: Row) -> list[list[str]]:
    """A line for each of the row's aims, and each way in which kjit took part."""
    lines = []
    for ours in (each for each in row.samples if each.library.startswith("kjit")):
        figure = getattr(row.samples[ours], row.quantity)
        start = [row.title, amount(figure, row.quantity) + ours.library.removeprefix("kjit")]
        if row.quantity == "added_bytes":
            verdict = "" if figure < MOST_ADDED_BYTES else " MISSED"
            lines.append([*start, "", "", f"< {MOST_ADDED_BYTES / 1e6:g} MB{verdict}", ""])
        for aim in (each for each in row.aims if each.peers):
            whole, *after_imports = (
                min(getattr(row.samples[peer], quantity) for peer in aim.peers)
                / getattr(row.samples[ours], quantity)
                for quantity in quantities_of(row)
            )
            verdict = (
                f"{aim.factor:g}{' MISSED' if whole < aim.factor else ''}" if aim.factor else ""
            )
            later = "".join(f"{ratio:.1f}" for ratio in after_imports)
            lines.append([*start, aim.against, f"{whole:.1f}", verdict, later])
    return lines


def print_summary(rows: list[Row]) -> None:
    head = ["Row", "kjit", "Against", "Times less", "Aim", "After imports"]
    print_table([head, *(line for row in rows for line in comparisons(row))])
