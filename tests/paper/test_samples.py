import numpy as np
import pandas as pd
import pytest

from flarerf.errors import InputError
from flarerf.paper import printed
from flarerf.paper.samples import authors_samples, read_samples, simulated_samples
from flarerf.solar.built import Built, write_built
from flarerf.solar.parameters import LORENTZ_NAMES, NAMES, SHARP_NAMES


@pytest.fixture
def table():
    """Made-up samples in the authors' layout."""
    values = pd.DataFrame(np.random.default_rng(0).lognormal(20, 9, (32, 13)), columns=NAMES)
    described = {"Flare Class": ["B12", "c3.4", "M", "X28"] * 8, "Flare Date": "1/2/2011 0:10", "AR": 11158}
    return pd.DataFrame(described).join(values)


def read(table, tmp_path, **options):
    table.to_csv(tmp_path / "mine.csv", index=False, **options)
    return read_samples(tmp_path / "mine.csv")


def test_the_authors_table_lines_up_with_table_5(outside_data):
    samples = authors_samples()
    theirs = pd.read_csv(outside_data / samples.name, dtype=str)
    assert samples.source == "authors"
    assert samples.class_counts == {"B": 128, "C": 552, "M": 142, "X": 23}
    assert samples.flares["region"].astype(str).tolist() == theirs["AR"].tolist()
    assert samples.flares["goes_class"].str.replace(".", "").tolist() == theirs["Flare Class"].tolist()
    assert list(samples.y[samples.starred]) == ["C"] * 142
    assert samples.x.to_numpy().tolist() == [
        [abs(float(cell)) for cell in row] for row in theirs.values[:, 3:]
    ]


def test_the_stand_in_is_always_the_same_and_resembles_tables_1_and_2():
    samples, table1 = simulated_samples(), printed.table1()
    assert samples.source == "simulated"
    assert samples.sha256 == simulated_samples().sha256
    for letter, count in samples.class_counts.items():
        means = samples.x[samples.y == letter].mean() / table1["scale"]
        assert ((means - table1[f"{letter}_mean"]).abs() < 4 * table1[f"{letter}_sd"] / count**0.5).all()
    rho = samples.x[samples.starred | (samples.y != "C")].corr("spearman")
    assert (rho - printed.table2().iloc[:-1]).abs().to_numpy().mean() < 0.06


@pytest.mark.parametrize("options", [{}, {"sep": ";", "decimal": ","}])
def test_a_users_numbers_are_read_exactly_and_signs_are_dropped(table, tmp_path, options):
    samples = read(table.assign(TOTFZ=-table["TOTFZ"]).rename(columns=str.lower), tmp_path, **options)
    assert (samples.source, samples.starred) == ("user", None)
    assert samples.class_counts == dict.fromkeys("BCMX", 8)
    pd.testing.assert_frame_equal(samples.x, table[list(NAMES)], check_exact=True)


@pytest.mark.parametrize("name", ["NOAA", "NOAA_num", "noaa_active_region", "NOAA_ARS"])
def test_the_regions_are_found_under_their_usual_names(table, tmp_path, name):
    assert set(read(table.rename(columns={"AR": name}), tmp_path).flares["region"]) == {11158}


def test_jsocs_count_of_regions_is_not_taken_for_a_region(table, tmp_path):
    table = table.rename(columns={"AR": "NOAA_ARS"}).assign(NOAA_NUM=1)
    assert set(read(table, tmp_path).flares["region"]) == {11158}


def test_a_built_table_is_read_even_without_the_lorentz_parameters(table, tmp_path):
    built = table.drop(columns=["Flare Date", *LORENTZ_NAMES]).assign(start=pd.Timestamp("2020-01-02 03:04"))
    built = built.rename(columns={"Flare Class": "flare_class", "AR": "region"})
    write_built(Built(built, None), tmp_path / "built.csv")
    samples = read_samples(tmp_path / "built.csv")
    assert tuple(samples.x.columns) == SHARP_NAMES
    assert samples.flares.iloc[0].tolist() == [pd.Timestamp("2020-01-02 03:04"), 11158, "B12"]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda table: table.drop(columns="EPSZ"), "no column named 'EPSZ'"),
        (lambda table: table.drop(columns="Flare Class"), "no column named 'Flare Class'"),
        (lambda table: table.replace({"Flare Class": {"M": "N"}}), "sample 3 has class 'N'"),
        (lambda table: table.replace({"Flare Class": {"M": "MISSING"}}), "sample 3 has class"),
        (lambda table: table.assign(USFLUX=table["USFLUX"].drop(4)), "USFLUX is missing .* in sample 5"),
        (lambda table: table[:12], "at least 10 of each"),
    ],
)
def test_an_unusable_table_is_refused_with_the_cause(table, tmp_path, spoil, message):
    with pytest.raises(InputError, match=message):
        read(spoil(table), tmp_path)
