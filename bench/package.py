"""itemsim through its Python package."""

from __future__ import annotations

from collections.abc import Callable
from importlib import import_module
from typing import Any

from job import Job, Report

OPTIONS = ("measure", "k", "alpha", "beta", "values", "max_item_users", "engine", "threads")


def options_of(job: Job) -> dict[str, Any]:
    return {name: job.settings[name] for name in OPTIONS if name in job.settings}


def recall_of(evaluation: Any) -> object:
    return evaluation["recall@100"]


def in_memory(library: Any, job: Job) -> Report:
    options = options_of(job)
    if job.task == "evaluate":
        train, test = (library.read_log(job.settings[name]) for name in ("log", "test"))
        neighbors = library.similarity(train, **options)
        return job.best_of(lambda: library.evaluate(train, test, neighbors, threads=job.threads), recall_of)

    def sample(lists: Any) -> object:
        return job.sample(lists.to_scipy())

    matrix = job.matrix()
    if job.task == "similarity":
        return job.best_of(lambda: library.similarity(matrix, **options), sample)
    neighbors = library.similarity(matrix, **options)
    return job.best_of(lambda: library.recommend(matrix, neighbors, threads=job.threads), sample)


def whole(library: Any, job: Job, data: object) -> Report:
    options, output, test = options_of(job), job.settings["output"], job.settings.get("test")
    if job.task == "evaluate":
        return job.best_of(lambda: library.evaluate(data, test, **options), recall_of)

    def split() -> None:
        for rows, name in zip(library.split(data, threads=job.threads), ("train", "test"), strict=True):
            rows.save(f"{output}.{name}.csv")

    runs: dict[str, Callable[[], object]] = {
        "similarity": lambda: library.similarity(data, **options).save(output),
        "recommend": lambda: library.recommend(data, **options).save(output),
        "tune": lambda: library.tune(data, test, **options),
        "split": split,
    }
    return job.best_of(runs[job.task], lambda _: None)


def itemsim(job: Job) -> Report:
    library = import_module("itemsim")
    return whole(library, job, job.log) if "whole" in job.settings else in_memory(library, job)


def itemsim_frame(job: Job) -> Report:
    """From a pandas DataFrame that is already in memory."""
    return whole(import_module("itemsim"), job, import_module("pandas").read_csv(job.log, engine="pyarrow"))
