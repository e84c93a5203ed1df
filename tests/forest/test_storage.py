"""Model files, pickles, and forests shared between threads."""

import copy
import dataclasses
import datetime
import decimal
import gzip
import io
import json
import pickle
import struct
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import flarerf as fr
from flarerf.forest.model import FOREST_FILE
from flarerf.forest.records import container
from flarerf.forest.records.fields import to_parts

STREAM = fr.RRandom(1)
X = pd.DataFrame(
    {
        "size": STREAM.runif(40),
        "kind": np.array(list("pqrs"))[STREAM.sample(4, 40, True)],
        "grade": pd.Categorical.from_codes(STREAM.sample(3, 40, True), ["low", "mid", "high"], ordered=True),
    }
)
LABELS = pd.Categorical.from_codes(STREAM.sample(3, 40, True), ["X", "B", "M"])
NUMBERS = STREAM.runif(40)
EVERYTHING = {"ntree": 4, "local_imp": True, "proximity": True, "keep_inbag": True, "xtest": X[:7], "seed": 5}
FORESTS = {
    "classification": fr.random_forest(
        X, LABELS, ytest=LABELS[:7], classwt=[1, 2, 3], sampsize=[5, 6, 7], maxnodes=9, **EVERYTHING
    ),
    "regression": fr.random_forest(X, NUMBERS, ytest=NUMBERS[:7], n_perm=2, **EVERYTHING),
    "corrected": fr.random_forest(X, NUMBERS, ntree=30, corr_bias=True, seed=1),
    "combined": fr.combine(*(fr.random_forest(X, LABELS, ntree=3, importance=True, seed=n) for n in (1, 2))),
    "random cuts": fr.random_forest(X, LABELS, ntree=3, splits="random", seed=1),
    "unsupervised": fr.random_forest(X, ntree=3, seed=fr.RRandom(2, sample_kind="rounding")),
    "array": fr.random_forest(X[["size"]].to_numpy(), NUMBERS > 0.5, ntree=3, streams="per-tree"),
    "formula": fr.random_forest(
        "y ~ . + log(size)",
        data=X.assign(y=LABELS),
        subset=range(5, 40),
        na_action="roughfix",
        ntree=3,
        seed=1,
    ),
    "no trees": fr.random_forest(X, NUMBERS, ntree=3, keep_forest=False, xtest=X[:0], seed=1),
}


def assert_same(ours, theirs, name="forest"):
    """Follows the dataclasses, so a new field is compared too."""
    if isinstance(ours, pd.Index):
        assert [(label, type(label)) for label in ours] == [(label, type(label)) for label in theirs], name
        assert ours.names == theirs.names, name
        return
    assert type(ours) is type(theirs) or (isinstance(ours, float) and isinstance(theirs, float)), name
    if dataclasses.is_dataclass(ours):
        for field in dataclasses.fields(ours):
            assert_same(getattr(ours, field.name), getattr(theirs, field.name), f"{name}.{field.name}")
    elif isinstance(ours, dict):
        assert ours.keys() == theirs.keys(), name
        for key in ours:
            assert_same(ours[key], theirs[key], f"{name}[{key}]")
    elif isinstance(ours, fr.RRandom):
        assert_same(ours.state, theirs.state, name)
    elif isinstance(ours, np.ndarray):
        assert (ours.dtype, ours.shape, ours.tobytes()) == (theirs.dtype, theirs.shape, theirs.tobytes()), (
            name
        )
    else:
        np.testing.assert_equal(ours, theirs, name)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("models") / "model.frf"


def reloaded(forest, path):
    forest.save(path)
    return fr.load(path)


@pytest.mark.parametrize("name", FORESTS)
def test_every_field_survives_a_file_a_pickle_and_a_copy(name, path):
    forest = FORESTS[name]
    loaded = reloaded(forest, path)
    for twin in (
        loaded,
        pickle.loads(pickle.dumps(forest)),
        pickle.loads(pickle.dumps(loaded)),
        copy.deepcopy(forest),
    ):
        assert_same(twin, forest)
        if forest.trees:
            new = X if forest.schema.named else X[["size"]].to_numpy()
            assert list(twin.predict(new)) == list(forest.predict(new))


@pytest.mark.parametrize(
    ("name", "version"),
    [
        ("classification", 1),
        ("regression", 1),
        ("corrected", 1),
        ("unsupervised", 1),
        ("regression", 2),
        ("formula", 2),
    ],
)
def test_files_of_every_format_open_whole(name, version):
    """Never write these files again. If a new field fails this test, give the field a default."""
    stored, fresh = fr.load(Path(__file__).parent / "stored" / f"{name}_v{version}.frf"), FORESTS[name]
    parts = ("task", "schema", "classes", "options", "trees", "importances", "inbag", "seed", "stream")
    for field in (*parts, "coefs", "formula", "row_labels"):
        assert_same(getattr(stored, field), getattr(fresh, field), field)
    for part in ("out_of_bag", "test") if fresh.test else ("out_of_bag",):
        for result in ("predicted", "votes", "err_rate", "confusion", "mse", "rsq", "proximity"):
            ours, theirs = (pd.DataFrame(getattr(getattr(one, part), result)) for one in (stored, fresh))
            assert ours.equals(theirs), result
    assert list(stored.predict(X)) == list(fresh.predict(X))


def test_a_stored_model_matrix_still_expands_new_data():
    recorded = Path(__file__).parents[1] / "recorded" / "r_models"
    stored = fr.load(Path(__file__).parent / "stored" / "caret_scaled_v2.frf")
    expected = pd.read_csv(recorded / "predictions.csv")["caret_scaled"]
    assert list(stored.predict(pd.read_csv(recorded / "rows.csv"))) == expected.tolist()


DAYS = pd.date_range("2011-02-15", periods=2)


@pytest.mark.parametrize(
    "labels",
    [
        ["1", "NA"],
        ["Größe ☀", "\0\ud800"],
        [2, 2**70],
        [False, True],
        [0.1, np.inf],
        np.array([0.1, 0.2], np.float32),
        [1, "one"],
        [("a", 1), ("a", 2)],
        pd.interval_range(0.0, 1.0, 2),
        DAYS,
        DAYS.tz_localize("Asia/Tokyo"),
        DAYS.to_period("D"),
        DAYS - DAYS[0],
        [datetime.date(2011, 2, 15), datetime.date(2011, 2, 16)],
        [decimal.Decimal("0.1"), decimal.Decimal("0.2")],
    ],
    ids=ascii,
)
def test_names_levels_and_classes_keep_their_type(labels, path):
    labels = pd.Index(labels, dtype=object if isinstance(labels, list) else None, tupleize_cols=False)
    values = pd.Categorical.from_codes([0, 1] * 5, labels)
    x = pd.DataFrame({0: values, 1: np.zeros(10)}).set_axis(labels, axis="columns")
    forest = fr.random_forest(x, values, ntree=9, mtry=2, seed=1)
    loaded = reloaded(forest, path)
    assert_same(loaded, forest)
    assert list(loaded.predict(x)) == list(values)


def test_columns_with_two_rows_of_names_survive(path):
    x = X.set_axis(pd.MultiIndex.from_product([["a"], [1, 2, 3]], names=["p", "q"]), axis="columns")
    forest = fr.random_forest(x, NUMBERS, ntree=2, seed=1)
    assert_same(reloaded(forest, path), forest)


def test_a_failed_save_leaves_the_old_file(tmp_path):
    path = tmp_path / "model.frf"
    FORESTS["regression"].save(path)
    before = path.read_bytes()
    odd = fr.random_forest(X.set_axis([frozenset(), "b", "c"], axis="columns"), NUMBERS, ntree=1)
    with pytest.raises(fr.InputError, match="cannot hold the label frozenset"):
        odd.save(path)
    assert path.read_bytes() == before
    assert list(tmp_path.iterdir()) == [path]


def test_a_large_forest_takes_under_half_of_its_memory(path):
    x = STREAM.runif(6000).reshape(-1, 3)
    forest = fr.random_forest(x, STREAM.runif(2000) > 0.5, ntree=400, seed=1)
    assert forest.trees.nodes.nbytes > container._FRAME_BYTES
    assert_same(reloaded(forest, path), forest)
    assert path.stat().st_size < forest.trees.nodes.nbytes / 2


def test_a_forest_that_packs_very_well_still_loads(path):
    forest = fr.random_forest(np.zeros((1500, 1)), np.zeros(1500), ntree=1, proximity=True, oob_prox=False)
    assert_same(reloaded(forest, path), forest)


def test_threads_can_share_a_forest():
    forest = fr.random_forest(X, LABELS, ntree=2, seed=1)  # two trees tie often
    new = pd.concat([X] * 100)

    def answers(_):
        return forest.predict(new).tolist(), forest.predict_nodes(new).tolist(), forest.get_tree(1).to_dict()

    with ThreadPoolExecutor(8) as pool:
        shared = list(pool.map(answers, range(32)))
    assert shared == [answers(None)] * 32


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not a flarerf model file"),
        (b"size,kind\n1,p\n", "not a flarerf model file"),
        (gzip.compress(b"X\n"), "read_rds"),
        (pickle.dumps([]), "pickle"),
        (FOREST_FILE.magic + struct.pack("<II", 3, 0), "format 3.*upgrade"),
    ],
    ids=["empty", "table", "rds", "pickle", "newer"],
)
def test_another_kind_of_file_is_named(content, message, path):
    path.write_bytes(content)
    with pytest.raises(fr.InputError, match=f"model.frf.*{message}"):
        fr.load(path)


def packed(parts):
    file = io.BytesIO()
    container.write_parts(file, [memoryview(part) for part in parts], FOREST_FILE)
    return file.getvalue()


def with_right_checksum(content):
    return content[:12] + struct.pack("<I", zlib.crc32(content[16:])) + content[16:]


CONTENT = packed(to_parts(FORESTS["classification"]))


def test_any_cut_or_changed_byte_is_refused(path):
    for at in [*range(64), *range(64, len(CONTENT), 37)]:
        for content in (CONTENT[:at], CONTENT[:at] + bytes([CONTENT[at] ^ 1]) + CONTENT[at + 1 :]):
            path.write_bytes(content)
            with pytest.raises(fr.InputError):
                fr.load(path)


@pytest.mark.parametrize("at", [16, 32], ids=["count of parts", "size of a part"])
def test_a_huge_claim_is_refused_before_memory_is_taken(at, path):
    path.write_bytes(with_right_checksum(CONTENT[:at] + struct.pack("<Q", 2**30) + CONTENT[at + 8 :]))
    with pytest.raises(fr.InputError, match="claims"):
        fr.load(path)


def test_a_field_from_a_newer_release_is_not_ignored(path):
    description, *arrays = to_parts(FORESTS["regression"])
    path.write_bytes(packed([json.dumps(json.loads(bytes(description)) | {"glow": 1}).encode(), *arrays]))
    with pytest.raises(fr.InputError, match=r"'glow'.*newer"):
        fr.load(path)


def refused_or_usable(content, path):
    """These files have right checksums, so only the checks of their contents stand before the core."""
    path.write_bytes(content)
    try:
        forest = fr.load(path)
        with np.errstate(all="ignore"):
            for tally in filter(None, [forest.out_of_bag, forest.test]):
                for name in ("predicted", "votes", "err_rate", "confusion", "mse", "rsq"):
                    getattr(tally, name)
            repr(
                (
                    forest,
                    forest.importance().shape,
                    forest.importance_sd is None,
                    forest.local_importance is None,
                )
            )
            forest.get_tree(forest.ntree - 1, label_var=True)
            assert (
                len(forest.predict(X)) == len(forest.predict_all(X)) == len(forest.predict_proximity(X)) == 40
            )
    except fr.InputError:
        pass


def places(value):
    """Every container and key in a JSON value."""
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else []:
        yield value, key
        yield from places(value[key])


FUZZED = st.sampled_from(["classification", "regression", "formula"])
NONSENSE = [
    None,
    True,
    -1,
    0,
    1,
    2,
    54,
    2**31,
    10**400,
    0.5,
    np.nan,
    "",
    "int32",
    [],
    [-1],
    [[0]],
    [1, 1],
    {},
]


@settings(max_examples=400)
@given(FUZZED, st.randoms(use_true_random=True))
def test_an_altered_description_never_crashes(path, name, random):
    text, *arrays = to_parts(FORESTS[name])
    description = json.loads(bytes(text))
    spots = list(places(description))
    (holder, key), (donor, donor_key) = random.sample(spots, 2)
    match random.randrange(5):
        case 0:
            del holder[key]
        case 1:
            holder[key], donor[donor_key] = copy.deepcopy((donor[donor_key], holder[key]))
        case _:
            holder[key] = random.choice(NONSENSE)
    refused_or_usable(packed([json.dumps(description).encode(), *arrays]), path)


@settings(max_examples=200)
@given(FUZZED, st.randoms(use_true_random=True))
def test_altered_arrays_never_crash(path, name, random):
    parts = [bytearray(part) for part in to_parts(FORESTS[name])]
    part = parts[random.choice([1, 1, 1, 2, random.randrange(len(parts))])]
    at = 4 * random.randrange(len(part) // 4)
    part[at : at + 4] = struct.pack("<i", random.choice([-1, 0, 1, 2, 3, 54, 2**30, 2**31 - 1, -(2**31)]))
    refused_or_usable(packed(parts), path)


@settings(max_examples=100)
@given(st.integers(16, 200) | st.integers(16, len(CONTENT)), st.binary(max_size=8), st.integers(0, 8))
def test_altered_packing_never_crashes(path, at, insert, cut):
    refused_or_usable(with_right_checksum(CONTENT[:at] + insert + CONTENT[at + cut :]), path)
