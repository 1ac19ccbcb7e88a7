"""A table as LaTeX that needs only the packages array, booktabs and longtable."""

from reportgen.report.document import Table
from reportgen.report.language import Language
from reportgen.writers.alignment import Placed
from reportgen.writers.latex.text import engine_for, escape
from reportgen.writers.table_parts import GAP_EMS, TEXT_WIDTH, TablePart, split
from reportgen.writers.text import notes_text


def table_source(table: Table, say: Language) -> str:
    body = "\n".join(_part(part, say) for part in split(table))
    needs = r"\usepackage{array,booktabs,longtable}"
    return f"% Needs {needs}. Compiles with {engine_for(body)}.\n{body}"


def _part(part: TablePart, say: Language) -> str:
    """A float if it is short, and otherwise a longtable, which repeats its header."""
    table = part.table
    head = "\n".join([r"\toprule", *_header(part), r"\midrule"])
    columns = "".join(map(_column, (column.kind for column in part.aligned.columns), part.widths))
    again = rf"\caption[]{{{escape(table.caption + say('writers.again'))}}}"
    title = again if part.continued else rf"\caption{{{escape(table.caption)}}}\label{{{table.id}}}"
    foot = r"\bottomrule"
    if table.notes:
        text = rf"\emph{{{escape(say('writers.notes'))}}}{escape(notes_text(table, say))}"
        box = rf"\parbox[t]{{{_share(sum(part.widths))}}}{{\fontsize{{8}}{{10}}\selectfont {text}}}"
        foot += rf"\addlinespace\multicolumn{{{len(part.widths)}}}{{@{{}}l@{{}}}}{{{box}}}\\"
    if part.short:
        frame = [r"\begin{table}", title, _type(part), rf"\begin{{tabular}}{{{columns}}}", head]
        frame += [*_body(part), foot, r"\end{tabular}", r"\end{table}"]
    else:
        frame = [_type(part), rf"\begin{{longtable}}{{{columns}}}"]
        frame += [rf"{title}\\", head, r"\endfirsthead", rf"{again}\\", head, r"\endhead"]
        frame += [r"\bottomrule\endfoot", foot, r"\endlastfoot", *_body(part), r"\end{longtable}"]
    if part.continued:
        # It keeps the first part's number, but hyperref needs another name for it.
        frame.insert(0, r"\addtocounter{table}{-1}\def\theHtable{\thetable.\the\inputlineno}")
    return "\n".join([r"\begingroup", *frame, r"\endgroup", ""])


def _type(part: TablePart) -> str:
    # A little smaller than planned, as TeX's own fonts are wider than Times.
    size = int(part.size - 0.5)
    return (
        rf"\fontsize{{{size}}}{{{size + 2}}}\selectfont"
        rf"\setlength\tabcolsep{{{GAP_EMS * size:.1f}pt}}\setlength\LTcapwidth{{\linewidth}}"
    )


def _share(points: float) -> str:
    """As a share of the line, so that the table fits whatever document takes it in."""
    return rf"{points / TEXT_WIDTH - 0.00005:.4f}\linewidth"


def _column(kind: str, width: float, foot: str = "p") -> str:
    side = r"\raggedright" if kind == "l" else r"\centering"
    return rf">{{{side}\arraybackslash}}{foot}{{\dimexpr{_share(width)}-2\tabcolsep\relax}}"


def group_rules(row: tuple[Placed, ...]) -> str:
    """The short rules under the headings that group columns."""
    return "".join(
        rf"\cmidrule(lr){{{placed.start + 1}-{placed.start + placed.cell.span}}}"
        for placed in row
        if placed.ruled
    )


def _header(part: TablePart) -> list[str]:
    lines = []
    for row in part.aligned.header:
        cells = (_spanning(part, placed, escape(placed.text), "b") for placed in row)
        lines.append(" & ".join(cells) + r" \\" + group_rules(row))
    return lines


def _body(part: TablePart) -> list[str]:
    lines = []
    last = len(part.aligned.body) - 1
    for index, (group, rows) in enumerate(zip(part.table.body, part.aligned.body, strict=True)):
        if group.rule_above and index:
            lines.append(r"\midrule")
        if group.title:
            across = _column("l", sum(part.widths))
            title = rf"\emph{{{escape(group.title)}}}"
            lines.append(rf"\multicolumn{{{len(part.widths)}}}{{{across}}}{{{title}}} \\*")
        for row in rows:
            end = r"\\*"
            if row is rows[-1]:
                end = r"\\*" if part.holds_on(index) else r"\\"
                end += "[2pt]" if len(rows) > 1 and index < last else ""
            lines.append(" & ".join(_cell(part, placed) for placed in row) + f" {end}")
    return lines


def _cell(part: TablePart, placed: Placed) -> str:
    text = escape(placed.text)
    if placed.cell.style == "best":
        text = rf"\textbf{{\boldmath {text}}}"
    if placed.kind == "d":
        lead, trail = part.aligned.columns[placed.start].padding(placed.text)
        # Of no width, so that a wider font than was planned for cannot wrap a number.
        return rf"\makebox[0pt]{{{_phantom(lead)}{text}{_phantom(trail)}}}"
    if placed.cell.style == "indent":
        text = rf"\leftskip1em {text}"
    if placed.rows == 2 and part.lines(placed) > 1:
        # A wrapped name reaches down beside the standard error instead of pushing it away.
        box = rf"\parbox[t]{{\linewidth}}{{\raggedright {text}\strut}}"
        text = rf"\raisebox{{0pt}}[\height][\dimexpr\depth-\baselineskip]{{{box}}}"
    return _spanning(part, placed, text, "p") if placed.cell.span > 1 else text


def _spanning(part: TablePart, placed: Placed, text: str, foot: str) -> str:
    if not text and placed.cell.span == 1:
        return ""
    column = _column(placed.kind, part.width_of(placed), foot)
    return rf"\multicolumn{{{placed.cell.span}}}{{{column}}}{{{text}}}"


def _phantom(text: str) -> str:
    return rf"\hphantom{{{escape(text)}}}" if text else ""
