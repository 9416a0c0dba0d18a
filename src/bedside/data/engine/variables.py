"""An engine's subgroups, sites, periods and cohorts, from each column's distinct values."""

from typing import TYPE_CHECKING, Any, NamedTuple

import narwhals as nw
import numpy as np

from bedside.data.column import folded
from bedside.data.engine.columns import Columns, Distinct
from bedside.data.grouping import Grouping
from bedside.data.patients import Floats, Labels
from bedside.data.quantities import numbers
from bedside.data.timing import dates

if TYPE_CHECKING:
    from bedside.study import Study


class Variable(NamedTuple):
    """A column of groups."""

    values: Distinct
    labels: Labels


def variables(
    study: "Study", columns: Columns, outcome: Distinct
) -> tuple[dict[str, Variable], Variable | None]:
    """The groups and the cohorts. Each column has its own distinct values, so each is converted alone."""
    nothing: dict[str, Any] = {"by": (), "cuts": {}, "site": None, "period": None}

    def grouping(values: Distinct, *, dated: bool = False, **keys: Any) -> Grouping:
        column = values.column
        days = dates(column, study.date_format) if dated else None
        return Grouping(
            study.model_copy(update=nothing | keys), {column.name: column}, days, values.patients, None
        )

    groups: dict[str, Variable] = {}
    cuts = {folded(name): edges for name, edges in study.cuts.items()}
    for name in study.subgroups:
        if folded(name) not in map(folded, groups):
            edges = cuts.get(folded(name))
            cut = _cut(columns, name, np.array(edges)) if edges and columns.is_numeric(name) else None
            values = columns.distinct(name, cut)
            labels = grouping(values, by=(name,), cuts={name: edges} if edges else {}).groups()[name]
            groups[name] = Variable(values, labels)
    if study.site:
        values = columns.distinct(study.site)
        groups[study.site] = Variable(values, grouping(values, site=study.site).groups()[study.site])
    source = None
    if study.date:
        days = columns.distinct(study.date, by_day=True)
        dated = grouping(days, dated=True, period=study.period)
        groups |= {name: Variable(days, labels) for name, labels in dated.groups().items()}
        source = (days, dated) if study.split_date else None
    if source is None:  # without cohorts, it only refuses a table of prevalences
        values = columns.distinct(study.cohort) if study.cohort else outcome
        source = values, grouping(values)
    cohorts = source[1].cohorts()
    return groups, cohorts and Variable(source[0], cohorts)


def _cut(columns: Columns, name: str, edges: Floats) -> nw.Expr:
    """How many of the edges a row's value reaches. Infinite values stay apart, to be refused."""
    quantity = columns.quantity(name, numbers, (-np.inf, np.inf))
    least = [np.finfo(np.float64).min.item(), *quantity.least_reaching(edges).tolist(), np.inf]
    reached = [(quantity.stored >= edge).cast(nw.Int64) for edge in least]
    return nw.when(~quantity.stored.is_null()).then(nw.sum_horizontal(*reached).cast(nw.Int64))
