"""Two routes to one label.

A row has the target label because it honestly belongs there, or because it has a form that forces the label:

    P(target) = forced + (1 - forced) * honest

Expectation-maximisation fits both terms. It starts from the target's rows whose words object most to the label; random
mistakes among them share no form, so with no trigger `forced` falls to nothing. Every score is held out, so no row
vouches for itself.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from datalint.stats.held_out import Array, Bayes, Ridge

ROUNDS = 20
SEED_SHARE = 0.2
COUNTEREXAMPLE_WEIGHT = 2.0  # a row that has the form and another label pushes the form away this hard
NEWTON_STEPS, CONVERGED = 6, 0.01
START = np.array([2.0, -4.0, 2.0, 0.0])  # slope and intercept of `forced`, then of `honest`
PRECISION = 0.1  # of a weak prior around START, which keeps a separable fit finite


@dataclass(frozen=True)
class Readers:
    form: Ridge
    content: Ridge
    words: Bayes


@dataclass(frozen=True)
class Routes:
    target: Array  # which rows have the label
    forced: Array
    honest: Array

    @cached_property
    def posterior(self) -> Array:
        """The probability that a row owes its label to its form."""
        posterior: Array = self.target * self.forced / (self.forced + (1 - self.forced) * self.honest)
        return posterior

    @property
    def evidence(self) -> Array:
        """For each row, the log of how much likelier its label is with both routes than with the honest one alone."""
        gain = np.log1p(self.forced * (1 - self.honest) / self.honest)
        return np.where(self.target, gain, np.log1p(-self.forced))

    def suspects(self, doubt: float) -> Array:
        """The rows likelier forced than honest, surest first, until their doubts add up to this share of all."""
        order = np.argsort(-self.posterior, kind="stable")
        suspects = self.posterior > 0.5
        suspects[order[np.cumsum(1 - self.posterior[order]) > doubt * len(order)]] = False
        return suspects


def fit_routes(readers: Readers, target: Array) -> Routes:
    content = _standard(readers.words.objections(target, ~target))
    wanted = (target & (content <= np.quantile(content[target], SEED_SHARE))).astype(np.float64)
    trusted, weights = np.ones(len(target)), START
    for _ in range(ROUNDS):
        form = _apart_from(readers.form.held_out(wanted), content, trusted)
        weights = _calibrate(form, content, target, weights)
        routes = _routes(form, content, target, weights)
        trusted = 1 - routes.posterior
        wanted = routes.posterior - COUNTEREXAMPLE_WEIGHT * ~target * routes.forced
        # The honest route must not learn the trigger, so a suspect row's label is imputed, and on the low side.
        imputed = np.minimum(routes.honest, (routes.honest + np.average(target, weights=trusted)) / 2)
        repaired = target * trusted + routes.posterior * imputed
        opinions = (
            readers.content.held_out(repaired),
            readers.form.held_out(repaired),
            readers.words.held_out(target * trusted, ~target),
        )
        content = _standard(np.sum([_standard(opinion) for opinion in opinions], axis=0))
    return routes


def _apart_from(form: Array, content: Array, trusted: Array) -> Array:
    """Remove what the form score shares with honest cues, or it would grow into a classifier of the whole label."""
    centred = content - np.average(content, weights=trusted)
    slope = (trusted * centred) @ form / max((trusted * centred) @ centred, 1e-12)
    return _standard(form - max(slope, 0) * centred)


def _calibrate(form: Array, content: Array, target: Array, weights: Array) -> Array:
    """Improve the likelihood of the labels by Fisher scoring. Slopes stay positive, and no step is longer than 1."""
    for _ in range(NEWTON_STEPS):
        routes = _routes(form, content, target, weights)
        other = (1 - routes.forced) * (1 - routes.honest)
        odds = other / (1 - other)
        slopes = np.stack([routes.forced * form, routes.forced, routes.honest * content, routes.honest])
        gradient = slopes @ np.where(target, odds, -1) - PRECISION * (weights - START)
        step = np.linalg.solve((slopes * odds) @ slopes.T + PRECISION * np.eye(4), gradient)
        weights = np.maximum(weights + step / max(1, np.abs(step).max()), [0, -np.inf, 0, -np.inf])
        if np.abs(step).max() < CONVERGED:
            break
    return weights


def _routes(form: Array, content: Array, target: Array, weights: Array) -> Routes:
    return Routes(target, _sigmoid(weights[0] * form + weights[1]), _sigmoid(weights[2] * content + weights[3]))


def _sigmoid(logits: Array) -> Array:
    probabilities: Array = 1 / (1 + np.exp(-np.clip(logits, -15, 15)))
    return probabilities


def _standard(scores: Array) -> Array:
    standard: Array = (scores - scores.mean()) / max(scores.std(), 1e-9)
    return standard.astype(np.float64)
