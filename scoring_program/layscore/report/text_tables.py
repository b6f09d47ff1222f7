"""Tables of text as a terminal, Markdown, LaTeX or a spreadsheet wants them. Names stay text."""

import html
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from tabulate import tabulate

from layscore.leaderboards.entries import clean
from layscore.metrics import Column
from layscore.results.result import Result
from layscore.wording import visible

ARROWS = {"higher": "↑", "lower": "↓"}
_ROWS_PER_PAGE = 64
_LATEX = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # after \\, it and * would be read as arguments
    "*": "{*}",
    "↑": r"$\uparrow$",
    "↓": r"$\downarrow$",
    "†": r"$^\dagger$",
    "–": "--",
    "-": "-{}",  # only before another hyphen, with which it would form a dash
}


@dataclass(frozen=True)
class Table:
    title: str
    caption: str
    headers: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: tuple[int, ...]  # aligned left; the others hold numbers
    best: frozenset[tuple[int, int]] = frozenset()  # cells to set in bold, by row and column
    warnings: Mapping[str, str] = field(default_factory=dict)  # by name, to be shown beside it

    def warning(self, column: int, cell: str) -> str:
        found = column in self.text_columns and self.warnings.get(cell)
        return f" [! {found}]" if found else ""

    def warned_rows(self) -> list[list[str]]:
        return [[cell + self.warning(i, cell) for i, cell in enumerate(row)] for row in self.rows]

    @property
    def alignment(self) -> list[str]:
        return ["left" if i in self.text_columns else "right" for i in range(len(self.headers))]


Section = tuple[str, Sequence[str]]  # a heading and its lines; left out when it has none


def column_heading(column: Column) -> str:
    return f"{column.title} {ARROWS[column.direction]}"


def titled(title: str, unofficial: Sequence[str]) -> str:
    return f"UNOFFICIAL: {title}" if unofficial else title


def column_caption(columns: Sequence[Column], datasets: Sequence[str], lcs: str | None) -> str:
    """What a reader would otherwise get wrong. `datasets` are titles; `lcs` is ROUGE's option."""
    titles = [c.title for c in columns if c.metric == "rouge" and "lcs" in (c.output or "")]
    variant = {"sentences": "rougeLsum, by sentence", "text": "rougeL, over the whole text"}
    said = [f"{titles[0]} is {variant[lcs]}."] if titles and lcs else []
    if len(datasets) > 1:
        names = f"{', '.join(datasets[:-1])} and {datasets[-1]}"
        said.append(f"An overall score is the mean of those on {names}, whatever their sizes.")
    return " ".join(said)


def result_caption(result: Result, columns: Sequence[Column], overall: bool = True) -> str:
    options = result.signature.options
    lcs = None if options is None else options.get("rouge.lcs", "sentences")
    return column_caption(columns, [d.title for d in result.datasets.values() if overall], lcs)


def _shown(text: str) -> str:
    return visible(clean(text))


def _grid(table: Table, headers: Sequence[str], rows: Iterable[Sequence[str]], style: str) -> str:
    shown = [[visible(cell) for cell in row] for row in (headers, *rows)]
    return tabulate(shown, "firstrow", style, colalign=table.alignment, disable_numparse=True)


def terminal(tables: Sequence[Table], sections: Sequence[Section]) -> str:
    parts = []
    for table in tables:
        parts.append(f"{_shown(table.title)}\n{_shown(table.caption)}")
        parts.append(_grid(table, table.headers, table.warned_rows(), "simple"))
    return "\n\n".join([*parts, *terminal_sections(sections)]) + "\n"


def terminal_sections(sections: Sequence[Section]) -> list[str]:
    return ["\n  - ".join([heading, *map(_shown, lines)]) for heading, lines in sections if lines]


def markdown(tables: Sequence[Table], sections: Sequence[Section]) -> str:
    def escape(text: str) -> str:
        return html.escape(re.sub(r"[\\`*_\[\]|~$]", r"\\\g<0>", _shown(text)), quote=False)

    parts = []
    for table in tables:
        rows = [[escape(cell) for cell in row] for row in table.warned_rows()]
        for row, column in table.best:
            rows[row][column] = f"**{rows[row][column]}**"
        grid = _grid(table, [escape(header) for header in table.headers], rows, "pipe")
        parts += [f"## {escape(table.title)}", escape(table.caption), grid]
    for heading, lines in sections:
        if lines:
            # At the start of an item, these would open a heading or another list.
            items = (re.sub(r"^(\d*)([#+.)-])", r"\1\\\2", escape(line)) for line in lines)
            parts += [f"## {heading}", "\n".join(f"- {item}" for item in items)]
    return "\n\n".join(parts) + "\n"


def latex(tables: Sequence[Table], sections: Sequence[Section]) -> str:
    def escape(text: str) -> str:
        return re.sub(r"[^-]|-(?=-)", lambda match: _LATEX.get(match[0], match[0]), _shown(text))

    def heading(text: str) -> str:
        """With its arrow underneath, so that ten columns fit a page."""
        title, _, arrow = text.rpartition(" ")
        stacked = rf"\shortstack[r]{{{escape(title)}\\{escape(arrow)}}}"
        return stacked if arrow in ("↑", "↓") else escape(text)

    def cell(table: Table, row: int, column: int) -> str:
        text = escape(table.rows[row][column])
        if warning := table.warning(column, table.rows[row][column]):
            return rf"\shortstack[l]{{{text}\\\tiny {escape(warning)}}}"
        if column not in table.text_columns:
            text = re.sub(r"(?<![\d-])-(?=\d)", "$-$", text).replace("{*}", "$^*$")
            text = re.sub(r"(.+) \((.+ to .+)\)", r"\\shortstack[r]{\1\\\\\\tiny \2}", text)
        return rf"\textbf{{{text}}}" if (row, column) in table.best else text

    lines = [r"% Needs \usepackage{booktabs}."]
    for table in tables:
        width, height = range(len(table.headers)), range(len(table.rows))
        body = [" & ".join(cell(table, r, c) for c in width) + r" \\" for r in height]
        for start in range(0, len(body), _ROWS_PER_PAGE):  # a float cannot break across pages
            caption = "Continued." if start else escape(table.caption)
            lines += [
                r"\begin{table*}[tp]",
                r"\centering" + (r"\scriptsize" if len(body) > 40 or len(width) > 8 else r"\small"),
                rf"\setlength{{\tabcolsep}}{{{2 if len(width) > 10 else 4}pt}}",
                rf"\begin{{tabular}}{{{''.join(side[0] for side in table.alignment)}}}",
                r"\toprule",
                " & ".join(map(heading, table.headers)) + r" \\",
                r"\midrule",
                *body[start : start + _ROWS_PER_PAGE],
                r"\bottomrule",
                r"\end{tabular}",
                rf"\caption{{{escape(table.title)}. {caption}}}",
                r"\end{table*}" + (r"\clearpage" if start else ""),
            ]
    lines += [f"% {topic}: {escape(line)}" for topic, notes in sections for line in notes]
    return "\n".join(lines) + "\n"


LAYOUTS = {"table": terminal, "markdown": markdown, "latex": latex}
FORMATS = ("table", "json", "csv", "markdown", "latex")
