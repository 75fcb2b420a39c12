"""Print lines and tables without reading a user's text as markup or as control codes."""

import io
import sys
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from factloom.apps.cli.terminal import printable

_PIPED_WIDTH = 200
_WIDE = 150


class Screen:
    def __init__(self) -> None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="replace")
        self._is_terminal = sys.stdout.isatty()
        self._console = Console(width=None if self._is_terminal else _PIPED_WIDTH, highlight=False)
        self.is_wide = self._console.width >= _WIDE

    def line(self, text: str = "", style: str = "", indent: int = 0) -> None:
        if self._is_terminal and text:
            self._console.print(Padding(Text(printable(text), style), (0, 0, 0, indent), expand=False))
        else:
            self._console.print(Text(" " * indent + printable(text)), soft_wrap=True)

    def verbatim(self, text: str) -> None:
        """Print the text of a file, which must not be wrapped."""
        sys.stdout.write(printable(text))

    def heading(self, text: str) -> None:
        self.line()
        self.line(text, "bold")

    def table(self, headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        """Print a table, leaving out the columns that have nothing in them."""
        cells = [["" if cell is None else printable(str(cell)) for cell in row] for row in rows]
        used = [at for at in range(len(headers)) if any(row[at] for row in cells)]
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, show_header=any(headers))
        for at in used:
            is_number = all(row[at].replace(",", "").isdigit() for row in cells if row[at]) and any(headers)
            table.add_column(
                headers[at],
                overflow="fold",
                justify="right" if is_number else "left",
                no_wrap=headers[at] == "id" and max(len(row[at]) for row in cells) < 24,
            )
        for row in cells:
            table.add_row(*(Text(row[at]) for at in used))
        if cells:
            with self._console.capture() as captured:
                self._console.print(table)
            sys.stdout.writelines(f"{line.rstrip()}\n" for line in captured.get().splitlines())
