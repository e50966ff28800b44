"""The first reading of the frame: which rows count, and what every later reading must give."""

import numpy as np
import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as sql

from itemsim._call import Call
from itemsim._errors import InputError
from itemsim._tables import find_columns
from itemsim.spark._tasks import Reading

# Users are hashed into buckets, and a block is a run of buckets.
_BUCKETS = 1 << 14
_DAY_AND_MONTH = r"^\s*(\d\d?)[/ -](\d\d?)[/ -]"


def survey(frame: DataFrame, block_rows: int, least_blocks: int, call: Call) -> tuple[DataFrame, Reading]:
    """The rows that have a user and an item, under their roles' names and with a `hash`, a block in each partition."""
    roles = find_columns(frame.columns, call.options, call.options.get("repeats") == "last")
    numbered = frame.toDF(*(f"c{at}" for at in range(len(frame.columns))))
    positions = {"user": roles.user, "item": roles.item, "rating": roles.rating, "time": roles.time}
    rows = numbered.select([sql.col(f"c{at}").alias(role) for role, at in positions.items() if at is not None])
    is_whole = _is_present(rows, "user") & _is_present(rows, "item")
    bucket, row_hash = sql.pmod(sql.hash("user"), _BUCKETS), _row_hash(rows)

    sums = rows.groupBy(sql.when(is_whole, bucket).alias("bucket"))
    table = sums.agg(sql.count("*").alias("rows"), sql.sum(row_hash).alias("hash")).toArrow()
    skipped = sum(table.filter(table["bucket"].is_null())["rows"].to_pylist())
    buckets, counts, hashes = (column.to_numpy() for column in table.drop_null().columns)
    if len(buckets) == 0:
        raise InputError("the frame has no rows" + (" with both a user and an item" if skipped else ""))
    if skipped:
        call.observer.warning(f"the frame: rows skipped for lack of a user or an item: {skipped}")

    blocks = min(max(-(-int(counts.sum()) // block_rows), least_blocks), _BUCKETS)
    totals = np.zeros((blocks, 2), np.int64)
    np.add.at(totals, buckets * blocks // _BUCKETS, np.column_stack([counts, hashes]))
    rows = rows.where(is_whole)
    by_user = rows.repartitionById(blocks, (bucket * blocks / _BUCKETS).cast("int")).withColumn("hash", row_hash)
    sent = {name: call.options[name] for name in call.options.keys() - {"only_items", "allow_neighbors"}}
    if "columns" in sent:
        sent["columns"] = "user=user,item=item"
    return by_user, Reading(sent, roles.ratings_are_counts, totals.tolist(), _telling_times(rows))


def _is_present(rows: DataFrame, role: str) -> Column:
    kind, ids = rows.schema[role].dataType.typeName(), sql.col(role)
    if kind in ("float", "double"):
        return ids.isNotNull() & ~sql.isnan(ids)
    return ids.isNotNull() & (sql.length(ids) > 0) if kind in ("string", "binary") else ids.isNotNull()


def _row_hash(rows: DataFrame) -> Column:
    """A rating that Spark added up may differ in its last bits from one reading to the next."""
    rounded = {"rating": "float"} if ("rating", "double") in rows.dtypes else {}
    return sql.hash(*(sql.col(name).cast(rounded.get(name, kind)) for name, kind in rows.dtypes))


def _telling_times(rows: DataFrame) -> pa.Array | None:
    """The few times that settle the whole column's unit, and its order of day and month."""
    kind = dict(rows.dtypes).get("time")
    if kind is None or kind.startswith(("timestamp", "date")):
        return None
    size = sql.abs(sql.nanvl(sql.col("time").try_cast("double"), sql.lit(None)))
    extremes = [size, -sql.nullif(size, sql.lit(0))]
    if kind == "string":
        extremes += [sql.regexp_extract("time", _DAY_AND_MONTH, group).try_cast("int") for group in (1, 2)]
    times = rows.select(sql.array(*(sql.max_by("time", extreme) for extreme in extremes))).toArrow()
    return times.column(0)[0].values.drop_null()
