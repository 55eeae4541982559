"""Ridge regression for a dozen unknowns, which is too little to need NumPy."""

from collections.abc import Iterable, Sequence
from operator import mul
from typing import NamedTuple


class Equation(NamedTuple):
    terms: Sequence[float]
    value: float

    def shortfall(self, solution: Sequence[float]) -> float:
        return self.value - dot(self.terms, solution)

    def times(self, weight: float) -> "Equation":
        return Equation([weight * term for term in self.terms], weight * self.value)


def dot(one: Iterable[float], other: Iterable[float]) -> float:
    return float(sum(map(mul, one, other)))


def solve(equations: Sequence[Equation], unknowns: int, ridge: float) -> list[float]:
    """Minimise the sum of the squared shortfalls, plus `ridge` times the solution's squares."""
    if not equations:
        return [0.0] * unknowns
    columns = [*zip(*(equation.terms for equation in equations), strict=True)]
    columns.append(tuple(equation.value for equation in equations))
    # The matrix is symmetric and positive definite: half of it will do, with no pivoting.
    rows = [[dot(columns[at], other) for other in columns[at:]] for at in range(unknowns)]
    for row in rows:
        row[0] += ridge
    for at, pivot in enumerate(rows):
        for offset in range(1, unknowns - at):
            if factor := pivot[offset] / pivot[0]:
                pairs = zip(rows[at + offset], pivot[offset:], strict=True)
                rows[at + offset] = [own - factor * theirs for own, theirs in pairs]
    solution: list[float] = []
    for row in reversed(rows):
        solution.insert(0, (row[-1] - dot(row[1:], solution)) / row[0])
    return solution
