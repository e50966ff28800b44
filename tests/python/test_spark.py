"""Spark gives one machine's result, to the bit."""

import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pandas as pd
import pytest

import itemsim

pytest.importorskip("pyspark")
from local_cluster import started_processes

import itemsim.spark
from itemsim.spark._tasks import task_options


@pytest.fixture(scope="module")
def rows(spark, log_path):
    return spark.read.csv(str(log_path), header=True, inferSchema=True).cache()


def assert_same(result, frame, **options):
    table = result.toArrow()
    result.unpersist()
    expected = itemsim.similarity(frame, **options).to_arrow()
    assert len(expected) > 0
    assert itemsim.read_neighbors(table).to_arrow().cast(expected.schema) == expected


@pytest.mark.parametrize("shards", [1, 2, 7])
@pytest.mark.parametrize(
    "options", [{}, {"measure": "cosine", "values": "bm25"}, {"measure": "swing"}], ids=["itemcf", "bm25", "swing"]
)
def test_shards(rows, frame, options, shards):
    result = itemsim.spark.similarity(rows, shards=shards, k=10, **options)
    assert result.dtypes == [("item", "int"), ("neighbor", "int"), ("score", "float")]
    assert result.rdd.getNumPartitions() == shards
    assert_same(result, frame, k=10, **options)


@pytest.mark.parametrize(
    "options",
    [
        {"measure": "lift", "shrink": 3, "min_shared_users": 2},
        {"measure": "dot", "values": "tfidf", "max_user_items": 150},
        {"measure": "tversky", "values": "rating", "center": "user", "alpha": 0.5},
        {"measure": "llr", "min_user_items": 30, "max_user_items": 150},
        {"measure": "rp3beta", "normalize": "sum", "only_items": range(50), "allow_neighbors": range(0, 999, 2)},
        {"measure": "dice", "values": "rating", "center": "item", "repeats": "last", "only_items": range(50)},
        {"measure": "swing", "max_item_users": 6, "seed": 2, "beta": 0.3},
    ],
    ids=lambda options: options["measure"],
)
def test_options(rows, frame, options):
    assert_same(itemsim.spark.similarity(rows, **options), frame, **options)


def test_text_ids_gaps_and_named_columns(spark, frame):
    frame = pd.DataFrame({"who.id": "u" + frame.userId.astype(str), "what": "é" + frame.movieId.astype(str)})
    frame.iloc[::50, 0], frame.iloc[::70, 1] = None, ""
    options = {"columns": {"user": "who.id", "item": "what"}, "measure": "jaccard", "k": 5}
    assert_same(itemsim.spark.similarity(spark.createDataFrame(frame), **options), frame, **options)


def test_a_warehouses_types(rows, frame):
    typed = rows.selectExpr(
        "if(userId = 7, double('NaN'), userId) as userId",
        "cast(movieId as decimal(12)) as movieId",
        "cast(rating as decimal(3, 1)) as rating",
        "timestamp_seconds(timestamp) as timestamp",
    )
    options = {"values": "rating", "repeats": "last", "k": 5}
    result = itemsim.spark.similarity(typed, **options)
    assert result.schema["neighbor"].dataType == typed.schema["movieId"].dataType
    assert_same(result, frame[frame.userId != 7], **options)


def test_the_shards_follow_from_the_memory(spark):
    frame = pd.DataFrame({"user": [row // 3 for row in range(30_000)], "item": [row**2 % 997 for row in range(30_000)]})
    result = itemsim.spark.similarity(spark.createDataFrame(frame), memory=600_000, k=5)
    assert 2 < result.rdd.getNumPartitions() <= 16
    assert_same(result, frame, k=5)


def test_errors_name_their_remedy(spark, rows, frame):
    with pytest.raises(itemsim.OutOfMemoryError, match=r"the item \d+ has \d+ users.*`max_user_items`"):
        itemsim.spark.similarity(rows, memory=300_000)
    with pytest.raises(itemsim.InputError, match="need ratings of 0 or more"):
        itemsim.spark.similarity(rows.withColumn("rating", -rows.rating), values="tfidf")
    with pytest.raises(itemsim.InputError, match="has no rows"):
        itemsim.spark.similarity(rows.limit(0))
    with pytest.raises(itemsim.OptionError, match="`shards` must be"):
        itemsim.spark.similarity(rows, shards=0)


def test_a_task_takes_only_the_gpu_that_it_was_given():
    def chosen(options, resources):
        found = task_options(options, SimpleNamespace(cpus=lambda: 3, resources=lambda: resources))
        return found.get("engine", "auto"), found.get("device"), found["threads"]

    gpu = {"gpu": SimpleNamespace(addresses=["5"])}
    assert chosen({}, gpu) == ("auto", 5, 3)
    assert chosen({}, {}) == chosen({"engine": "cpu"}, gpu) == ("cpu", None, 3)


def test_an_executor_is_killed_during_the_run(spark, rows, frame):
    """While the shards are computed, so that it takes cached blocks, shuffle files and results with it."""
    shards, tracker = 41, spark.sparkContext.statusTracker()
    executors = started_processes("CoarseGrainedExecutorBackend")
    assert len(executors) == 2

    def computing():
        stages = [tracker.getStageInfo(stage) for stage in tracker.getActiveStageIds()]
        return any(stage and stage.numTasks == shards and stage.numCompletedTasks > 0 for stage in stages)

    with ThreadPoolExecutor() as pool:
        run = pool.submit(itemsim.spark.similarity, rows, shards=shards, measure="swing")
        while not computing():
            assert not run.done(), run.result()
            time.sleep(0.01)
        executors[0].kill()
        assert not run.done()
        assert_same(run.result(), frame, measure="swing")
    assert executors[0] not in started_processes("CoarseGrainedExecutorBackend")
