"""Whole analyses print what R printed, and tutorials' published figures come out."""

import runpy

import pytest

import flarerf as fr
from validation.examples import FOLDER, NAMES, recorded_path, tidied

BOSTON = "crim zn indus chas nox rm age dis rad tax ptratio black lstat medv"


@pytest.mark.parametrize("name", NAMES)
def test_prints_what_r_prints(name, monkeypatch, capsys):
    monkeypatch.chdir(FOLDER)
    runpy.run_path(f"{name}.py")
    assert tidied(capsys.readouterr().out) == recorded_path(name).read_text()


@pytest.mark.parametrize(("options", "mse"), [({"version": "4.6-12"}, "303.8304"), ({}, "302.2117")])
def test_the_published_ozone_figure(options, mse):
    air = fr.read_csv(FOLDER / "data" / "airquality.csv")
    forest = fr.random_forest(
        "Ozone ~ .", data=air, mtry=3, importance=True, na_action="omit", seed=131, **options
    )
    assert f"Mean of squared residuals: {mse}\n" in str(forest)


@pytest.mark.parametrize(
    ("options", "sample_kind", "mse"),
    [
        ({"version": "4.6-12"}, "rounding", "11.02509"),
        ({}, "rounding", "11.15723"),
        ({}, "rejection", "11.39601"),
    ],
)
def test_the_published_boston_figure(options, sample_kind, mse, outside_data, tmp_path):
    lines = [BOSTON, *(outside_data / "user-files" / "housing.data").read_text().splitlines()]
    (tmp_path / "boston.csv").write_text("\n".join(",".join(line.split()) for line in lines))
    boston, rows = (
        fr.read_csv(tmp_path / "boston.csv"),
        fr.RRandom(1, sample_kind=sample_kind).sample(506, 253),
    )
    forest = fr.random_forest(
        "medv ~ .", data=boston, subset=rows, mtry=13, importance=True, seed=1, **options
    )
    assert f"Mean of squared residuals: {mse}\n" in str(forest)
