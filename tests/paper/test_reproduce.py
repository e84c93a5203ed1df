import json
import re
import subprocess
import sys
import time

import pandas as pd
import pytest
from typer.testing import CliRunner

from flarerf.cli import app
from flarerf.errors import InputError
from flarerf.paper.protocol import Protocol
from flarerf.paper.results import results_json
from flarerf.paper.run import draw_figures, run_experiments
from flarerf.paper.samples import simulated_samples
from flarerf.solar.downloads import ChecksumError
from flarerf.solar.parameters import LORENTZ_NAMES

SMALL = ["--ntree", "4", "--data-sets", "2", "--repeats", "1"]


def reproduce(out, *options):
    result = CliRunner().invoke(
        app, ["reproduce", "--out", str(out), *SMALL, *options], catch_exceptions=False
    )
    page = re.sub(r"base64,[^\"]*", "", (out / "report.html").read_text("utf-8"))
    return result.output, json.loads((out / "results.json").read_text()), page


@pytest.fixture
def no_real_data(tmp_path, monkeypatch):
    monkeypatch.setenv("FLARERF_DATA", str(tmp_path))
    monkeypatch.setenv("FLARERF_CACHE", str(tmp_path / "cache"))


def test_the_authors_data_gives_a_whole_report_beside_the_paper(outside_data, tmp_path):
    terminal, results, page = reproduce(tmp_path)
    assert (results["data"], results["seed"], results["data_sha256"][:8]) == ("authors", 1, "69c36526")
    for experiment in ("multiclass", "natural_ratio", "unbalanced"):
        assert list(results[experiment]["tss"]) == list("BCMX")
    assert list(results["binary"]["tss"]) == ["BC", "MX"]
    tss = f"{results['multiclass']['tss']['B']:.3f}"
    assert re.search(rf"{tss} .* 0\.669", terminal)
    for text in [tss, "0.669", "Bloomfield", "181 of Table 2's", *(f"Table {n}" for n in range(1, 6))]:
        assert text in page
    assert page.split('id="errata"')[1].split("</table>")[0].count("<th>2011-") == 9
    assert "<td>M3.7</td><td>11165</td><td>11164</td>" in page
    grouped = {row["class"]: row for row in results["grouped"] if row["experiment"] == "multiclass"}
    assert grouped["B"]["random_folds"] == results["multiclass"]["tss"]["B"]
    assert f"{grouped['B']['tss']:.3f}" in page
    assert "skill scores reproduce" not in page  # four trees are not enough
    assert "simulated" not in (terminal + page).lower()
    assert set(re.findall(r'src="([^"]*)"', page)) == {"data:image/png;"}
    assert len(list(tmp_path.glob("figures/*.png"))) == len(list(tmp_path.glob("figures/*.pdf"))) == 5
    scores = pd.read_csv(tmp_path / "tables/table3_scores.csv").query("score == 'tss'")
    assert scores["Yuan et al. (2010)"].tolist() == [0.63, 0.09, 0.054, 0.16]


def test_a_killed_run_on_the_stand_in_resumes_and_says_simulated_everywhere(no_real_data, tmp_path):
    out, more = tmp_path / "out", ["--data-sets", "60"]
    command = [sys.executable, "-c", "from flarerf.cli import main; main()", "reproduce", "-o", out]
    with subprocess.Popen([*command, *SMALL, *more, "--threads", "1"], stdout=subprocess.DEVNULL) as process:
        while process.poll() is None and not any(
            b"multiclass/2" in p.read_bytes() for p in out.glob("*/sim*")
        ):
            time.sleep(0.01)
        process.kill()
    assert not (out / "results.json").exists()

    terminal, results, page = reproduce(out, *more)
    assert "resumed" in terminal
    findings = run_experiments(simulated_samples(), Protocol(ntree=4, data_sets=60).with_repeats(1))
    assert results == json.loads(results_json(findings))

    assert results["data"] == "simulated"
    assert all(text in terminal for text in ("SIMULATED", "FLARERF_DATA", "FlareML"))
    assert all("Simulated data." in caption for caption in page.split("<figcaption>")[1:])
    assert all(set(pd.read_csv(table)["data"]) == {"simulated"} for table in out.glob("tables/*"))
    assert all("Simulated" in figure.get_suptitle() for figure in draw_figures(findings).values())
    assert not re.search("Difference|difference is|_difference|as printed,", terminal + page + str(results))


def test_a_users_table_may_lack_classes_and_its_text_stays_text(tmp_path):
    samples = simulated_samples()
    table = samples.x.drop(columns=list(LORENTZ_NAMES)).assign(label=samples.y, AR="<b>=1", R_VALUE=0.0)
    lone_x = table[table["label"] == "X"][:1]
    pd.concat([lone_x, table[table["label"].isin(["C", "M"])][::8]]).to_csv(tmp_path / "<i>.csv")
    terminal, results, page = reproduce(tmp_path, "--data", str(tmp_path / "<i>.csv"))
    assert (results["data"], results["class_counts"]) == ("user", {"C": 69, "M": 18, "X": 1})
    assert results["multiclass"]["recall"]["X"] == 0
    assert "&lt;b&gt;=1" in page
    assert "<i>.csv" not in page
    assert "Difference" not in terminal + page


def test_the_extensions_add_their_sections_and_change_no_other_figure(outside_data, tmp_path):
    _, plain, _ = reproduce(tmp_path, "--data-sets", "1")
    files = {path.name for path in tmp_path.glob("*/*")}
    terminal, results, page = reproduce(tmp_path, "--data-sets", "1", "--extensions")
    assert "resumed" in terminal and "Best model" in terminal
    assert {name: results[name] for name in plain} == plain
    for name in ("extra_trees", "parameters", "history", "flare_index", "nested"):
        assert f'id="{name}"' in page and (tmp_path / f"figures/{name}.pdf").exists()
        assert len(pd.read_csv(tmp_path / f"tables/{name}.csv")) == len(results[name]) > 0
    best = [row["tss"] for row in results["nested"] if (row["model"], row["class"]) == ("nested", "mean")]
    assert len(best) == 4 and min(best) > 0.3
    for name in ("extra_trees", "history", "flare_index", "nested"):
        gains = [row for row in results[name] if row["gain"] and row.get("class", "mean") == "mean"]
        assert gains and all(row["gain_low"] < row["gain"] < row["gain_high"] for row in gains)

    (tmp_path / "tables/mine.csv").touch()
    reproduce(tmp_path, "--data-sets", "1")
    assert {path.name for path in tmp_path.glob("*/*")} == files | {"mine.csv"}


def test_a_failed_rerun_leaves_the_earlier_run_whole(no_real_data, tmp_path, monkeypatch):
    def files():
        return {
            path: path.read_bytes()
            for path in tmp_path.rglob("*")
            if path.is_file() and path.suffix != ".jsonl"
        }

    reproduce(tmp_path)
    before = files()
    monkeypatch.setattr("flarerf.paper.run.render_report", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        reproduce(tmp_path, "--seed", "2")
    assert files() == before


@pytest.mark.parametrize("locked", [".", "figures", "checkpoints"])
def test_a_read_only_folder_is_refused_before_any_job(no_real_data, tmp_path, monkeypatch, locked):
    (tmp_path / "out" / locked).mkdir(parents=True)
    (tmp_path / "out" / locked).chmod(0o555)
    monkeypatch.setattr("flarerf.paper.run.run_job", lambda *_: pytest.fail("a job ran"))
    with pytest.raises(InputError, match="read-only"):
        reproduce(tmp_path / "out")


def test_extensions_without_regions_say_what_they_skipped(no_real_data, tmp_path):
    samples = simulated_samples()
    samples.x.assign(label=samples.y)[::6].to_csv(tmp_path / "own.csv")
    terminal, results, page = reproduce(tmp_path, "--data", str(tmp_path / "own.csv"), "--extensions")
    assert set(results["skipped"]) == {"grouped", "history", "flare_index"}
    assert {row["folds"] for row in results["nested"]} == {"random"}
    assert all("no column of regions" in text for text in (terminal, page))


def test_a_wrong_checksum_is_an_error_not_a_reason_to_simulate(no_real_data, tmp_path):
    (tmp_path / "flaringar_original_data.csv").write_text("something else")
    with pytest.raises(ChecksumError):
        reproduce(tmp_path / "out")
