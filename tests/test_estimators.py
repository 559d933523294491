import numpy as np
import pytest
from experiments import chapter, hide_labels, real
from scipy import sparse
from scipy.optimize import minimize
from sklearn import datasets
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from segprop import ConvergenceWarning, InputError
from segprop.estimators import EFTP, FLAP, LNP, LabelPropagation, LabelSpreading, UnreachedWarning
from segprop.propagation.methods.lnp import RIDGE, rebuilding_weights
from segprop.propagation.solver import linear

every = pytest.mark.parametrize("make", [EFTP, FLAP, LNP, LabelSpreading, LabelPropagation])
MOONS, MOON_TRUTH = datasets.make_moons(700, noise=0.08, random_state=0)
MOON_LABELS = hide_labels(MOON_TRUTH, 16, 0)


@every
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_scikit_learns_checks(make):
    assert not [each for each in check_estimator(make(), on_fail=None) if each["status"] == "failed"]


@every
def test_raw_digits_from_five_labels_a_class_at_any_scale(make):
    X, y = datasets.load_digits(return_X_y=True)
    given, rng = np.full(len(y), -1), np.random.default_rng(0)
    for digit in range(10):
        given[rng.choice(np.flatnonzero(y == digit), 5, replace=False)] = digit
    labels = make().fit(X, given).transduction_
    assert np.mean(labels == y) >= 0.85
    assert (make().fit(X / 1024, given).transduction_ == labels).all()


@every
def test_the_literal_iteration_agrees_with_multigrid(make, monkeypatch):
    monkeypatch.setattr(linear, "DIRECT_SIZE", 0)
    monkeypatch.setattr(linear, "is_thin", lambda *_: False)
    solved = make().fit(MOONS, MOON_LABELS)
    looped = make(solver="iteration", tol=1e-13).fit(MOONS, MOON_LABELS)
    assert looped.n_iter_ > 10 * solved.n_iter_
    np.testing.assert_allclose(solved.label_distributions_, looped.label_distributions_, atol=2e-3)


def test_flap_and_propagation_against_their_equations():
    X, given = MOONS[:80], hide_labels(MOON_TRUTH[:80], 6, 0)
    weights, seeds, free = rbf_kernel(X, gamma=3) - np.eye(80), 1.0 * (given[:, None] == [0, 1]), given < 0

    laplacian = np.diag(weights.sum(axis=1)) - weights
    harmonic = np.linalg.solve(laplacian[free][:, free], weights[free] @ seeds)
    np.testing.assert_allclose(
        LabelPropagation("rbf", gamma=3).fit(X, given).label_distributions_[free], harmonic
    )

    degrees = (weights**2).sum(axis=1)
    flap = np.linalg.solve(
        np.eye(80) - 0.99 * (np.eye(80) - (np.diag(degrees) - weights**2) / degrees.max()), seeds
    )
    found = FLAP("precomputed", clamp=False).fit(sparse.csr_array(weights), given).label_distributions_
    np.testing.assert_allclose(found, flap / flap.sum(axis=1, keepdims=True))


@pytest.mark.parametrize("features", [2, 20])
def test_lnp_weights_are_the_constrained_optimum(features):
    offsets = np.random.default_rng(0).normal(0.8, 1, (15, 8, features))
    found = rebuilding_weights(offsets)
    assert (found == 0).any()
    for own, weights in zip(offsets, found, strict=True):
        best = minimize(
            lambda w, own=own: np.sum((w @ own) ** 2) / np.sum(own**2) + RIDGE * w @ w,
            np.full(8, 1 / 8),
            bounds=[(0, 1)] * 8,
            constraints={"type": "eq", "fun": lambda w: w.sum() - 1},
            tol=1e-14,
        )
        np.testing.assert_allclose(weights, best.x, atol=1e-4)


@every
@pytest.mark.parametrize("size", [40, 1500])
def test_a_component_without_labels_is_reported(make, size):
    X = np.random.default_rng(0).random((3 * size, 2)) + np.repeat([0, 10, 20], size)[:, None]
    given = np.full(len(X), -1, object)
    given[[0, size]] = "cat", "dog"
    with pytest.warns(UnreachedWarning, match=f"{size} point"):
        model = make().fit(X, given)
    assert model.transduction_.tolist() == ["cat"] * size + ["dog"] * size + [-1] * size
    assert model.unreached_.sum() == size


@every
def test_representative_points_extend_to_all(make):
    X, y = datasets.make_moons(6000, noise=0.06, random_state=0)
    model = make(n_representatives=300).fit(X, hide_labels(y, 20, 0))
    assert np.mean(model.transduction_ == y) > 0.99 and model.score(MOONS, MOON_TRUTH) > 0.98


def test_cross_validation_finds_that_labels_must_flow_far():
    X, y = datasets.make_circles(600, noise=0.03, factor=0.6, random_state=0)
    weights = rbf_kernel(X, gamma=60)
    given = hide_labels(y, 10, 0)
    short = LabelSpreading("precomputed", alpha=0.01).fit(weights, given)
    tuned = LabelSpreading("precomputed", alpha=[0.01, 0.99]).fit(weights, given)
    assert tuned.method_.alpha == 0.99 and tuned.score(weights, y) > short.score(weights, y) + 0.05
    assert EFTP(mu="cv").fit(X, given).score(X, y) > 0.99


def test_a_grid_search_in_a_pipeline_scores_only_the_labelled_points():
    search = GridSearchCV(make_pipeline(StandardScaler(), EFTP()), {"eftp__n_neighbors": [8, 12]}, cv=3)
    assert search.fit(MOONS, hide_labels(MOON_TRUTH, 60, 0)).best_score_ > 0.95


def test_an_iteration_cut_short_warns():
    with pytest.warns(ConvergenceWarning), pytest.warns(UnreachedWarning):
        assert not EFTP(solver="iteration", max_iter=3).fit(MOONS, MOON_LABELS).converged_


def test_the_chapters_figures():
    model = LabelSpreading(kernel="rbf", gamma=20, alpha=0.2)
    assert chapter.scores(model, *chapter.split(datasets.load_iris)) == ("0.9714", "1.0000")
    assert float(chapter.scores(LabelSpreading(), *chapter.noisy_digits())[1]) >= 0.924


def test_reading_cnae9(tmp_path):
    path = tmp_path / "CNAE-9.data"
    path.write_bytes(b"\xef\xbb\xbf9,3,4\r\n\r\n2,0,1\r\n")
    X, y = real.read_cnae9(path)
    assert X.tolist() == [[0.6, 0.8], [0, 1]] and y.tolist() == [1, 0]
    path.write_text("9;3;4\n")
    with pytest.raises(InputError, match="commas"):
        real.read_cnae9(path)


@pytest.mark.parametrize("count", [200, 20_000])
def test_spreading_suits_its_reach_to_the_number_of_points(count):
    X, y = datasets.make_moons(count, noise=0.07, random_state=0)
    given = np.where(np.arange(count) < 20, y, -1)
    assert np.mean(LabelSpreading().fit(X, given).transduction_ == y) > 0.99


@pytest.mark.parametrize("dtype", ["string", "category", object])
def test_minus_one_as_text_is_unlabelled(dtype):
    pandas = pytest.importorskip("pandas")
    names = np.array(["cat", "dog", "-1"])
    given = pandas.Series(names[MOON_LABELS], dtype=dtype)
    model = LabelSpreading().fit(MOONS, given)
    assert model.classes_.tolist() == ["cat", "dog"]
    assert np.mean(model.transduction_ == names[MOON_TRUTH]) > 0.98 and model.score(MOONS, given) == 1


def test_a_large_constant_column_changes_nothing():
    X, y = datasets.make_blobs(400, 19, centers=3, random_state=0)
    stamped = np.c_[X, np.full(len(X), 1.7e9)]
    model = LabelSpreading().fit(stamped, hide_labels(y, 12, 0))
    assert (model.transduction_ == y).all() and (model.predict(stamped[:50]) == y[:50]).all()


@pytest.mark.parametrize("features", [2, 20])
def test_a_value_that_overflows_distances_is_refused(features):
    X = np.tile(MOONS, features // 2)
    model = EFTP().fit(X, MOON_LABELS)
    X[5, 0] = np.finfo(float).min
    for call in (model.predict, lambda X: model.fit(X, MOON_LABELS)):
        with pytest.raises(InputError, match="missing value"):
            call(X)


@every
def test_repeated_rows_give_the_result_of_single_ones(make):
    given = np.r_[MOON_LABELS, np.full(11 * len(MOONS), -1)]
    repeated = make().fit(np.tile(MOONS, (12, 1)), given).transduction_
    assert (repeated == np.tile(make().fit(MOONS, MOON_LABELS).transduction_, 12)).all()


@every
def test_copies_of_one_row_vote(make):
    labels = make().fit(np.ones((5, 2)), [0, 0, 2, -1, -1]).transduction_
    assert labels.tolist() == [0, 0, 0 if make is LabelSpreading else 2, 0, 0]


@pytest.mark.parametrize("options", [{}, {"kernel": "rbf", "gamma": np.float32(30)}])
def test_a_fitted_model_does_not_follow_the_callers_array(options):
    X = MOONS.copy()
    model = LabelSpreading(**options).fit(X, MOON_LABELS)
    X[:] = 0
    assert model.score(MOONS, MOON_TRUTH) > 0.95


@pytest.mark.parametrize("value", ["7", [7], 1j])
@pytest.mark.parametrize(
    "name", ["gamma", "n_neighbors", "max_iter", "tol", "n_representatives", "random_state", "kernel", "eta"]
)
def test_a_wrong_type_is_an_input_error_and_a_type_error(name, value):
    value = {"7"} if name in ("kernel", "eta") else value
    with pytest.raises(InputError, match=name) as refusal:
        EFTP(**{"solver": "iteration", "n_representatives": 20, name: value}).fit(MOONS, MOON_LABELS)
    assert isinstance(refusal.value, TypeError)


@pytest.mark.parametrize(
    "bad", [{"gamma": np.nan}, {"n_neighbors": 0}, {"n_representatives": 0}, {"alpha": []}]
)
def test_a_parameter_out_of_range_is_named(bad):
    with pytest.raises(InputError, match=next(iter(bad))):
        EFTP("rbf", **bad).fit(MOONS, MOON_LABELS)


def test_a_parameter_that_is_not_used_is_not_checked():
    assert EFTP(max_iter=1e5, tol=None, n_representatives=1e6).fit(MOONS, MOON_LABELS).converged_
