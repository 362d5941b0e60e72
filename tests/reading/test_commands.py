import io
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from PIL import Image
from sklearn.datasets import load_sample_image, load_wine

import rankfold as rf


@pytest.fixture
def wine(cli):
    frame = load_wine(as_frame=True).frame
    frame.to_csv("wine.csv", index=False)
    return frame


def test_the_summary_says_what_was_used_and_warns_of_one_large_column(wine, cli):
    printed = cli("pca", "wine.csv", "--label", "target", "--exclude", "ash", "-k", "2")
    assert "Left out (used as labels): target" in printed
    assert "Left out (excluded): ash" in printed
    assert "99.8%" in printed
    assert "'proline' alone has 99.8%" in cli.stderr
    assert "36.2%" in cli("pca", "wine.csv", "--label", "target", "--scale")
    assert not cli.stderr


@pytest.mark.parametrize("columns", [["hue", "ash"], ["hue,ash"]])
def test_columns_and_a_fraction(columns, wine, cli):
    result = json.loads(cli("pca", "wine.csv", "--json", "-k", "50%", "--columns", *columns))
    assert result["features"] == ["hue", "ash"]
    assert_allclose(result["components"], rf.PCA(1).fit(wine[["hue", "ash"]]).components_)


def test_a_column_named_like_a_code_gets_a_warning(cli):
    Path("t.csv").write_text("Start date,a,b\n45300,1,2\n45301,2,1\n45303,4,5\n")
    cli("pca", "t.csv")
    assert "'Start date' counted as a measurement" in cli.stderr


def test_transform_matches_columns_by_name(wine, cli):
    cli(
        "pca",
        "wine.csv",
        "--label",
        "target",
        "--scale",
        "-k",
        "2",
        "--model",
        "m",
        "--scores",
        "s.csv",
    )
    scores = pd.read_csv("s.csv")
    assert list(scores) == ["target", "PC1", "PC2"]
    assert_allclose(scores[["PC1", "PC2"]], rf.load("m").transform(wine.drop(columns="target")))
    wine.iloc[:, ::-1].to_csv("reordered.csv", index=False, sep=";", decimal=",")
    assert cli("transform", "m", "reordered.csv", "--label", "target") == Path("s.csv").read_text()
    wine.rename(columns={"hue": "hues", "ash": "ASH"}).to_csv("renamed.csv", index=False)
    assert "no column 'hue'. Did you mean 'hues'?" in cli(
        "transform", "m", "renamed.csv", fails=True
    )


def test_names_do_not_become_formulas_or_terminal_codes(cli):
    Path("t.csv").write_text("=name,a\x1b[2J,b\n=1+1,1,2\n@SUM(A1),2,1\n-x,4,5\n+y,0,0\n")
    assert "\x1b" not in cli("pca", "t.csv", "--scores", "s.csv")
    scores = pd.read_csv("s.csv")
    assert [scores.columns[0], *scores.iloc[:, 0]] == ["'=name", "'=1+1", "'@SUM(A1)", "'-x", "'+y"]


@pytest.mark.parametrize("flag", ["--scores", "--model", "--report"])
def test_the_input_is_never_overwritten(flag, wine, cli):
    before = Path("wine.csv").read_bytes()
    os.link("wine.csv", "alias.csv")
    for name in ("./wine.csv", "alias.csv"):
        assert "is also the input" in cli("pca", "wine.csv", flag, name, fails=True)
    assert Path("wine.csv").read_bytes() == before


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["pca", "absent.csv"], "absent.csv: No such file"),
        (["pca", "wine.csv", "-k", "99"], "-k 99 is too many"),
        (["pca", "wine.csv", "-k", "1.5"], "not a count"),
        (["pca", "wine.csv", "--scores", "no/such/s.csv"], "cannot be written"),
        (["pca", "wine.csv", "--scores", "x", "--model", "x"], "another output"),
        (["pca", "old.xls"], "Save it as"),
        (["transform", "wine.csv", "wine.csv"], "not a rankfold file"),
        (["compress", "wine.csv", "out"], "cannot identify image"),
        ([], "required"),
    ],
)
def test_an_error_is_one_line(arguments, words, wine, cli):
    assert words in cli(*arguments, fails=True)
    assert os.listdir() == ["wine.csv"]


def test_a_missing_extra_gives_the_install_command(wine, cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "jinja2", None)
    assert 'pip install "rankfold[report]"' in cli(
        "pca", "wine.csv", "--report", "r.html", fails=True
    )


@pytest.mark.parametrize("mode", ["L", "RGB", "RGBA", "P"])
def test_compress_and_expand(mode, cli):
    image = Image.fromarray(load_sample_image("china.jpg")[::5, ::5]).convert(mode)
    image.save("in.png")
    printed = cli("compress", "in.png", "small", "--psnr", "28")
    assert f"{os.path.getsize('small'):,} bytes" in printed
    cli("expand", "small", "out.png")
    with Image.open("out.png") as restored:
        error = np.asarray(restored, float) - np.asarray(image.convert(restored.mode))
    assert f"PSNR {10 * np.log10(255**2 / np.mean(error**2)):.1f} dB" in printed
    assert "extension" in cli("expand", "small", "out.txt", fails=True)


def test_the_installed_command_in_a_pipe():
    command = [sys.executable, "-m", "rankfold"]
    info = subprocess.run([*command, "info"], capture_output=True, text=True, check=True).stdout
    assert rf.get_backend() in info
    piped = [*command, "pca", "-", "-k", "1", "--scores", "-"]
    result = subprocess.run(
        piped, input="a,b\n0,0\n3,4\n", capture_output=True, text=True, check=True
    )
    assert_allclose(pd.read_csv(io.StringIO(result.stdout)).PC1, [-2.5, 2.5])
