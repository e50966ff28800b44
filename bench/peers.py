"""Each job as it is done fastest without itemsim. A peer is imported only when it runs."""

from __future__ import annotations

import json
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import scipy.sparse as sp
from job import Job, Report, Sparse

RECOMMENDATIONS = 100
SMALLEST_FLOAT = float(np.finfo(np.float32).smallest_normal)


def itemcf_factor(matrix: Sparse) -> Sparse:
    """B, such that the scores are B'B."""
    lengths = np.diff(matrix.indptr)
    by_user = np.log1p(lengths.clip(1)).astype(np.float32) ** -0.5
    by_item = np.bincount(matrix.indices, minlength=matrix.shape[1]).clip(1).astype(np.float32) ** -0.5
    values = np.repeat(by_user, lengths) * by_item[matrix.indices]
    return sp.csr_matrix((values, matrix.indices, matrix.indptr), shape=matrix.shape)


def cosine_factor(matrix: Sparse) -> Sparse:
    """The matrix with columns of length 1."""
    squares = np.bincount(matrix.indices, np.square(matrix.data), matrix.shape[1])
    by_item = squares.astype(np.float32).clip(SMALLEST_FLOAT) ** -0.5
    return sp.csr_matrix((matrix.data * by_item[matrix.indices], matrix.indices, matrix.indptr), shape=matrix.shape)


def time_gram(job: Job, gram: Callable[[Sparse], Sparse]) -> Report:
    """`gram` gives the top k + 1 of each row of B'B, or the top k without the diagonal."""
    matrix = job.matrix()
    factor = {"itemcf": itemcf_factor, "cosine": cosine_factor}[job.measure]
    return job.best_of(lambda: gram(factor(matrix)), job.sample)


def time_product(job: Job, gram: Callable[[Sparse], Sparse], recommend: Callable[[Sparse, Sparse], Sparse]) -> Report:
    """`recommend` gives the top unseen items of histories x lists."""
    if job.task == "similarity":
        return time_gram(job, gram)
    matrix, neighbors = job.matrix(), job.neighbors()
    if job.task == "recommend":
        return job.best_of(lambda: recommend(matrix, neighbors), job.sample)
    test, sizes = job.test_matrix()

    # Only the recall, where itemsim computes eight metrics at two lengths.
    def evaluate() -> float:
        with job.stage("recommend"):
            lists = recommend(matrix, neighbors)
        with job.stage("recall"):
            hits = np.asarray(test.multiply(lists > 0).sum(axis=1)).ravel()
            return float(np.mean(hits[sizes > 0] / sizes[sizes > 0]))

    return job.best_of(evaluate, float)


def similaripy(job: Job) -> Report:
    library = import_module("similaripy")
    common = {"verbose": False, "format_output": "csr", "num_threads": job.threads}
    measure = job.measure
    if measure != "itemcf":
        matrix = job.matrix()
        function = getattr(library, {"dot": "dot_product"}.get(measure, measure))
        options = {"beta": 0.5} if measure == "rp3beta" else {}
        return job.best_of(lambda: function(matrix.T.tocsr(), matrix, k=job.k + 1, **options, **common), job.sample)
    return time_product(
        job,
        lambda factor: library.dot_product(factor.T.tocsr(), factor, k=job.k + 1, **common),
        lambda seen, lists: library.dot_product(seen, lists, k=RECOMMENDATIONS, filter_cols=seen, **common),
    )


def sparse_dot_topn(job: Job) -> Report:
    product = import_module("sparse_dot_topn").sp_matmul_topn

    def recommend(seen: Sparse, lists: Sparse) -> Sparse:
        # It cannot filter, so each seen item sinks its own score below the threshold.
        sinking = lists - sp.identity(lists.shape[0], np.float32, "csr") * np.float32(1e20)
        return product(seen, sinking, RECOMMENDATIONS, threshold=0.0, n_threads=job.threads)

    return time_product(job, lambda b: product(b.T.tocsr(), b, job.k + 1, n_threads=job.threads), recommend)


def implicit(job: Job) -> Report:
    module = import_module("implicit.nearest_neighbours")
    model = module.ItemItemRecommender(job.k + 1, job.threads)

    def gram(factor: Sparse) -> Sparse:
        model.fit(factor.astype(np.float64), show_progress=False)
        return model.similarity

    def recommend(seen: Sparse, lists: Sparse) -> Sparse:
        model.scorer = module.NearestNeighboursScorer(lists.astype(np.float64))
        items, scores = model.recommend(np.arange(seen.shape[0]), seen.astype(np.float64), RECOMMENDATIONS)
        offsets = np.arange(0, items.size + 1, RECOMMENDATIONS)
        return sp.csr_matrix((scores.ravel().clip(0), items.ravel().clip(0), offsets), shape=seen.shape)

    return time_product(job, gram, recommend)


def lenskit(job: Job) -> Report:
    """The kernel that ItemKNNScorer.train calls. Train itself needs a Dataset, and always centres ratings."""
    import_module("lenskit.parallel").initialize(threads=job.threads)
    kernel, rows = import_module("lenskit._accel").knn, import_module("lenskit.data.matrix").SparseRowArray
    arrow = import_module("pyarrow")

    def gram(factor: Sparse) -> Sparse:
        by_user, by_item = rows.from_scipy(factor), rows.from_scipy(factor.T)
        chunks = kernel.compute_similarities(by_user, by_item, factor.shape, SMALLEST_FLOAT, job.k, None)
        return rows.from_array(arrow.chunked_array(chunks).combine_chunks()).to_scipy()

    return time_gram(job, gram)


def pipeline(job: Job) -> Report:
    """From CSV to JSON: Arrow reads and numbers the ids, similaripy computes, and the json module writes."""
    arrow_csv, library = import_module("pyarrow.csv"), import_module("similaripy")

    def run() -> None:
        with job.stage("read"):
            table = arrow_csv.read_csv(job.log)
            users, items = (column.combine_chunks().dictionary_encode() for column in table.columns[:2])
            rows, columns = users.indices.to_numpy(), items.indices.to_numpy()
            factor = itemcf_factor(sp.csr_matrix((np.ones(len(rows), np.float32), (rows, columns))))
        with job.stage("similarity"):
            options = {"verbose": False, "format_output": "csr", "num_threads": job.threads}
            lists = library.dot_product(factor.T.tocsr(), factor, k=job.k + 1, **options)
        with job.stage("write"), Path(job.settings["output"]).open("w") as file:
            ids = np.array(list(map(str, items.dictionary.to_pylist())), object)
            for item, (begin, end) in enumerate(zip(lists.indptr, lists.indptr[1:], strict=False)):
                others, scores = lists.indices[begin:end], lists.data[begin:end]
                best = (-scores).argsort()
                best = best[others[best] != item][: job.k]
                entries = list(zip(ids[others[best]].tolist(), scores[best].tolist(), strict=False))
                file.write(f"{',' if item else '{'}{json.dumps(ids[item])}:{json.dumps(entries)}")
            file.write("}")

    return job.best_of(run, lambda _: None)


def numpy(job: Job) -> Report:
    """Exact Swing as dense products, in users x users memory."""
    matrix = job.matrix()

    def run() -> tuple[Any, Any]:
        # With the most popular items first, each pair is summed over its rarer item's users.
        order = np.argsort(-np.bincount(matrix.indices))
        has = np.ascontiguousarray(matrix.toarray()[:, order])
        weights = 1 / np.maximum(has @ has.T + job.settings.get("alpha", 1), 1)
        if beta := job.settings.get("beta"):
            by_user = has.sum(axis=1) ** -beta
            weights *= np.outer(by_user, by_user)
        np.fill_diagonal(weights, 0)
        scores = np.zeros((len(order), len(order)), np.float32)
        for item in range(1, len(order)):
            users = has[:, item].nonzero()[0]
            shared = has[users, :item]
            scores[item, :item] = np.einsum("uj,uj->j", weights[users[:, None], users] @ shared, shared) / 2
        scores += scores.T
        best = np.argpartition(scores, -job.k)[:, -job.k :]
        places = order.argsort()
        return order[best][places], np.take_along_axis(scores, best, 1)[places]

    def answer_of(result: tuple[Any, Any]) -> object:
        items, scores = result
        return job.sample(sp.csr_matrix((scores.ravel(), items.ravel(), np.arange(0, items.size + 1, job.k))))

    return job.best_of(run, answer_of)


def librecommender(job: Job) -> Report:
    """LibRecommender's Swing is in its package recfarm, which needs none of its other dependencies."""
    library = import_module("recfarm")
    matrix = job.matrix()
    users, items = matrix.shape

    def fit(log: Sparse) -> Any:
        rows, columns = (
            SimpleNamespace(
                sparse_indices=side.indices.tolist(), sparse_indptr=side.indptr.tolist(), sparse_data=side.data.tolist()
            )
            for side in (log, log.T.tocsr())
        )
        # Its overlap leaves out one item, which its alpha of 1 puts back. The cache is its default.
        model = library.Swing(job.k, 1.0, 100_000_000, *log.shape, rows, columns, {}, 0.0)
        model.compute_swing(job.threads)
        return model

    def answer_of(_: object) -> object:
        # It shows scores only as predictions. A user with one item changes no score and reveals that item's.
        model = fit(sp.vstack([matrix, sp.identity(items, np.float32)], "csr"))
        scores = sp.lil_matrix((items, items))
        for item in job.sample_rows(items):
            scores[item] = model.predict(list(range(users, users + items)), [item] * items)
        return job.sample(scores.tocsr())

    return job.best_of(lambda: fit(matrix), answer_of)
