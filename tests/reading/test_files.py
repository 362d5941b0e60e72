"""Files as people save them give the clean file's result, or a message that names the cause."""

import io
import json
import sys
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import oracle
from rankfold._cli.reading import formats, layout

CLEAN = """city,größe,年龄,rain,zone
Oslo,1.5,20,-1200.25,cold
Lima,2.25,31,1800.5,warm
Pune,0.75,27,950,warm
Graz,3.5,45,2100.75,cold
Nuuk,2,22,1500.125,cold
Baku,4.25,38,-300.5,warm
"""
FRAME = pd.read_csv(io.StringIO(CLEAN))
FEATURES = ["größe", "年龄", "rain"]
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")

SPELLINGS = {
    "clean": CLEAN,
    "semicolons_and_decimal_commas": EUROPEAN,
    "tabs_and_decimal_commas": EUROPEAN.replace(";", "\t"),
    "quoted_decimal_commas": FRAME.to_csv(index=False, decimal=","),
    "spaces": FRAME.to_string(index=False),
    "byte_order_mark_and_crlf": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "carriage_returns": CLEAN.replace("\n", "\r"),
    "blank_rows": "\n" + CLEAN.replace("warm\n", "warm\n\n,,,,\n  \n"),
    "title": "Survey, 2026\n\n" + EUROPEAN,
    "padded_title": "Survey,,,,\n,,,,\n" + CLEAN,
    "excel_separator_line": "sep=;\n" + EUROPEAN,
    "total_and_note": CLEAN + "Total,14.25,183,4850.625,\nSource: a survey\n",
    "repeated_header": CLEAN.replace("Graz", CLEAN.splitlines()[0] + "\nGraz"),
    "padding": CLEAN.replace(",", " ,\xa0"),
    "trailing_delimiters": CLEAN.replace("\n", ",\n"),
    "pandas_index": FRAME.to_csv(),
    "r_row_names": CLEAN.removeprefix("city,"),
    "grouping": EUROPEAN.replace("1800", "1.800").replace("2100", "2\N{NARROW NO-BREAK SPACE}100"),
    "signs_and_symbols": CLEAN.replace("-1200.25", "(1200.25)")
    .replace("-", "\N{MINUS SIGN}")
    .replace("950", "$950")
    .replace("0.75,27", "75%,27"),
    "trailing_minus": CLEAN.replace("-300.5", "300.5-"),
    "decomposed_accents": CLEAN.replace("ö", "o\N{COMBINING DIAERESIS}"),
}


def assert_clean_result(printed, features=FEATURES):
    result = json.loads(printed)
    assert (result["n_samples"], result["features"]) == (6, features)
    assert_allclose(result["explained_variance"], oracle.pca(FRAME[FEATURES])[0], rtol=1e-9)


def saved(text, encoding="utf-8"):
    Path("table.csv").write_bytes(text.encode(encoding))
    return "table.csv"


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_text_files(spelling, cli):
    assert_clean_result(cli("pca", saved(SPELLINGS[spelling]), "--json"))


def test_standard_input(cli, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(EUROPEAN.encode())))
    assert_clean_result(cli("pca", "-", "--json"))


def test_parquet_and_npy(cli):
    FRAME.set_axis(list("abcdef")).to_parquet("table.parquet")
    assert_clean_result(cli("pca", "table.parquet", "--json"))
    np.save("table.npy", FRAME[FEATURES].to_numpy("f4"))
    assert_clean_result(cli("pca", "table.npy", "--json"), ["column 1", "column 2", "column 3"])


def test_a_workbook_with_a_title_a_margin_and_other_sheets(cli):
    FRAME.to_excel("table.xlsx", sheet_name="data", index=False, startrow=3, startcol=1)
    book = openpyxl.load_workbook("table.xlsx")
    book["data"]["B1"] = book.create_sheet("cover", 0)["A1"] = "Survey"
    book.save("table.xlsx")
    assert_clean_result(cli("pca", "table.xlsx", "--json"))
    book.copy_worksheet(book["data"])
    book.save("table.xlsx")
    assert "--sheet" in cli("pca", "table.xlsx", fails=True)
    assert_clean_result(cli("pca", "table.xlsx", "--json", "--sheet", "data"))


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "gb18030"])
def test_another_encoding_names_its_flag(encoding, cli):
    assert "--encoding" in cli("pca", saved(CLEAN, encoding), fails=True)
    assert_clean_result(cli("pca", "table.csv", "--json", "--encoding", encoding))


@pytest.mark.parametrize("gap", ["", "NA", "n/a", "#N/A", "NaN", "null", "-", "?", " "])
def test_spellings_of_a_missing_value(gap, cli):
    saved(CLEAN + f"Riga,1,{gap},5,cold\n")
    assert "line 8, column '年龄'" in cli("pca", "table.csv", fails=True)
    assert_clean_result(cli("pca", "table.csv", "--json", "--missing", "drop"))
    assert (
        json.loads(cli("pca", "table.csv", "--json", "-k", "1", "--missing", "impute"))[
            "imputed_values"
        ]
        == 1
    )


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (CLEAN.replace("45", "forty"), "'forty' in line 5, column '年龄'"),
        (CLEAN.replace("45", "inf"), "'inf' in line 5"),
        (CLEAN.replace("45", "4_5"), "'4_5' in line 5"),
        (CLEAN.replace("3.5", '"3,5"'), "--decimal"),
        (CLEAN.replace("3.5", "3,5"), "6 cells in line 5"),
        (CLEAN.replace("Lima", '"Lima'), "Line 3 cannot be read"),
        (CLEAN.replace("rain", "größe"), "2 columns named 'größe'"),
        ("a;b\n1.234;5\n2.345;7\n9.876;1\n", "'1.234' could be 1.234 or 1234. Pass --decimal"),
        ('a,b\n"1,234",5\n"2,345",7\n', "--decimal"),
        ("a, cm;b, kg\n1,5;2,5\n1,2;2,3\n3,3;1,1\n", "--delimiter"),
        ("land,2019,2020,2021\nA,1,5,2\nB,3,1,7\nC,2,2,2\n", "--header or --no-header"),
        ("a,b\nx,y\nz,w\n", "no column of numbers"),
        ("a,b\n", "no rows"),
        ("", "no rows"),
    ],
)
def test_a_fault_or_a_doubt_is_named(text, words, cli):
    assert words in cli("pca", saved(text), fails=True)


def test_flags_settle_doubts(cli):
    saved("land;2019;2020;2021\nA;1.000;5;2\nB;3.000;1;7\nC;2.000;2;2\n")
    result = json.loads(cli("pca", "table.csv", "--json", "--header", "--decimal", ","))
    assert (result["features"], result["mean"][0]) == (["2019", "2020", "2021"], 2000)


def test_a_file_without_a_header_loses_no_row(cli):
    printed = cli("pca", saved(CLEAN.partition("\n")[2]), "--json")
    assert_clean_result(printed, ["column 2", "column 3", "column 4"])


def test_many_batches(cli, monkeypatch, rng):
    for module in (layout, formats):
        monkeypatch.setattr(module, "BATCH_CELLS", 1)
    frame = pd.DataFrame(rng.standard_normal((1700, 3)), columns=list("abc"))
    frame.to_parquet("table.parquet")
    for path in ("table.parquet", saved(frame.to_csv(index=False))):
        assert_allclose(
            json.loads(cli("pca", path, "--json"))["explained_variance"], oracle.pca(frame)[0]
        )
    assert "'oops' in line 1702" in cli(
        "pca", saved(frame.to_csv(index=False) + "1,oops,3\n"), fails=True
    )
