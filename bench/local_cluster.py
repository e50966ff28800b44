"""A real Spark cluster on loopback: a master, and two executor processes with one core each."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from unittest import mock

import psutil
from pyspark.sql import SparkSession


@contextmanager
def local_cluster(executor_megabytes: int = 1024) -> Iterator[SparkSession]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        environment = {
            "SPARK_LOCAL_IP": "127.0.0.1",
            "SPARK_LOCAL_HOSTNAME": "127.0.0.1",
            "SPARK_LOCAL_DIRS": folder,
            "PYSPARK_PYTHON": sys.executable,
        }
        settings: dict[str, Any] = {
            "spark.master": f"local-cluster[2,1,{executor_megabytes}]",
            "spark.executor.memory": f"{executor_megabytes}m",
            "spark.scheduler.minRegisteredResourcesRatio": "1",
            "spark.cores.max": "2",
            "spark.sql.shuffle.partitions": "8",
            "spark.sql.warehouse.dir": folder,
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
        }
        with mock.patch.dict(os.environ, environment), SparkSession.builder.config(map=settings).getOrCreate() as spark:
            yield spark


def started_processes(word: str) -> list[psutil.Process]:
    """The descendants of this process that have `word` on their command line."""
    found = []
    for process in psutil.Process().children(recursive=True):
        try:
            if any(word in argument for argument in process.cmdline()):
                found.append(process)
        except psutil.NoSuchProcess:
            continue
    return found
