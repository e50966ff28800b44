"""itemsim on a local Spark cluster of two one-core executors.

speed:  ItemCF against the usual self-join with a window top-k, from Parquet to Parquet.
memory: the largest task's peak memory, and the bytes shuffled, for several numbers of shards.
"""

import argparse
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow.csv
import pyarrow.parquet
from local_cluster import local_cluster, started_processes
from pyspark.sql import DataFrame, SparkSession, Window
from pyspark.sql import functions as sql

import itemsim.spark

K = 100
EXECUTOR_MEGABYTES = 4096


def generate(folder: Path, shape: str, scale: float) -> str:
    text, log = folder / "log.csv", str(folder / f"{shape}.parquet")
    subprocess.run(["itemsim", "generate", "--shape", shape, "--user-scale", str(scale), "-o", text], check=True)
    rows = pyarrow.csv.read_csv(text).select([0, 1]).rename_columns(["user", "item"])
    pyarrow.parquet.write_table(rows, log)
    return log


def self_join(rows: DataFrame) -> DataFrame:
    weights = rows.groupBy("user").agg((1 / sql.log1p(sql.count("*"))).alias("weight"))
    pairs = rows.distinct()
    counts = pairs.groupBy("item").count()
    sums = (
        pairs.join(weights, "user")
        .join(pairs.withColumnRenamed("item", "neighbor"), "user")
        .where("item != neighbor")
        .groupBy("item", "neighbor")
        .agg(sql.sum("weight").alias("shared"))
    )
    scores = (
        sums.join(sql.broadcast(counts.toDF("item", "own")), "item")
        .join(sql.broadcast(counts.toDF("neighbor", "other")), "neighbor")
        .selectExpr("item", "neighbor", "float(shared / sqrt(own * other)) as score")
    )
    rank = sql.row_number().over(Window.partitionBy("item").orderBy(sql.desc("score"), "neighbor"))
    return scores.withColumn("rank", rank).where(f"rank <= {K}").drop("rank")


def run(spark: SparkSession, name: str, job: Callable[[DataFrame], DataFrame], log: str, output: Path) -> float:
    """Prints the stages that matter, and returns the whole job's seconds."""
    context = spark.sparkContext
    context.setJobGroup(name, name)
    start = time.perf_counter()
    result = job(spark.read.parquet(log))
    result.write.parquet(str(output), mode="overwrite")
    seconds = time.perf_counter() - start
    result.unpersist()

    tracker, store = context.statusTracker(), context._jsc.sc().statusStore()
    jobs = [tracker.getJobInfo(number) for number in tracker.getJobIdsForGroup(name)]
    stages = [store.lastStageAttempt(at) for at in sorted({at for info in jobs if info for at in info.stageIds})]
    shuffled = sum(stage.shuffleWriteBytes() for stage in stages)
    print(f"{name}: {seconds:.1f} s, {shuffled / 1e6:,.0f} MB shuffled")
    for stage in stages:
        if stage.executorRunTime() >= 1000 or stage.shuffleWriteBytes() > shuffled / 10:
            print(
                f"  {stage.stageId():3}: {stage.numTasks():4} tasks, {stage.executorRunTime() / 1e3:6.1f} core-s, "
                f"{stage.shuffleWriteBytes() / 1e6:7,.0f} MB shuffled, {stage.outputRecords():,} rows written"
            )
    return seconds


def speed(folder: Path, log: str) -> None:
    jobs: dict[str, Callable[[DataFrame], DataFrame]] = {
        "itemsim": partial(itemsim.spark.similarity, k=K),
        "self-join": self_join,
    }
    warm_up = generate(folder, "tiny", 0.2)
    with local_cluster(EXECUTOR_MEGABYTES) as spark:
        for name, job in jobs.items():
            run(spark, f"{name}, warming up", job, warm_up, folder / name)
        seconds = {name: run(spark, name, job, log, folder / name) for name, job in jobs.items()}
    ours, theirs = (itemsim.read_neighbors(folder / name).to_arrow() for name in jobs)
    assert ours["item"] == theirs["item"], "the lists differ in length"
    np.testing.assert_allclose(ours["score"], theirs["score"], rtol=1e-5)
    print(f"the results agree; itemsim is {seconds['self-join'] / seconds['itemsim']:.1f} times as fast")


def peak_megabytes(process_id: int) -> float:
    status = Path(f"/proc/{process_id}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6


def memory(folder: Path, log: str, shard_counts: list[int]) -> None:
    """The most shards come first, because Spark keeps its Python workers, and they keep their peaks."""
    with local_cluster(EXECUTOR_MEGABYTES) as spark:
        for shards in sorted(shard_counts, reverse=True):
            run(spark, f"{shards} shards", partial(itemsim.spark.similarity, k=K, shards=shards), log, folder / "out")
            peak = max(peak_megabytes(worker.pid) for worker in started_processes("pyspark.daemon"))
            print(f"  the largest task's process peaked at {peak:,.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["speed", "memory"])
    parser.add_argument("--shape", default="movies-1m", help="as for itemsim generate (movies-1m)")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the number of users (1)")
    parser.add_argument("--shards", type=int, nargs="+", default=[1, 4, 16, 64], help="for memory (1 4 16 64)")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        log = generate(folder, arguments.shape, arguments.scale)
        if arguments.what == "speed":
            return speed(folder, log)
        memory(folder, log, arguments.shards)


if __name__ == "__main__":
    main()
