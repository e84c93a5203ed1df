"""The sample table of a run: the authors', a user's own, or the simulated stand-in."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from flarerf.errors import InputError
from flarerf.paper import printed
from flarerf.paper.protocol import FOLDS
from flarerf.paper.simulated import simulate_parameters
from flarerf.solar.classes import TYPED_SIZE
from flarerf.solar.columns import columns_named, counts_regions
from flarerf.solar.downloads import fetch
from flarerf.solar.parameters import LORENTZ_NAMES, NAMES, SHARP_NAMES, SIGNED_NAMES
from flarerf.tables import find_column, read_header, read_table, require_column

LETTERS = "BCMX"
CLASS_COLUMNS = ("Flare Class", "goes_class", "label", "class")  # the first also finds `flare_class`


@dataclass(frozen=True, eq=False)
class Samples:
    """Parameters and classes, one row per region and flare day."""

    source: Literal["authors", "simulated", "user"]
    name: str
    sha256: str  # of the file, or of the simulated values
    x: pd.DataFrame
    y: pd.Categorical  # the letters that occur, in rising order
    flares: pd.DataFrame  # `goes_class`, after `start` and `region` where they are known
    starred: NDArray[np.bool_] | None = None  # Table 5's stars
    path: Path | None = None  # of a user's table

    @property
    def label(self) -> str:
        """What tables and figures call results from these samples."""
        return {"authors": "This run", "simulated": "Simulated", "user": "Your table"}[self.source]

    @property
    def class_counts(self) -> dict[str, int]:
        return {letter: int((self.y == letter).sum()) for letter in self.y.categories}


def authors_samples() -> Samples:
    """The authors' 845 samples. Raises `UnavailableError` if there is no copy and no way to get one."""
    source = printed.authors_table_source()
    return read_samples(fetch(source["name"], source["url"], sha256=source["sha256"]))


def simulated_samples() -> Samples:
    """Table 5's flares with made-up parameters: always the same ones, and of no scientific use."""
    x = simulate_parameters(printed.table5()["goes_class"].str[0].to_numpy())
    sha256 = hashlib.sha256(x.to_numpy("<f8").tobytes()).hexdigest()
    return _with_table5("simulated", "simulated from the paper's Tables 1 and 2", sha256, x)


def read_samples(path: str | os.PathLike[str]) -> Samples:
    """Read a table in the authors' layout, or one from `flarerf build`."""
    header = read_header(path)
    try:
        start, goes_class = find_column(header, "start", "start_time"), require_column(header, *CLASS_COLUMNS)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    regions = columns_named(header, "region")
    dates = [start] if start else []
    # The Lorentz parameters come from a series of their own, which a table may do without.
    names = list(NAMES if find_column(header, *LORENTZ_NAMES) else SHARP_NAMES)
    table = read_table(
        path, columns=[*dates, *regions, goes_class, *names], numbers=names, dates=dates, text=[goes_class]
    )
    # The sample's own region is preferred to NOAA_ARS, a patch's list, and both to NOAA_NUM, a patch's count.
    rank = {name: (counts_regions(table[name]), name.lower().endswith("ars")) for name in regions}
    region = min(regions, key=rank.__getitem__, default=None)
    described = {"start": start, "region": region, "goes_class": goes_class}
    flares = pd.DataFrame({name: table[own] for name, own in described.items() if own})

    x = table[names].astype(float)
    _require_finite(x, path)
    x = x.assign(**{name: x[name].abs() for name in SIGNED_NAMES if name in x})
    name, sha256 = Path(path).name, hashlib.sha256(Path(path).read_bytes()).hexdigest()
    if sha256 == printed.authors_table_source()["sha256"]:
        return _with_table5("authors", name, sha256, x)
    y = _classes(flares["goes_class"], path)
    return Samples("user", name, sha256, x, y, flares, path=Path(path))


def _with_table5(source: Literal["authors", "simulated"], name: str, sha256: str, x: pd.DataFrame) -> Samples:
    flares = printed.table5()
    starred = flares.pop("starred").to_numpy()
    return Samples(source, name, sha256, x, _classes(flares["goes_class"], name), flares, starred)


def _require_finite(x: pd.DataFrame, path: str | os.PathLike[str]) -> None:
    rows, columns = np.nonzero(~np.isfinite(x.to_numpy()))
    if rows.size:
        raise InputError(
            f"{path}: {x.columns[columns[0]]} is missing or infinite in sample {rows[0] + 1}; "
            f"fill in or remove such rows ({len(set(rows))} in all)"
        )


def _classes(labels: pd.Series, path: str | os.PathLike[str]) -> pd.Categorical:
    labels = labels.astype(object).fillna("").astype(str)
    valid = labels.str.fullmatch(f"[{LETTERS}]{TYPED_SIZE}", case=False)
    if not valid.all():
        row = int(np.argmin(valid))
        raise InputError(
            f"{path}: sample {row + 1} has class {labels.iloc[row]!r}; the paper's experiments need "
            "B, C, M or X (or a magnitude such as M1.2) in every row"
        )
    letters = labels.str[0].str.upper()
    large = int(letters.isin(["M", "X"]).sum())
    if min(large, len(letters) - large) < FOLDS:
        raise InputError(
            f"{path} has {len(letters) - large} samples of class B or C and {large} of class M or X; "
            f"{FOLDS}-fold cross-validation needs at least {FOLDS} of each"
        )
    return pd.Categorical(letters.to_numpy(object))
