"""Run the named groups of benchmarks, or all of them."""

import argparse
import sys
from collections.abc import Callable, Iterator
from importlib.metadata import version
from pathlib import Path

import flarerf as fr
from benchmarks import caret, comparisons, interfaces, real_tables, report, scaling, shapes
from benchmarks.timing import Result
from flarerf._util.files import write_text
from flarerf.paper.fold import paper_fold
from validation.session import r_function

ACCURACY_SLACK = 0.03  # How far flarerf's accuracy may lie below the peers' median.
GROUPS: dict[str, Callable[[], Iterator[Result]]] = {
    "paper": lambda: comparisons.fits(shapes.PAPER),
    "real": lambda: comparisons.fits(real_tables.TUNED),
    "real-unseen": lambda: comparisons.fits(real_tables.UNSEEN),
    "classes": lambda: comparisons.fits(shapes.CLASSES),
    "numbers": lambda: comparisons.fits(shapes.NUMBERS),
    "factor-weights": comparisons.factor_weights,
    "predictions": comparisons.predictions,
    "tools": comparisons.tools,
    "extra-trees": comparisons.extra_trees,
    "caret": caret.cross_validation,
    "two-cores": scaling.two_cores,
    "million-rows": scaling.million_rows,
    "start-up": scaling.start_up,
    "interfaces": interfaces.interfaces,
}


def setting() -> str:
    in_r = r_function("""function(n = c("randomForest", "ranger"))
        c(R.version.string, paste(n, sapply(n, packageDescription, fields = "Version")))""")
    packages = ["flarerf", "scikit-learn", "scikit-learn-intelex", "ydf", "pyfru"]
    versions = ", ".join([*(f"{name} {version(name)}" for name in packages), *in_r()])
    return f"Vector path {fr.VECTOR_PATH}; paper data: {paper_fold()[0]}; {versions}. Times are in seconds.\n"


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=", ".join(GROUPS))
    parser.add_argument("--out", type=Path, default=Path("results/speed"), help="for tables.md and speed.png")
    arguments = parser.parse_args()
    if unknown := set(arguments.groups) - set(GROUPS):
        parser.error(f"there is no group {min(unknown)!r}; choose from {', '.join(GROUPS)}")

    texts, results = [setting()], []
    print(texts[0])
    for group in arguments.groups or GROUPS:
        own = list(GROUPS[group]())
        results += own
        texts.append(f"## {group}\n\n{report.markdown(own)}")
        print(texts[-1], flush=True)
        write_text(arguments.out / "tables.md", "\n".join(texts))
    report.draw_chart(results, arguments.out / "speed.png")
    if behind := [r.work for r in results if r.accuracy and report.accuracy_lead(r) < -ACCURACY_SLACK]:
        sys.exit(f"flarerf is less accurate than its peers on: {'; '.join(behind)}")


if __name__ == "__main__":
    main()
