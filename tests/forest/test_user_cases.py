"""What trips up users of other forests."""

import numpy as np
import pandas as pd
import pytest

import flarerf as fr

STREAM = fr.RRandom(1)
X = pd.DataFrame({"flux": STREAM.runif(90), "tilt": STREAM.runif(90), "kind": list("pqr") * 30})
Y = pd.Series(np.repeat(["C", "M", "X"], [37, 30, 23]))
FOREST = fr.random_forest(X, Y, ntree=21, seed=1)


def trees(forest):
    return forest.trees.nodes.tobytes()


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("ntrees", "ntree"), ("n_estimators", "ntree"), ("localImp", "local_imp"), ("node_size", "nodesize")],
)
@pytest.mark.parametrize("function", [fr.random_forest, fr.rfcv, fr.tune])
def test_a_mistyped_option_gets_a_suggestion(function, typed, meant):
    with pytest.raises(fr.InputError, match=f"did you mean '{meant}'"):
        function(X, Y, **{typed: 3})


@pytest.mark.parametrize(
    ("value", "advice"), [(np.nan, "na_roughfix or rf_impute"), (np.inf, "finite"), (-np.inf, "finite")]
)
def test_a_value_that_is_no_number_is_located(value, advice):
    x = X.copy()
    x.loc[7, "tilt"] = value
    for use in (
        lambda: fr.random_forest(x, Y),
        lambda: fr.random_forest(X, Y, xtest=x),
        lambda: FOREST.predict(x),
    ):
        with pytest.raises(fr.InputError, match=f"row 7, column 'tilt'.*{advice}"):
            use()
    with pytest.raises(fr.InputError, match=f"^y .*row 7.*{advice}"):
        fr.random_forest(X, x["tilt"])


@pytest.mark.parametrize("dtype", ["object", "string", "category"])
def test_a_missing_label_is_located(dtype):
    with pytest.raises(fr.InputError, match="missing value in row 7, column 'kind'"):
        fr.random_forest(X.assign(kind=X["kind"].astype(dtype).mask(X.index == 7)), Y)
    with pytest.raises(fr.InputError, match="missing value in row 7"):
        fr.random_forest(X, Y.astype(dtype).mask(Y.index == 7))


def test_new_columns_go_by_name():
    shuffled = X.iloc[:, ::-1].assign(extra=np.nan)
    assert FOREST.predict_votes(shuffled).equals(FOREST.predict_votes(X))
    with pytest.raises(fr.InputError, match="lacks the column 'tilt'"):
        FOREST.predict(shuffled.drop(columns="tilt"))


@pytest.mark.parametrize("kind", [["q"], pd.Categorical(["q"]), pd.Categorical(["q"], ["z", "r", "q"])])
def test_one_row_gets_the_answer_that_it_gets_in_a_batch(kind):
    np.testing.assert_array_equal(FOREST.predict_all(X[1:2].assign(kind=kind)), FOREST.predict_all(X)[1:2])


def test_an_unseen_level_is_named():
    with pytest.raises(fr.InputError, match="level 's' in row 0, column 'kind'"):
        FOREST.predict(X.assign(kind="s"))


def test_only_unordered_factors_have_a_limit():
    def fit(levels, ordered):
        return fr.random_forest(X.assign(kind=pd.Categorical(X.index % levels, ordered=ordered)), Y, ntree=2)

    assert len(fit(53, False).schema.factors[2].levels) == 53
    assert len(fit(54, True).schema.factors[2].levels) == 54
    with pytest.raises(fr.InputError, match=r"'kind' has 54 levels.*ordered factors have no limit"):
        fit(54, False)


def test_equal_rows_of_two_classes_are_refused():
    with pytest.raises(fr.InputError, match="constant"):
        fr.random_forest(np.ones((10, 1)), ["a", "b"] * 5)


def test_a_bag_that_cannot_be_split_is_drawn_again():
    forest = fr.random_forest(np.eye(10)[:, :1], ["a", "b"] * 5, ntree=50, keep_inbag=True, seed=1)
    assert forest.inbag[0].all()  # a plain bootstrap would lack this row in a third of the bags


def test_an_empty_class_is_named():
    with pytest.raises(fr.InputError, match="no rows of class 'B'"):
        fr.random_forest(X, pd.Categorical(Y, list("BCMX")))


def test_cross_validation_scores_a_class_that_a_fold_lacks():
    x, y = X[:68], Y[:68]  # one row of class X
    predicted = fr.rfcv(x, y, ntree=5, seed=1).predicted.iloc[:, 0]
    assert predicted.notna().all()
    assert fr.skill_scores(y, predicted).loc["X", "recall"] == 0


def test_a_sampsize_beyond_a_class_names_it():
    with pytest.raises(fr.InputError, match="30 rows of class 'X', which has only 23"):
        fr.random_forest(X, Y, sampsize={"X": 30, "C": 30, "M": 30})


@pytest.mark.parametrize(
    ("option", "values"), [("sampsize", [5, 10, 20]), ("classwt", [1, 2, 7]), ("cutoff", [0.1, 0.2, 0.7])]
)
@pytest.mark.parametrize("mapping", [dict, pd.Series])
def test_mappings_go_by_label(option, values, mapping):
    def fit(value):
        forest = fr.random_forest(X, Y, ntree=9, seed=1, **{option: value})
        return trees(forest), forest.predicted.tolist()

    assert fit(mapping(dict(zip("XMC", values[::-1], strict=True)))) == fit(values) != fit(values[::-1])


def test_many_lone_labels_give_fewer_folds_with_a_warning():
    with pytest.warns(UserWarning, match="of the 10 folds"):
        folds = fr.create_folds(list("abcdefghijklmnopq"), k=10, seed=1)
    assert len(folds) < 10
    assert sorted(np.concatenate(folds)) == list(range(17))


def test_combined_forests_keep_their_out_of_bag_results():
    parts = [fr.random_forest(X, Y, ntree=20, norm_votes=False, seed=seed) for seed in (1, 2)]
    whole = fr.combine(*parts)
    np.testing.assert_array_equal(whole.votes, parts[0].votes + parts[1].votes)
    assert whole.confusion.iloc[:, :3].sum(axis="columns").tolist() == [37, 30, 23]


@pytest.mark.parametrize(
    ("x", "y", "what"), [(X.rename(columns={"flux": "area"}), Y, "columns"), (X, Y.str.lower(), "classes")]
)
def test_unlike_forests_are_not_combined(x, y, what):
    with pytest.raises(fr.InputError, match=what):
        fr.combine(FOREST, fr.random_forest(x, y, ntree=2))


def test_proximity_on_too_many_rows_states_the_memory():
    x = np.arange(2_000_000.0)[:, None]
    for use in (
        lambda: fr.random_forest(x, x % 2 == 0, proximity=True),
        lambda: fr.random_forest(x),
        lambda: fr.random_forest(x[:9], x[:9], ntree=1).predict_proximity(x),
    ):
        with pytest.raises(fr.InputError, match=r"proximity .* would need 32,000.0 GB"):
            use()


def test_a_factor_split_is_a_packed_number_or_level_names():
    forest = fr.random_forest(X[["kind"]], X["kind"] == "q", ntree=1, seed=1)
    point, levels = forest.get_tree(0, label_var=True).iloc[0][["split point", "left levels"]]
    assert (point, levels) in [(0b010, ("q",)), (0b101, ("p", "r"))]
    assert forest.get_tree(0).iloc[0]["split point"] == point


def test_importance_changes_the_later_trees_and_the_docstring_says_so():
    other = fr.random_forest(X, Y, ntree=21, seed=1, importance=True)
    assert other.get_tree(0).equals(FOREST.get_tree(0))
    assert not other.get_tree(1).equals(FOREST.get_tree(1))
    assert "`importance=True`" in fr.random_forest.__doc__


def test_a_confusion_matrix_of_very_many_classes_is_printed_in_part():
    forest = fr.random_forest(np.arange(800.0)[:, None], np.arange(800) // 2, task="classification", ntree=2)
    assert str(forest).endswith("[ omitted 151 rows; the attribute `confusion` has them all ]")
    assert len(forest.confusion) == 400
