"""The keyword arguments. They are the command's options, with underscores, and None means not given."""

import os
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any, Literal, TypeAlias, TypedDict

Path: TypeAlias = str | os.PathLike[str]
# A path, a table, a sparse matrix, a Log or Rows.
Data: TypeAlias = Any
# A list, a set, a series or an array.
IdList: TypeAlias = Iterable[Any]

Measure = Literal["itemcf", "cosine", "jaccard", "dice", "tversky", "dot", "lift", "llr", "rp3beta", "swing"]
Values = Literal["binary", "rating", "tfidf", "bm25"]
Normalize = Literal["none", "max", "sum"]
Scoring = Literal["history", "candidate"]
History = Literal["rating", "binary"]
Metric = Literal["recall", "pooled_recall", "precision", "hit_rate", "ndcg", "map", "mrr", "coverage"]
RowFormat = Literal["json", "jsonl", "csv", "tsv", "lists"]


class Running(TypedDict, total=False):
    threads: int | None
    progress: bool | Callable[[str, float], object] | None


class Engines(TypedDict, total=False):
    engine: Literal["auto", "cpu", "gpu", "cusparse"] | None
    device: int | None
    gpu_memory: int | None


class TextReading(TypedDict, total=False):
    format: Literal["json", "jsonl", "table", "lists", "baskets"] | None
    separator: Literal["comma", "semicolon", "tab", "colons", "bar", "spaces", "\\x01"] | None
    quoting: Literal["rfc", "backslash", "none"] | None
    header: bool | None
    encoding: str | None


class TableReading(TypedDict, total=False):
    columns: str | Mapping[str, Hashable] | None
    date_order: Literal["dmy", "mdy"] | None
    time_unit: Literal["s", "ms", "us", "ns", "d"] | None


class Merging(TypedDict, total=False):
    repeats: Literal["sum", "last"] | None


class UserLimits(TypedDict, total=False):
    min_user_items: int | None
    max_user_items: int | None
    max_item_users: int | None


class Measuring(UserLimits, total=False):
    measure: Measure | None
    k: int | None
    shrink: float | None
    alpha: float | None
    beta: float | None
    user_offset: float | None
    values: Values | None
    center: Literal["none", "user", "item"] | None
    normalize: Normalize | None
    seed: int | None
    min_score: float | None
    min_shared_users: int | None
    allow_neighbors: IdList | None


class Ranking(TypedDict, total=False):
    scoring: Scoring | None
    history: History | None
    fill: Literal["none", "popular"] | None
    exclude_items: IdList | None


class ReadOptions(TextReading, TableReading, Merging, Running): ...


class SimilarityOptions(Measuring, ReadOptions, Engines, total=False):
    only_items: IdList | None
    shard: tuple[int, int] | None
    similar_users: bool | None


class RecommendOptions(Measuring, Ranking, ReadOptions, Engines, total=False):
    n: int | None
    users: IdList | None
    basket: IdList | None
    explain: bool | None
    reasons: int | None


class EvaluateOptions(Measuring, Ranking, ReadOptions, Engines, total=False):
    at: int | Iterable[int] | None


class SplitOptions(TextReading, TableReading, Running, total=False):
    by: Literal["user-time", "time", "last", "random"] | None
    test_share: float | None
    seed: int | None


class TuneOptions(UserLimits, ReadOptions, Engines, total=False):
    metric: Metric | None
    at: int | None
    sample_users: int | None
    measure: Measure | Iterable[Measure] | None
    k: int | Iterable[int] | None
    shrink: float | Iterable[float] | None
    alpha: float | Iterable[float] | None
    beta: float | Iterable[float] | None
    values: Values | Iterable[Values] | None
    normalize: Normalize | Iterable[Normalize] | None
    scoring: Scoring | Iterable[Scoring] | None
    history: History | Iterable[History] | None


class SaveOptions(Running, total=False):
    output_format: Literal["json", "csv", "tsv", "lists", "redis"] | None
    key_separator: str | None
    entry_separator: str | None
    score_separator: str | None
    key_prefix: str | None


class SaveRowsOptions(Running, total=False):
    output_format: RowFormat | None


class SparkOptions(Measuring, TableReading, Merging, total=False):
    only_items: IdList | None
    engine: Literal["auto", "cpu", "gpu", "cusparse"] | None
    gpu_memory: int | None
