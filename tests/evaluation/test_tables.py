import io

import numpy as np
import pandas as pd
import pytest

from activmetal import InputError, format_table, write_table

TABLE = pd.DataFrame(
    {"=mean_regret": [-0.12345, np.nan], "wins": [3, 10], "p": [0.000012, 0.5]},
    pd.Index(["[a|b] 5%\n", r"_x^2 & \y--<z>"], name="strategy"),
)


def test_markdown():
    assert format_table(TABLE).splitlines() == [
        "| strategy | =mean_regret | wins | p |",
        "| --- | ---: | ---: | ---: |",
        r"| \[a\|b\] 5%\\n | -0.123 | 3 | 1.2e-05 |",
        r"| \_x^2 \& \\y--\<z\> | - | 10 | 0.5 |",
    ]


def test_latex():
    assert format_table(TABLE, "latex", decimals=2).splitlines() == [
        r"\begin{tabular}{lrrr}",
        r"\toprule",
        r"strategy & =mean\_regret & wins & p \\",
        r"\midrule",
        r"{[}a\textbar{}b] 5\%\textbackslash{}n & $-0.12$ & $3$ & $1.2 \times 10^{-5}$ \\",
        r"\_x\textasciicircum{}2 \& \textbackslash{}y-{}-\textless{}z\textgreater{}"
        r" & -- & $10$ & $0.5$ \\",
        r"\bottomrule",
        r"\end{tabular}",
    ]


def test_bold_cells():
    bold = TABLE[["wins"]] > 5
    assert format_table(TABLE, bold=bold).replace("**10**", "10") == format_table(TABLE)
    assert "| **10** |" in format_table(TABLE, bold=bold)
    assert r"& {\bfseries\boldmath $10$} &" in format_table(TABLE, "latex", bold=bold)


def test_csv_keeps_every_digit_and_holds_no_formula():
    table = pd.read_csv(io.StringIO(format_table(TABLE.rename(lambda name: "@" + name), "csv")))
    assert table["'=mean_regret"][0] == -0.12345
    assert table.strategy.str.startswith("'@").all()


def test_the_ending_of_a_file_chooses_its_format(tmp_path):
    write_table(TABLE, tmp_path / "new" / "table.tex")
    assert (tmp_path / "new" / "table.tex").read_text() == format_table(TABLE, "latex")
    with pytest.raises(InputError, match=r"\.md"):
        write_table(TABLE, tmp_path / "table.xlsx")
