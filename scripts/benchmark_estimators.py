"""LabelSpreading on 100,000 points, beside scikit-learn's.

Both get a 10-neighbour graph, ten labels a class and all cores.
Converged: both have our default α, and run until their own stopping rule ends them.
Best: both have their best α from one list. scikit-learn is also told, from the truth, the fewest iterations
that bring it within 0.002 of our accuracy (or of its own best, if that is lower).
"""

import warnings

import numpy as np
from common import markdown, timed
from sklearn import datasets, semi_supervised

from segprop.estimators import LabelSpreading

POINTS = 100_000
ALPHAS = (0.99, 0.999, 0.9999)
STEPS, MOST_STEPS = 25, 3000
SETS = {
    "Moons": lambda: datasets.make_moons(POINTS, noise=0.1, random_state=0),
    "Circles": lambda: datasets.make_circles(POINTS, noise=0.07, factor=0.6, random_state=0),
    "Blobs in 5 dimensions": lambda: datasets.make_blobs(POINTS, 5, centers=4, cluster_std=2, random_state=0),
}


def their_model(alpha, iterations, tol=0):
    return semi_supervised.LabelSpreading(
        "knn", n_neighbors=10, alpha=alpha, max_iter=iterations, tol=tol, n_jobs=-1
    )


def their_progress(X, y, given, alpha):
    """Accuracy by iterations, from one pass of scikit-learn's loop on its own graph, not from many fits."""
    graph = their_model(alpha, 1).fit(X, given)._build_graph().tocsr()
    scores = seeds = 1.0 * (given[:, None] == np.unique(y))
    for iteration in range(1, MOST_STEPS + 1):
        scores = alpha * (graph @ scores) + (1 - alpha) * seeds
        if iteration % STEPS == 0:
            yield iteration, alpha, np.mean(scores.argmax(axis=1) == y)


def compare(name, X, y):
    given = np.full(len(y), -1)
    for label in np.unique(y):
        given[np.flatnonzero(y == label)[:10]] = label

    def measure(model):
        seconds = min(timed(lambda: model.fit(X, given))[0] for _ in range(3))
        return float(np.mean(model.transduction_ == y)), seconds

    def row(rule, ours, peer):
        theirs = measure(peer)
        return [name, rule, *ours, *theirs, peer.n_iter_, f"{theirs[1] / ours[1]:.1f}×"]

    ours = [measure(LabelSpreading(alpha=alpha)) for alpha in ALPHAS]
    yield row("converged", ours[0], their_model(ALPHAS[0], MOST_STEPS, tol=1e-3))
    progress = [point for alpha in ALPHAS for point in their_progress(X, y, given, alpha)]
    target = min(max(ours)[0], max(point[2] for point in progress)) - 0.002
    iterations, alpha, _ = min(point for point in progress if point[2] >= target)
    yield row("best", max(ours), their_model(alpha, iterations))


if __name__ == "__main__":
    warnings.filterwarnings("ignore", module="sklearn")
    header = ["Set", "Run", "Our accuracy", "Seconds", "Their accuracy", "Seconds", "Iterations", "Speed-up"]
    print(markdown(header, [row for name, make in SETS.items() for row in compare(name, *make())]))
