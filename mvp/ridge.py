"""Ridge regression in its dual form, for every trait and penalty at once.

`ridge_path` never forms the people-by-people kernel, so it is quick at any size. `leave_one_out` must decompose
the kernel, and in return needs no validation people.
"""

import numpy as np
from scipy import linalg, sparse

from mvp.counts import in_blocks
from mvp.rates import Features, LazyFeatures
from mvp.tokens import users_of

BLOCK = 4000
"""People in one exact fit, whose cost is cubic. More are dealt into blocks, whose experts are averaged."""

_PENALTIES = 2.0 ** np.arange(9)
"""In units of one person's squared length."""
_COMMON_SHARE = 0.03
_LEAST_TRUST = 0.01
_MAX_STEPS = 150
_TOLERANCE = 1e-3
"""The residual, relative to the labels' length, at which the solution for the least penalty is accepted."""


def ridge_path(
    features: sparse.csr_array, labels: np.ndarray, weights: np.ndarray, penalties: np.ndarray
) -> np.ndarray:
    """Weighted ridge slopes (terms by penalties by traits), with a free intercept; NaN labels are left out.

    The dual problem is (K + penalty) a = y. Its Krylov space is the same for every penalty, so one Lanczos
    run solves them all, in time that grows with the number of stored counts and without ever forming K.
    """
    root = np.sqrt(weights * ~np.isnan(labels.T))
    unit = root / np.maximum(np.linalg.norm(root, axis=1, keepdims=True), 1e-300)

    def centred(values: np.ndarray) -> np.ndarray:
        return values - unit * np.sum(unit * values, axis=1, keepdims=True)

    def kernel(values: np.ndarray) -> np.ndarray:
        return centred(root * (features @ (features.T @ (root * values).T.astype(features.dtype))).T)

    target = centred(root * np.nan_to_num(labels.T))
    length = np.linalg.norm(target, axis=1)
    basis = np.zeros((_MAX_STEPS + 1, *target.shape))
    basis[0] = target / np.maximum(length, 1e-300)[:, None]
    reduced = np.zeros((len(target), _MAX_STEPS + 1, _MAX_STEPS + 1))
    for size in range(1, _MAX_STEPS + 1):
        following = kernel(basis[size - 1])
        for _ in range(2):  # Once is not enough to stay orthogonal in floating point.
            shares = np.einsum("ktn,tn->tk", basis[:size], following)
            following -= np.einsum("ktn,tk->tn", basis[:size], shares)
            reduced[:, :size, size - 1] += shares
        left = np.linalg.norm(following, axis=1)
        reduced[:, size, size - 1] = left
        basis[size] = centred(following) / np.where(left > 1e-6, left, np.inf)[:, None]
        if np.all(left * np.abs(_solve(reduced, size, penalties.min())[:, -1]) < _TOLERANCE):
            break

    steps = np.array([_solve(reduced, size, penalty) for penalty in penalties])
    dual = np.einsum("ktn,ptk->ptn", basis[:size], steps) * root * length[:, None]
    slopes = features.T @ dual.reshape(-1, len(labels)).T.astype(features.dtype)
    return slopes.reshape(-1, len(penalties), len(target))


def _solve(reduced: np.ndarray, size: int, penalty: float) -> np.ndarray:
    identity = np.eye(size)
    return np.linalg.solve(reduced[:, :size, :size] + penalty * identity, identity[0])


def leave_one_out(
    features: Features | LazyFeatures, rows: np.ndarray, targets: np.ndarray, judged: int | None = None
) -> tuple[np.ndarray, ...]:
    """Slopes and intercepts for the centred `targets` of these `rows`, and what each one's trusted prediction would
    lose had they been left out.

    A person's weight is the square of their trust. The penalty is the best for the first `judged` targets.
    """
    count, centre = -(-len(targets) // BLOCK), _centre(features, rows)
    slopes = np.zeros((len(centre), targets.shape[1]), np.float32)
    own_part = np.empty_like(targets)
    for first in range(count):
        block = slice(first, None, count)
        own = features[rows[block]]
        root = np.maximum(own.trust, _LEAST_TRUST)[:, None]
        kernel = _kernel(own.values, centre) * np.outer(root, root).astype(centre.dtype)
        duals, from_label = _kernel_ridge(kernel, targets[block] * root, count, judged)
        duals *= root
        slopes += (own.values.T @ duals - np.outer(centre, duals.sum(axis=0))) / count
        own_part[block] = from_label * own.trust[:, None] / root / count
    return slopes, -centre @ slopes, own_part


def _centre(features: Features | LazyFeatures, rows: np.ndarray) -> np.ndarray:
    total, weight = np.zeros(1), 0.0
    for block in map(features.__getitem__, in_blocks(rows)):
        weights = np.maximum(block.trust, _LEAST_TRUST) ** 2
        total, weight = total + weights.astype(block.values.dtype) @ block.values, weight + weights.sum()
    return (total / weight).astype(block.values.dtype)


def _kernel(features: np.ndarray | sparse.csr_array, centre: np.ndarray) -> np.ndarray:
    if isinstance(features, np.ndarray):
        products = features @ features.T
    else:  # A dense product is much faster for the terms that many people use.
        common = users_of(features) > _COMMON_SHARE * features.shape[0]
        dense, rare = features[:, common].toarray(), features[:, ~common]
        products = dense @ dense.T + (rare @ rare.T).toarray()
    along = features @ centre
    return products - along - along[:, None] + centre @ centre


def _kernel_ridge(
    kernel: np.ndarray, targets: np.ndarray, blocks: int, judged: int | None
) -> tuple[np.ndarray, np.ndarray]:
    """Dual weights at the best penalty, and how much of each fitted value is owed to the person's own label."""
    values, vectors = linalg.eigh(kernel, driver="evd")
    unit = max(float(values.mean()), 1e-6)
    rotated, squares = vectors.T @ targets, vectors**2

    def solve(penalty: float) -> tuple[np.ndarray, np.ndarray]:
        inverse = 1 / (np.maximum(values, 0) + penalty)
        duals = vectors @ (rotated * inverse[:, None])
        return duals, duals / (squares @ inverse)[:, None]

    best = min(unit * _PENALTIES, key=lambda penalty: np.sum(solve(penalty)[1][:, :judged] ** 2))
    penalty = best / blocks  # Averaging blocks removes variance but not bias, so each is shrunk less.
    duals, errors = solve(penalty)
    return duals, errors - penalty * duals
