"""What `evaluate` and `tune` return."""

import os
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from itemsim import _core
from itemsim._call import Call
from itemsim._options import Path
from itemsim._tabular import Tabular, check_output


def values_of(figures: list[tuple[str, float, float]]) -> dict[str, float]:
    """A figure has a name, a value and a standard error."""
    return {name: value for name, value, _ in figures}


@dataclass(frozen=True)
class Evaluation(Tabular):
    """Figures by names such as "recall@10". The means run over `users`, which includes the other three counts."""

    metrics: dict[str, float]
    standard_errors: dict[str, float]
    users: int
    users_without_history: int
    users_without_recommendations: int
    users_without_test_items: int

    def __getitem__(self, name: str) -> float:
        return self.metrics[name]

    def to_arrow(self) -> pa.Table:
        errors = [self.standard_errors.get(name) for name in self.metrics]
        return pa.table({"metric": list(self.metrics), "value": list(self.metrics.values()), "standard_error": errors})


class Tuning(Tabular):
    """Every setting that was tried. Tables have a row for each, best first: its options, then its metrics."""

    def __init__(self, native: _core.Tuning, sources: tuple[Path | None, Path | None], weighs_events: bool) -> None:
        self._native = native
        self._sources = sources
        self._trials = native.trials
        # Where events are weighed, binary values are not the default.
        for options, _ in self._trials:
            if weighs_events and options["measure"] in _core.VALUED_MEASURES:
                options.setdefault("values", "binary")

    @property
    def best(self) -> dict[str, Any]:
        """The keyword arguments of `recommend` and `evaluate` that did best."""
        return dict(self._trials[0][0])

    @property
    def popular(self) -> dict[str, float]:
        """The metrics of recommending the items that have the most users."""
        return values_of(self._native.popular)

    def to_arrow(self) -> pa.Table:
        names = dict.fromkeys(name for options, _ in self._trials for name in options)
        ranked_by = self._native.ranked_by
        return pa.Table.from_pylist(
            [
                {name: options.get(name) for name in names}
                | values_of(figures)
                | {"standard_error": next(error for name, _, error in figures if name == ranked_by)}
                for options, figures in self._trials
            ]
        )

    def save_report(self, path: Path) -> None:
        """Writes one self-contained HTML page with plots."""
        for source in self._sources:
            check_output(path, source)
        train, validation = (
            os.fsencode(source or "a log in memory").decode(errors="replace") for source in self._sources
        )
        arguments = ", ".join(f"{name}={value!r}" for name, value in self.best.items())
        self._native.save_report(path, train, validation, f"itemsim.recommend(train, {arguments})", Call({}).native)

    def __repr__(self) -> str:
        name = self._native.ranked_by
        figure = values_of(self._trials[0][1])[name]
        return f"<Tuning: {len(self._trials):,} settings; the best has {name} {figure:.4f}: {self.best}>"
