"""The seven algorithms, word for word. None shares code with the package.

Each returns clusters as pairs of attributes and rows, both tuples.
"""

import itertools
import math
from collections import Counter

import numpy as np
from scipy.spatial.distance import cdist


def subspaces(d):
    return [s for k in range(1, d + 1) for s in itertools.combinations(range(d), k)]


def faces(items):
    return [items[:i] + items[i + 1 :] for i in range(len(items))] if len(items) > 1 else []


def components(nodes, are_linked):
    left, found = list(nodes), []
    while left:
        group = [left.pop(0)]
        for node in group:
            group += (linked := [other for other in left if are_linked(node, other)])
            left = [other for other in left if other not in linked]
        found.append(group)
    return found


def cells(X, xi, pad=0.0):
    low, high = X.min(axis=0), X.max(axis=0) + pad
    return np.minimum((X - low) * xi // (high - low), xi - 1).astype(int)


def dense_units(grid, subspace, tau):
    counts = Counter(map(tuple, grid[:, subspace].tolist()))
    return {unit: count for unit, count in counts.items() if count / len(grid) > tau}


def grid_clusters(grid, subspace, units):
    groups = components(units, lambda a, b: np.abs(np.subtract(a, b)).sum() == 1)
    own = list(map(tuple, grid[:, subspace].tolist()))
    return [(subspace, tuple(i for i, u in enumerate(own) if u in group)) for group in groups]


def code_length(values):
    mean = math.ceil(sum(values) / len(values)) if values else 1
    return math.log2(mean) + sum(math.log2(abs(x - mean) or 1) for x in values)


def clique(X, xi, tau, prune=False, pad=0.0):
    grid, kept, found = cells(X, xi, pad), {}, []
    for _, level in itertools.groupby(subspaces(X.shape[1]), len):
        dense = {s: dense_units(grid, s, tau) for s in level if all(f in kept for f in faces(s))}
        coverage = {s: sum(units.values()) for s, units in dense.items() if units}
        ranked = sorted(coverage, key=coverage.get, reverse=True)
        if prune and ranked:
            x = [coverage[s] for s in ranked]
            cuts = range(len(x), 0, -1)
            ranked = ranked[
                : min(cuts, key=lambda i: round(code_length(x[:i]) + code_length(x[i:]), 9))
            ]
        kept |= {s: dense[s] for s in ranked}
    for subspace, units in kept.items():
        found += grid_clusters(grid, subspace, units)
    return found


def enclus(X, xi, tau, omega, epsilon, variant):
    """Also each reported subspace's entropy and interest."""
    grid, entropy, interest, extended, reported = cells(X, xi), {}, {}, set(), {}
    for s in subspaces(X.shape[1]):
        shares = np.array(list(dense_units(grid, s, 0).values())) / len(X)
        entropy[s] = -(shares * np.log2(shares)).sum()
        interest[s] = sum(entropy[a,] for a in s) - entropy[s]
        if entropy[s] < omega and all(f in extended for f in faces(s)):
            below = max((interest[f] for f in faces(s)), default=0) if variant == "int" else 0
            if interest[s] - below > epsilon:
                reported[s] = entropy[s], interest[s]
            if variant == "int" or s not in reported:
                extended.add(s)
    return [
        c for s in reported for c in grid_clusters(grid, s, dense_units(grid, s, tau))
    ], reported


def expand(near, is_core, may_join):
    """DBSCAN's clusters as lists of positions."""
    labels, found = np.full(len(near), -1), []
    for seed in np.flatnonzero(is_core):
        if labels[seed] < 0:
            labels[seed], group = len(found), [seed]
            for p in group:
                if is_core[p]:
                    group += (new := np.flatnonzero(near[p] & (labels < 0) & may_join).tolist())
                    labels[new] = len(found)
            found.append(sorted(group))
    return found


def dbscan(X, rows, subspace, eps, least):
    points = X[np.ix_(rows, subspace)]
    near = cdist(points, points) <= eps
    return [
        tuple(rows[i] for i in group) for group in expand(near, near.sum(axis=1) >= least, True)
    ]


def subclu(X, eps, min_samples):
    found = {(): [tuple(range(len(X)))]}
    for s in subspaces(X.shape[1]):
        if all(found.get(f) for f in faces(s)):
            best = min(faces(s) or [()], key=lambda f: sum(map(len, found[f])))
            found[s] = [c for rows in found[best] for c in dbscan(X, rows, s, eps, min_samples)]
    return [(s, rows) for s, clusters in found.items() for rows in clusters if s]


def fires(X, eps, min_samples, k, mu, minclu, post_eps, post_min_samples, exponent=2):
    rows = range(len(X))
    bases = [(a, set(c)) for a in range(X.shape[1]) for c in dbscan(X, rows, [a], eps, min_samples)]
    mean = np.mean([len(c) for _, c in bases])
    bases = [base for base in bases if len(base[1]) >= mean / 4]
    least = 2 * np.mean([len(c) for _, c in bases]) / 3

    def similar(i):
        others = (j for j in range(len(bases)) if j != i and bases[i][1] & bases[j][1])
        return sorted(others, key=lambda j: (-len(bases[i][1] & bases[j][1]), len(bases[j][1])))

    def split():
        for i, (a, own) in enumerate(bases):
            for j in similar(i)[:1]:
                if min(len(own & bases[j][1]), len(own - bases[j][1])) >= least:
                    bases.append((a, own - bases[j][1]))
                    bases[i] = a, own & bases[j][1]
                    return True
        return False

    def score(members):
        return (
            math.sqrt(len(set.intersection(*(bases[i][1] for i in members))))
            * len(members) ** exponent
        )

    while split():
        pass
    numbers, found = range(len(bases)), set()
    best = [set(similar(i)[:k]) for i in numbers]
    candidates = [{j for j in numbers if j != i and len(best[i] & best[j]) >= mu} for i in numbers]
    cores = [i for i in numbers if len(candidates[i]) >= minclu]
    for group in components(cores, lambda i, j: j in candidates[i]):
        group = sorted(set(group).union(*(candidates[i] for i in group)), key=lambda i: bases[i][0])
        choices = [list(same) for _, same in itertools.groupby(group, lambda i: bases[i][0])]
        for members in itertools.product(*choices):
            while len(members) > 1:
                fewer = max(faces(members), key=score)
                if score(members) and score(fewer) <= score(members):
                    break
                members = fewer
            s, union = (
                tuple(bases[i][0] for i in members),
                set.union(*(bases[i][1] for i in members)),
            )
            found |= {(s, c) for c in dbscan(X, sorted(union), s, post_eps, post_min_samples)}
    return list(found)


def predecon(X, eps, min_samples, delta, kappa, lambda_, elki_borders=False):
    squares = (X[:, None] - X) ** 2
    is_near = np.sqrt(squares.sum(axis=2)) <= eps
    prefers = np.array(
        [own[near].mean(axis=0) <= delta for own, near in zip(squares, is_near, strict=True)]
    )
    weighted = np.sqrt(np.einsum("pqa,pa->pq", squares, np.where(prefers, kappa, 1)))
    near, is_allowed = np.maximum(weighted, weighted.T) <= eps, prefers.sum(axis=1) <= lambda_
    groups = expand(near, is_allowed & (near.sum(axis=1) >= min_samples), is_allowed | elki_borders)
    return [(tuple(np.flatnonzero(prefers[g].mean(axis=0) > 0.5)), tuple(g)) for g in groups]


def _dish_order(X, eps, mu):
    (n, d), prefers = X.shape, []
    for p in X:
        near, rows, own = abs(X - p) <= eps, np.ones(n, bool), set()
        while counts := {a: (rows & near[:, a]).sum() for a in range(d) if a not in own}:
            if counts[best := max(counts, key=counts.get)] < mu:
                break
            own, rows = own | {best}, rows & near[:, best]
        prefers.append(frozenset(own))

    def distance(p, q):
        w, squares = prefers[p] & prefers[q], ((X[p] - X[q]) ** 2).tolist()
        parallel = w in (prefers[p], prefers[q]) and sum(squares[a] for a in w) > 4 * eps**2
        return d - len(w) + parallel, sum(squares[a] for a in range(d) if a not in w)

    reach, before, order = dict.fromkeys(range(n), (d + 2, math.inf)), {}, []
    while waiting := [q for q in range(n) if q not in order]:
        order.append(p := min(waiting, key=reach.get))
        apart = [distance(p, q) for q in range(n)]
        for q in waiting:
            if q != p and (offer := max(apart[q], sorted(apart)[mu - 1])) < reach[q]:
                reach[q], before[q] = offer, p
    shared = {p: prefers[p] & prefers[before[p]] if p in before else frozenset() for p in order}
    return order, reach, before, shared


def dish(X, eps, min_samples):
    """Also the pairs of parent and child, as their attributes and first rows."""
    order, reach, before, shared = _dish_order(X, eps, min_samples)

    def are_near(rows, others, w):
        return np.linalg.norm((X[rows].mean(axis=0) - X[others].mean(axis=0))[list(w)]) <= 2 * eps

    groups = []
    for p in filter(shared.get, order):
        homes = [rows for w, rows in groups if w == shared[p] and are_near(rows, [p], w)]
        homes[0].append(p) if homes else groups.append((shared[p], [p]))
    for (w, rows), first in zip(groups, [rows[0] for _, rows in groups], strict=True):
        p = before[first]
        if shared[p] != w and np.all(np.array(reach[p]) >= reach[first]):
            for _, others in groups:
                others[:] = [q for q in others if q != p]
            rows.append(p)

    def parents(child):
        return [g for g in large if g[0] < child[0] and are_near(g[1], child[1], g[0])]

    large = sorted(
        (g for g in groups if len(g[1]) >= min_samples), key=lambda g: (-len(g[0]), min(g[1]))
    )
    final = {id(g): list(g[1]) for g in large}
    for small in (g for g in groups if 0 < len(g[1]) < min_samples):
        for parent in parents(small)[:1]:
            final[id(parent)] += small[1]

    def ancestors(group):
        return {key for p in parents(group) for key in {id(p), *ancestors(p)}}

    named = {id(g): (tuple(sorted(g[0])), tuple(sorted(final[id(g)]))) for g in large}
    edges = {
        (named[id(p)], named[id(g)])
        for g in large
        for p in parents(g)
        if not any(id(p) in ancestors(other) for other in parents(g))
    }
    return list(named.values()), edges


def proclus(X, n_clusters, l, n_init, random_state, a=30, b=10):  # noqa: E741
    """It draws its random numbers in the package's order."""
    rng, k, (n, d) = np.random.default_rng(random_state), n_clusters, X.shape

    def choose(medoids, groups):
        scores = np.array(
            [abs(X[g] - X[m]).mean(axis=0) for m, g in zip(medoids, groups, strict=True)]
        )
        scores = (scores - scores.mean(axis=1, keepdims=True)) / scores.std(
            axis=1, ddof=1, keepdims=True
        )
        taken = {(i, j) for i in range(k) for j in np.argsort(scores[i])[:2]}
        rest = sorted(set(np.ndindex(k, d)) - taken, key=scores.__getitem__)
        taken |= set(rest[: k * (l - 2)])
        return [sorted(j for owner, j in taken if owner == i) for i in range(k)]

    def segmental(medoids, axes):
        return np.array(
            [abs(X - X[m])[:, own].mean(axis=1) for m, own in zip(medoids, axes, strict=True)]
        )

    def solve(medoids):
        apart = cdist(X[medoids], X, "cityblock")
        axes = choose(medoids, apart <= np.sort(apart[:, medoids])[:, 1:2])
        groups = segmental(medoids, axes).argmin(axis=0) == np.arange(k)[:, None]
        parts = (X[g][:, own] for g, own in zip(groups, axes, strict=True))
        return (
            sum(abs(part - part.mean(axis=0)).mean(axis=1).sum() for part in parts) / n,
            medoids,
            groups,
        )

    def climb():
        sample = rng.permutation(n)[: a * k].tolist()
        pool = sample[:1]
        while len(pool) < b * k:
            pool.append(sample[cdist(X[pool], X[sample], "cityblock").min(axis=0).argmax()])
        best, n_failed = solve([pool[i] for i in rng.permutation(len(pool))[:k]]), 0
        while n_failed < 20:
            medoids, sizes = list(best[1]), best[2].sum(axis=1)
            fresh = rng.permutation([m for m in pool if m not in medoids]).tolist()
            for i in range(k):
                if i == sizes.argmin() or sizes[i] < 0.1 * n / k:
                    medoids[i] = fresh.pop(0)
            trial = solve(medoids)
            best, n_failed = (trial, 0) if trial[0] < best[0] - 1e-14 else (best, n_failed + 1)
        return best

    _, medoids, groups = min((climb() for _ in range(n_init)), key=lambda best: round(best[0], 14))
    apart = segmental(medoids, axes := choose(medoids, groups))
    labels = np.where(
        (apart <= np.sort(apart[:, medoids])[:, 1:2]).any(axis=0), apart.argmin(axis=0), -1
    )
    return [(tuple(axes[i]), tuple(np.flatnonzero(labels == i))) for i in range(k)]
