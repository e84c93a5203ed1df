"""Putting one case to R, and to flarerf on every vector path."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from importlib import import_module
from unittest.mock import patch

import flarerf as fr
from flarerf import _engine as engine
from validation.answers import answers_of_flarerf
from validation.case import Answers, Case
from validation.compare import first_difference
from validation.r_process import NoAnswerError, RError, answers_of_r

EQUAL, DIFFERENT, BOTH_REFUSE, UNDEFINED = "equal", "different", "both refuse", "undefined in R"


@dataclass(frozen=True)
class Verdict:
    result: str
    detail: str = ""


@contextmanager
def vector_path(path: str) -> Iterator[None]:
    """Use another build of the core for a while, so that one answer from R can serve all of them."""
    # A module that was first imported inside the block would keep the wrong core.
    for name in fr.__all__:
        getattr(fr, name)
    build = import_module("flarerf._forest" + ("" if path == "portable" else f"_{path}"))
    modules = [module for name, module in sys.modules.items() if name.startswith("flarerf.")]
    with ExitStack() as patches:
        for module in [module for module in modules if vars(module).get("core") is engine.core]:
            patches.enter_context(patch.object(module, "core", build))
        yield


def judge(case: Case) -> dict[str, Verdict]:
    """A verdict per vector path. R is always asked, and first, since some jobs read a file that it writes."""
    theirs, verdicts = _ask_r(case), {}
    for path in engine.AVAILABLE_PATHS:
        with vector_path(path):
            verdicts[path] = _verdict(_ask_flarerf(case), theirs)
    return verdicts


def _ask_r(case: Case) -> Answers | Exception:
    try:
        return answers_of_r(case)
    except (RError, NoAnswerError) as error:
        return error


def _ask_flarerf(case: Case) -> Answers | Exception:
    try:
        return answers_of_flarerf(case)
    except fr.InputError as error:
        return error


def _verdict(ours: Answers | Exception, theirs: Answers | Exception) -> Verdict:
    if isinstance(ours, Exception) and isinstance(theirs, Exception):
        result = UNDEFINED if isinstance(theirs, NoAnswerError) else BOTH_REFUSE
        return Verdict(result, f"flarerf: {ours}; R: {theirs}")
    if isinstance(ours, Exception):
        return Verdict(DIFFERENT, f"only flarerf refuses it: {ours}")
    if isinstance(theirs, Exception):
        return Verdict(DIFFERENT, f"only R gives no answer: {theirs}")
    if "empty leaf" in theirs:
        return _up_to_empty_leaf(ours, theirs)
    difference = first_difference(ours, theirs)
    return Verdict(DIFFERENT, difference) if difference else Verdict(EQUAL)


def _up_to_empty_leaf(ours: Answers, theirs: Answers) -> Verdict:
    """R has no answer for a row in a leaf without a class, so only the trees up to that one must agree."""
    nodes = theirs["trees"].copy()
    empty = (nodes[:, 6] == -1) & (nodes[:, 7] == 0)
    tree = nodes[empty.argmax(), 0]
    own = ours["trees"][ours["trees"][:, 0] <= tree].copy()
    nodes, empty = nodes[nodes[:, 0] <= tree], empty[nodes[:, 0] <= tree]
    if len(own) == len(nodes):
        own[empty, 7] = 0
    if difference := first_difference({"trees": own}, {"trees": nodes}):
        return Verdict(DIFFERENT, difference)
    return Verdict(UNDEFINED, f"tree {tree:.0f} has an empty leaf without a class; the trees agree up to it")
