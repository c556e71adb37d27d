"""Text for people."""

from __future__ import annotations

TYPE_CHECKING = False  # Importing typing would double the start-up time.
if TYPE_CHECKING:
    from collections.abc import Iterable


def printable(text: str) -> str:
    """Escape control characters, so that a name from a file or a driver cannot steer a terminal."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def suggestion(word: str, known: Iterable[str]) -> str:
    """' Did you mean X?', or nothing."""
    from difflib import get_close_matches

    def plain(name: str) -> str:
        return name.lower().replace("_", "")

    spellings = {plain(name): name for name in known}
    close = get_close_matches(plain(word[:200]), spellings, n=1)
    return f" Did you mean {printable(spellings[close[0]])}?" if close else ""


def dotted(version: tuple[int, ...]) -> str:
    return ".".join(map(str, version))


def table(rows: list[list[str]]) -> str:
    """Columns aligned for a terminal, where East Asian characters take two cells."""

    def width(cell: str) -> int:
        if cell.isascii():
            return len(cell)
        from unicodedata import combining, east_asian_width

        return sum(0 if combining(c) else 2 if east_asian_width(c) in "WF" else 1 for c in cell)

    rows = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(width, column)) + 2 for column in zip(*rows, strict=True)]
    padded = ([c + " " * (w - width(c)) for c, w in zip(row, widths, strict=True)] for row in rows)
    return "\n".join("".join(row).rstrip() for row in padded)
