"""Co-visitation from CSV to CSV: the command against Polars and DuckDB, after checking that their answers agree."""

from __future__ import annotations

import argparse
import csv
import importlib
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from agreement import ScoredList, difference
from processes import Failed, Unavailable, execute, measure

WINDOW, SECONDS, DECAY, BACKWARD, K = 20, 86_400, 0.9, 0.5, 20
# Each row is a step, which is all that the peers' shifts and row numbers can do.
OPTIONS = ["--measure", "covisit", "--order", "file", "--window", WINDOW, "--time-window", f"{SECONDS}s", "-k", K]
ONE_ITEM_IN = 997  # is compared


def with_polars(log: str, columns: list[str], output: str) -> None:
    """Shifts the sorted rows against themselves, which beats a join."""
    pl = importlib.import_module("polars")
    user, item, time, other, term = map(pl.col, ["user", "item", "time", "neighbor", "term"])
    names = dict(zip(columns, ["user", "item", "time"], strict=True))
    rows = pl.read_csv(log, columns=columns, schema_overrides=dict.fromkeys(columns[:2], pl.Int32)).rename(names)
    rows = rows.sort("user", "time", maintain_order=True)
    rows = rows.with_columns(weight=(1 / pl.len().over("user").log1p()).cast(pl.Float32))
    roots = rows.lazy().group_by("item").agg(root=user.n_unique().sqrt())
    terms = []
    for steps in range(1, WINDOW + 1):
        is_near = (user.shift(-steps) == user) & (time.shift(-steps) - time < SECONDS) & (other != item)
        ahead = rows.with_columns(neighbor=item.shift(-steps)).filter(is_near)
        ahead = ahead.select("user", "item", "neighbor", term=pl.col("weight") * DECAY ** (steps - 1))
        terms += [ahead, ahead.select("user", item=other, neighbor=item, term=term * BACKWARD)]
    once = pl.concat(terms).lazy().group_by("user", "item", "neighbor").agg(term.max())
    sums = once.group_by("item", "neighbor").agg(term.sum())
    normed = sums.join(roots, on="item").join(roots, left_on="neighbor", right_on="item")
    scores = normed.select("item", "neighbor", score=term / (pl.col("root") * pl.col("root_right")))
    scores.filter(pl.col("score").rank("ordinal", descending=True).over("item") <= K).collect().write_csv(output)


def with_duckdb(log: str, columns: list[str], output: str) -> None:
    user, item, time = columns
    database = importlib.import_module("duckdb").connect()
    database.execute(f"create table log as select {user} u, {item} i, {time} t from read_csv(?)", [log])
    query = f"""
        with events as materialized (
            select *, row_number() over (partition by u order by t, rowid) step,
                1 / ln(1 + count(*) over (partition by u)) w
            from log),
        roots as materialized (select i, sqrt(count(distinct u)) root from log group by i),
        once as (
            select a.i, b.i j,
                max(a.w * pow({DECAY}, abs(b.step - a.step) - 1) * if(b.step < a.step, {BACKWARD}, 1)) term
            from events a join events b using (u)
            where a.i <> b.i and abs(b.step - a.step) <= {WINDOW} and abs(b.t - a.t) < {SECONDS}
            group by u, a.i, b.i),
        sums as (select i, j, sum(term) c from once group by i, j)
        select sums.i item, j neighbor, c / (own.root * other.root) score
        from sums join roots own on own.i = sums.i join roots other on other.i = j
        qualify row_number() over (partition by sums.i order by score desc) <= {K}"""
    database.sql(query).write_csv(output, header=True)


PEERS = {"polars": with_polars, "duckdb": with_duckdb}


def sample_of(path: Path) -> dict[str, ScoredList]:
    lists: dict[str, ScoredList] = defaultdict(list)
    with path.open() as file:
        for item, neighbor, score in csv.reader(file):
            if item.isdigit() and int(item) % ONE_ITEM_IN == 0:
                lists[item].append((neighbor, float(score)))
    return {item: sorted(entries, key=lambda entry: -entry[1]) for item, entries in lists.items()}


def compare(arguments: argparse.Namespace, folder: Path) -> bool:
    program, log, output = arguments.build / "itemsim", arguments.log or folder / "log.csv", folder / "lists.csv"
    if not arguments.log:
        execute([program, "generate", "--shape", "otto", "--user-scale", arguments.scale, "--order", "time", "-o", log])
    roles = "user={},item={},time={}".format(*arguments.columns)
    commands = {"itemsim": [program, "similarity", log, "--columns", roles, "--engine", "cpu", *OPTIONS, "-o", output]}
    for peer in arguments.peers:
        commands[peer] = [
            sys.executable,
            __file__,
            "--as-peer",
            peer,
            output,
            "--log",
            log,
            "--columns",
            *arguments.columns,
        ]

    answers, agreed = [], True
    for name, command in commands.items():
        try:
            runs = []
            for _ in range(arguments.repeats if name == "itemsim" else 1):
                output.unlink(missing_ok=True)
                runs.append(measure(arguments.build / "itemsim_bench", command, arguments.timeout, 0))
        except (Failed, Unavailable) as reason:
            print(f"{name:8} {reason}")
            continue
        answers.append(sample_of(output))
        best = min(runs, key=lambda run: run.seconds)
        fault = difference(answers[0], answers[-1])
        print(f"{name:8}", f"DIFFERS: {fault}" if fault else f"{best.seconds:8.2f} s {best.peak_bytes / 1e6:8.0f} MB")
        agreed &= fault is None
    return agreed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument(
        "--scale", type=float, default=0.023, help="of the otto shape; the default gives 5 million rows"
    )
    parser.add_argument("--log", type=Path, help="a CSV file with whole numbers and Unix seconds, in its place")
    parser.add_argument("--columns", nargs=3, default=["user", "item", "timestamp"])
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS))
    parser.add_argument("--repeats", type=int, default=5, help="of itemsim; a peer takes long enough once")
    parser.add_argument("--timeout", type=float, default=900)
    parser.add_argument("--as-peer", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.as_peer:
        peer, output = arguments.as_peer
        PEERS[peer](str(arguments.log), arguments.columns, output)
        return 0
    with tempfile.TemporaryDirectory() as folder:
        return 0 if compare(arguments, Path(folder)) else 1


if __name__ == "__main__":
    sys.exit(main())
