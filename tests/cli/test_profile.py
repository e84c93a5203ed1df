import json

import pytest

import flarerf as fr


def test_profile_reports_every_stage_of_a_users_table(flarerf, plants):
    report = json.loads(flarerf.succeeds("profile plants.csv --target kind --ntree 20 --importance --json"))
    assert (report["rows"], report["columns"], report["vector_path"]) == (60, 3, fr.VECTOR_PATH)
    assert list(report["stages"]) == ["sort", "bag", "search", "partition", "tally", "importance", "other"]
    assert sum(stage["share"] for stage in report["stages"].values()) == pytest.approx(1)
    assert sum(band["gaps"] for band in report["by_node_size"]) == report["gaps"] > 0


def test_profile_uses_a_fold_of_the_paper_and_says_when_it_is_simulated(flarerf, monkeypatch, tmp_path):
    monkeypatch.delenv("FLARERF_DATA", raising=False)
    monkeypatch.setenv("FLARERF_CACHE", str(tmp_path))
    output = flarerf.succeeds("profile --ntree 5")
    assert "a fold of simulated data, 392 rows by 13 columns" in output
    assert "5 trees, mtry 6" in output


def test_profile_needs_a_target_for_a_table(flarerf, plants):
    assert "--target" in flarerf.refuses("profile plants.csv")
