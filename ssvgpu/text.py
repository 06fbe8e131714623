"""Tables for terminals and notebooks, in which users' labels stay text."""

from collections.abc import Sequence
from html import escape


def printable(text: object) -> str:
    """Text with its control characters spelled out, so that none can steer a terminal."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(text))


def as_table(rows: Sequence[Sequence[str]]) -> str:
    """Rows of text in aligned columns."""
    cells = [list(map(printable, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


def as_html(rows: Sequence[Sequence[str]], caption: str = "", has_header: bool = False) -> str:
    """The same as an HTML table, whose first column names the rows."""

    def cell(text: str, is_name: bool) -> str:
        tag = "th" if is_name else "td"
        return f'<{tag} style="text-align: left">{escape(printable(text))}</{tag}>'

    body = "".join(
        f"<tr>{''.join(cell(x, not j or (has_header and not i)) for j, x in enumerate(row))}</tr>"
        for i, row in enumerate(rows)
    )
    note = f"<p>{escape(caption)}</p>" if caption else ""
    # These classes keep notebooks from reading $...$ as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore"><table>{body}</table>{note}</div>'
