"""What is timed: logs, the cases on them, and the suites that group the cases."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

MAIN_SHAPES = ("movies-1m", "movies-25m", "movies-100m", "songs-48m", "shop-76m")
ODD_SHAPES = ("many-users", "all-share", "one-has-all")
COSINE_SHAPES = (*MAIN_SHAPES, "many-users")
ORDERS = ("user", "time", "shuffled")
MEASURES = ("itemcf", "cosine", "jaccard", "dice", "tversky", "dot", "lift", "llr", "rp3beta")
# Shapes that are small enough to run whole on any machine.
UNSCALED = ("tiny", "movies-1m")

Options = dict[str, str | int | float]


@dataclass(frozen=True)
class RealLog:
    reading: Options = field(default_factory=dict)
    has_ratings: bool = False  # or counts


# Public logs that --logs finds, by the end of their path.
REAL_LOGS = {
    "ratings.csv": RealLog(has_ratings=True),
    "user_artists.dat": RealLog(has_ratings=True),
    "online_retail.csv*": RealLog({"columns": "user=CustomerID,item=StockCode,rating=Quantity"}, has_ratings=True),
    "train.txt*": RealLog({"format": "lists"}),
    "beauty.txt*": RealLog({"format": "lists"}),
    "train.tsv*": RealLog({"columns": "user=SessionId,item=ItemId"}),
}


@dataclass(frozen=True)
class Log:
    shape: str
    scale: float = 1
    text_ids: bool = False
    order: str = "user"
    form: str = "csv"  # csv, json, jsonl, csv.gz, quoted.csv or dates.csv
    source: Path | None = None  # a real log, in place of a generated one
    stars: bool = False  # seeded ratings from 1 to 5, in place of the log's own

    @property
    def name(self) -> str:
        words = [
            self.shape,
            f"x{self.scale:g}" if self.scale != 1 else "",
            "text-ids" if self.text_ids else "",
            {"user": "", "time": "by-time"}.get(self.order, self.order),
            "stars" if self.stars else "",
        ]
        return "_".join(filter(None, words))


@dataclass(frozen=True)
class Case:
    """A whole case goes from files to files; any other from a matrix in memory to a result in memory."""

    log: Log
    task: str = "similarity"
    whole: bool = False
    options: Options = field(default_factory=dict)

    @property
    def title(self) -> str:
        options = "".join(f", {name} {value}" for name, value in self.options.items())
        scope = f"from {self.log.form}" if self.whole else "in memory"
        return f"{self.log.name}: {self.task} {scope}{options}"


def real_logs(folder: Path | None) -> Iterator[Log]:
    for pattern in REAL_LOGS if folder else ():
        for path in sorted(Path(folder or ".").rglob(pattern)):
            yield Log(path.parent.name, source=path)


def real_log_at(path: Path) -> RealLog:
    return next(log for pattern, log in REAL_LOGS.items() if path.match(pattern))


def with_ratings(log: Log) -> Log:
    return replace(log, stars=True) if log.source and not real_log_at(log.source).has_ratings else log


def suites(scale: float, folder: Path | None) -> dict[str, list[Case]]:
    """`scale` multiplies the users of the large shapes."""

    def log(shape: str) -> Log:
        return Log(shape, 1 if shape in UNSCALED else scale)

    def both_ways(source: Log) -> list[Case]:
        return [Case(source), Case(source, whole=True)]

    usual = [log("movies-1m"), log("movies-25m"), log("songs-48m")]
    swing: Options = {"measure": "swing"}
    capped: Options = {**swing, "max_item_users": 1000}
    cosine: Options = {"measure": "cosine"}
    rated: Options = {**cosine, "values": "rating"}
    measures: list[Options] = [{"measure": measure} for measure in MEASURES]
    measures += [{**cosine, "values": values} for values in ("rating", "tfidf", "bm25")]
    families: list[Options] = [{"measure": "itemcf"}, {"measure": "llr"}, rated, swing, capped]
    return {
        "main": [Case(log(shape)) for shape in MAIN_SHAPES],
        "cosine": [
            case
            for base in (*map(log, COSINE_SHAPES), *real_logs(folder))
            for case in (Case(base, options=cosine), Case(with_ratings(base), options=rated))
        ],
        "whole": [
            Case(variant, whole=True)
            for base in usual
            for variant in (
                base,
                *(replace(base, text_ids=True, order=order) for order in ORDERS),
                replace(base, form="json"),
            )
        ],
        "formats": [
            *(
                Case(replace(base, form=form), "read", True)
                for base in usual[:2]
                for form in ("csv", "json", "jsonl", "quoted.csv", "csv.gz")
            ),
            *(
                Case(replace(base, form=form), "read-times", True)
                for base in usual[:2]
                for form in ("csv", "dates.csv")
            ),
        ],
        "measures": [Case(base, options=options) for base in usual for options in measures],
        "swing": [
            Case(log("tiny"), options={**swing, "alpha": 0, "beta": 0.5}),
            Case(log("movies-1m"), options=swing),
            Case(log("movies-25m"), options=capped),
            Case(log("songs-48m"), options=capped),
            Case(log("shop-76m"), options=swing),
        ],
        "odd": [
            *(case for shape in ODD_SHAPES for case in both_ways(log(shape))),
            Case(replace(log("many-users"), text_ids=True, order="time"), whole=True),
        ],
        "k": [Case(base, options={"k": k}) for base in usual for k in (1, 10, 2000) if (k, base) != (2000, usual[2])],
        "recommend": [Case(base, task) for base in usual for task in ("recommend", "evaluate")],
        "commands": [
            Case(base, task, True)
            for base in usual[:2]
            for task in ("recommend", "evaluate", "tune", "split", "lookup", "inspect", "generate")
        ],
        "growth": [
            Case(replace(base, scale=base.scale * share), whole=True)
            for base in (*usual, log("many-users"))
            for share in (0.1, 1)
        ],
        "jobs": [Case(base, "jobs", True) for base in usual],
        "estimates": [
            Case(with_ratings(base) if options is rated else base, "estimate", options=options)
            for base in (*map(log, ("tiny", *MAIN_SHAPES, *ODD_SHAPES)), *real_logs(folder))
            for options in families
        ],
        "real": [
            case
            for base in real_logs(folder)
            for case in (*both_ways(base), Case(base, "recommend"), Case(base, "evaluate"))
        ],
    }
