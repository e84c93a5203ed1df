import os
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from flarerf._util.files import atomic_path, check_outputs, output_folder, write_text
from flarerf.errors import InputError


def contents(folder):
    return {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*") if path.is_file()}


def write_run(folder, text, names=("tables/a.csv", "report.html")):
    with output_folder(folder, last=["report.html"], stale=["extra.csv"]) as staging:
        for name in names:
            write_text(staging / name, text)


def test_a_link_is_written_through_and_the_mode_is_kept(tmp_path):
    real, link = tmp_path / "real.txt", tmp_path / "link.txt"
    real.write_text("old")
    real.chmod(0o600)
    link.symlink_to(real)
    write_text(link, "new")
    assert link.is_symlink()
    assert (real.read_text(), stat.S_IMODE(real.stat().st_mode)) == ("new", 0o600)


def test_a_pipe_is_written_to(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with ThreadPoolExecutor(1) as pool:
        received = pool.submit(pipe.read_text)
        write_text(pipe, "new")
    assert received.result() == "new"
    assert pipe.is_fifo()


def test_read_only_files_and_folders_are_refused(tmp_path):
    (file := tmp_path / "file").write_text("old")
    file.chmod(0o444)
    with pytest.raises(InputError, match="file is read-only"):
        write_text(file, "new")
    assert file.read_text() == "old"
    (tmp_path / "locked").mkdir(0o555)
    with pytest.raises(InputError, match="locked/new/out cannot be written, as its folder is read-only"):
        check_outputs([tmp_path / "locked/new/out"])


def test_outputs_may_not_be_inputs_or_each_other(tmp_path):
    (source := tmp_path / "in").write_text("data")
    with pytest.raises(InputError, match="is an input"):
        check_outputs([None, source], [None, source])
    with pytest.raises(InputError, match="two outputs"):
        check_outputs([tmp_path / "out", tmp_path / "out"])


def test_a_rerun_removes_stale_files_and_keeps_the_users_own(tmp_path):
    write_run(tmp_path, "old", ["tables/a.csv", "extra.csv", "report.html"])
    (tmp_path / "notes.txt").write_text("mine")
    write_run(tmp_path, "new")
    assert contents(tmp_path) == {"tables/a.csv": "new", "report.html": "new", "notes.txt": "mine"}


def test_a_rerun_that_fails_while_moving_leaves_no_report(tmp_path, monkeypatch):
    write_run(tmp_path, "old")
    replace = Path.replace

    def fail_at_the_table(source, target):
        if target == tmp_path / "tables/a.csv":
            raise OSError("full")
        replace(source, target)

    monkeypatch.setattr(Path, "replace", fail_at_the_table)
    with pytest.raises(OSError, match="full"):
        write_run(tmp_path, "new")
    assert contents(tmp_path) == {"tables/a.csv": "old"}


def test_a_killed_rerun_changes_nothing_and_its_scratch_is_cleared(tmp_path):
    write_run(tmp_path, "old")
    before = contents(tmp_path)
    script = (
        "import os, sys; from flarerf._util.files import output_folder\n"
        "with output_folder(sys.argv[1], last=['report.html']) as staging:\n"
        "    (staging / 'report.html').write_text('new'); os._exit(9)"
    )
    assert subprocess.run([sys.executable, "-c", script, tmp_path], check=False).returncode == 9
    assert contents(tmp_path) != before
    check_outputs([tmp_path / "report.html"])
    assert contents(tmp_path) == before


def test_the_scratch_of_a_running_writer_is_left_alone(tmp_path):
    with atomic_path(tmp_path / "a") as scratch:
        scratch.write_text("a")
        check_outputs([tmp_path / "b"])
    assert contents(tmp_path) == {"a": "a"}
