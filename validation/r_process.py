"""R in a process of its own, so that a case on which R hangs or crashes ends only that process."""

import multiprocessing
import os
import signal
import subprocess
import tempfile
from functools import cache
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from flarerf.errors import FlarerfError
from validation.case import OLD_VERSION, Answers, Case
from validation.session import call, from_r, r_function, to_r

_R_NAMES = {"local_imp": "localImp", "n_perm": "nPerm"}


class RError(Exception):
    """R stopped with this message."""


class NoAnswerError(Exception):
    """R ran out of time, or crashed."""


def answers_of_r(case: Case) -> Answers:
    options = {_R_NAMES.get(name, name.replace("_", ".")): value for name, value in case.options.items()}
    old = options.pop("version", None) == OLD_VERSION
    collation = None if case.own_locale else case.collation
    arguments = (case.job, case.x, case.y, options, case.extras, case.seed, case.sample_kind, collation)
    answers = ask("answer", *arguments, seconds=case.seconds, rscript=old_rscript() if old else None)
    if "error" in answers:
        raise RError(answers["error"][0])
    return answers


def ask(function: str, *arguments: Any, seconds: float = 60, rscript: Path | None = None) -> Any:
    """Call a function of answers.R, in the R of `rscript` if given, within this much processor time."""
    process, connection = _server()
    connection.send((function, arguments, seconds, rscript))
    try:
        answer = connection.recv()
    except EOFError:
        _server.cache_clear()
        process.join()
        raise _no_answer(process.exitcode, seconds) from None
    if isinstance(answer, Exception):
        raise answer
    return answer


def old_rscript() -> Path:
    """The Rscript of R 3.3.2, for which there is no rpy2."""
    path = Path(os.environ.get("OLD_R_ENV", ".r-env-old"), "bin", "Rscript").absolute()
    if not path.exists():
        raise FlarerfError(f"there is no {path}: set OLD_R_ENV to an R with randomForest {OLD_VERSION}")
    return path


def own_environment() -> dict[str, str]:
    """For a separate Rscript, which the variables that rpy2's R has set would lead to the wrong libraries."""
    return {name: os.environ[name] for name in ("PATH", "HOME") if name in os.environ}


@cache
def _server() -> tuple[Any, Connection]:
    context = multiprocessing.get_context("spawn")  # R cannot be forked safely.
    ours, theirs = context.Pipe()
    process = context.Process(target=_serve, args=(theirs,), daemon=True)
    process.start()
    theirs.close()
    return process, ours


def _serve(connection: Connection) -> None:
    call("load_packages")  # This takes seconds, which should not count against a case.
    while True:
        function, arguments, seconds, rscript = connection.recv()
        _limit_time(seconds)
        try:
            answer = (
                _call_in(rscript, function, arguments, seconds) if rscript else call(function, *arguments)
            )
        except Exception as error:
            answer = error
        _limit_time(0)
        connection.send(answer)


def _limit_time(seconds: float) -> None:
    """The timer's signal ends the process even inside R's C code. A busy machine does not bring it sooner."""
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)


def _call_in(rscript: Path, function: str, arguments: tuple[Any, ...], seconds: float) -> Any:
    """The arguments and the answer cross in R's own binary files."""
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder, "values.rds"))
        r_function("function(path, ...) saveRDS(list(...), path, version = 2)")(path, *map(to_r, arguments))
        code = f"p <- commandArgs(TRUE); source(p[1], chdir = TRUE); a <- do.call({function}, readRDS(p[2]))"
        code += "; saveRDS(a, p[2])"
        run = subprocess.run(
            [rscript, "--vanilla", "-e", code, Path(__file__).with_name("answers.R"), path],
            env=own_environment(),
            preexec_fn=lambda: _limit_time(seconds),
            check=False,
        )
        if run.returncode:
            raise _no_answer(run.returncode, seconds)
        return from_r(r_function("readRDS")(path))


def _no_answer(status: int, seconds: float) -> Exception:
    if status == -signal.SIGVTALRM:
        return NoAnswerError(f"R did not finish in {seconds:g} s")
    if status < 0:
        return NoAnswerError(f"R crashed with {signal.Signals(-status).name}")
    return FlarerfError(f"R could not be run: it ended with the status {status}")
