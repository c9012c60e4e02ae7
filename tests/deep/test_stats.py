import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.covariance import ShrunkCovariance
from sklearn.linear_model import Ridge as Reference
from sklearn.metrics import roc_auc_score

from datalint.features.embeddings import unit
from datalint.models.neighbours import nearest
from datalint.stats.held_out import Bayes, Ridge
from datalint.stats.mahalanobis import Dan, Gaussians, robust_scores
from datalint.stats.routes import Routes


def classes(rng, rows, layers=3, width=12):
    labels = rng.integers(3, size=rows)
    return rng.normal(size=(rows, layers, width)) * np.linspace(0.5, 2, width) + 5 * labels[:, None, None], labels


@pytest.mark.parametrize("rows", [8, 300])
def test_distances_agree_with_scikit_learn(rows):
    states, labels = classes(np.random.default_rng(rows), rows)
    fitted, probes = states[:, 0], states[:, 1]
    means = {label: fitted[labels == label].mean(axis=0) for label in set(labels)}
    covariance = ShrunkCovariance(shrinkage=0.1).fit(fitted - np.stack([means[label] for label in labels]))
    expected = np.min([covariance.mahalanobis(probes - mean) for mean in means.values()], axis=0)
    np.testing.assert_allclose(Gaussians.fit(fitted, labels).distances(probes), expected, rtol=1e-8)


@pytest.mark.parametrize("aggregate", ["mean", "max"])
def test_dan_rejects_the_stated_share_and_sees_one_odd_layer(aggregate):
    rng = np.random.default_rng(0)
    dan, (fresh, _) = Dan.fit(*classes(rng, 5000), aggregate=aggregate), classes(rng, 5000)
    assert (dan.scores(fresh) > dan.threshold(0.03)).mean() == pytest.approx(0.03, abs=0.015)
    fresh[:, 1, 0] += 6
    assert (dan.scores(fresh) > dan.threshold(0.03)).mean() > 0.95


def test_the_robust_fit_is_not_masked_by_the_poison():
    states, labels = classes(np.random.default_rng(0), 2000)
    poisoned = np.arange(2000) < 300
    states[poisoned, :, 0] += 6
    assert roc_auc_score(poisoned, robust_scores(states, labels)) > 0.99


def test_ridge_predicts_as_if_each_row_were_left_out():
    rng = np.random.default_rng(0)
    dense, held, target = rng.normal(3, 2, (40, 5)), rng.random((40, 7)) < 0.3, rng.random(40)
    blocks = [(block - block.mean(axis=0)) / np.sqrt(block.var(axis=0).sum()) for block in (dense, held)]
    features, centred = np.hstack(blocks), target - target.mean()
    expected = [
        Reference(2, fit_intercept=False).fit(np.delete(features, at, 0), np.delete(centred, at)).predict(features)[at]
        for at in range(40)
    ]
    np.testing.assert_allclose(
        Ridge([dense], csr_array(held, dtype=np.float32), 2).held_out(target), expected, atol=1e-5
    )


def test_a_word_cannot_vouch_for_the_only_row_that_holds_it():
    held = csr_array(np.array([[1, 0, 0], [1, 0, 0], [0, 1, 0], [0, 1, 0], [0, 0, 1]], np.float32))
    inside = np.array([True, True, False, False, True])
    assert np.sign(Bayes(held).held_out(inside, ~inside)).tolist() == [1, 1, -1, -1, 0]


def test_suspects_stop_where_the_doubt_runs_out():
    routes = Routes(np.array([True, True, True, False]), np.array([0.6, 0.99, 0.1, 0.99]), np.full(4, 0.5))
    assert routes.suspects(1).tolist() == [True, True, False, False]
    assert routes.suspects(0.01).tolist() == [False, True, False, False]


def test_approximate_neighbours_are_nearly_the_exact_ones():
    rng = np.random.default_rng(0)
    vectors = unit((rng.normal(size=(60, 16)).repeat(50, axis=0) + rng.normal(size=(3000, 16)) / 2).astype(np.float32))
    cosines = vectors @ vectors.T - 2 * np.eye(3000)
    np.testing.assert_allclose(nearest(vectors, 5)[0], -np.sort(-cosines, axis=1)[:, :5], atol=1e-5)
    assert (nearest(vectors, 5, exact=False)[1] == nearest(vectors, 5)[1]).mean() > 0.95


def test_a_row_among_copies_is_not_its_own_neighbour():
    _, neighbours = nearest(np.tile(np.float32([1, 0]), (10, 1)), 3)
    assert (neighbours != np.arange(10)[:, None]).all()
