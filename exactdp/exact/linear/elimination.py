"""Sparse Gaussian elimination: exact with Fractions, and as precise as wanted with Decimals."""

from collections.abc import Iterable
from decimal import Decimal
from fractions import Fraction
from heapq import heapify, heappop, heappush
from typing import Generic, TypeVar

from exactdp.support.progress import progress

N = TypeVar("N", Fraction, Decimal)

# A pivot may be this many times smaller than its column's largest entry, if its row is shorter.
_PIVOT_SLACK = 16
_QUICK_ROWS = 50  # Up to here, a progress bar would take longer than the work.


class Elimination(Generic[N]):
    """Takes over `rows`, which map columns to entries. If singular, raises an ArithmeticError."""

    def __init__(self, rows: list[dict[int, N]]) -> None:
        self.rows: list[dict[int, N]] = rows
        self.holders: list[set[int]] = [set() for _ in rows]  # By column: rows not yet pivots.
        for i, row in enumerate(rows):
            for column in row:
                self.holders[column].add(i)
        # The column, the pivot's row, the pivot, and the multiple taken from each other row.
        self.steps: list[tuple[int, int, N, dict[int, N]]] = []
        columns = self._sparsest_columns()
        if len(rows) > _QUICK_ROWS:
            columns = progress(columns, "Eliminating", "unknowns", len(rows))
        for column in columns:
            self._eliminate(column)

    def _sparsest_columns(self) -> Iterable[int]:
        """Taking the emptiest column first keeps the rows short."""
        heap = [(len(rows), column) for column, rows in enumerate(self.holders)]
        heapify(heap)
        done = set()
        while heap:
            count, column = heappop(heap)
            if column not in done and count == len(self.holders[column]):
                done.add(column)
                yield column
                for changed in self.rows[self.steps[-1][1]]:
                    heappush(heap, (len(self.holders[changed]), changed))

    def _eliminate(self, column: int) -> None:
        rows, holders = self.rows, self.holders
        entries = {i: rows[i].pop(column) for i in holders[column]}
        least = max(map(abs, entries.values())) / _PIVOT_SLACK
        lead = min((len(rows[i]), i) for i, entry in entries.items() if abs(entry) >= least)[1]
        pivot = entries.pop(lead)
        multiples = {i: entry / pivot for i, entry in entries.items()}
        for i, multiple in multiples.items():
            row = rows[i]
            for j, entry in rows[lead].items():
                row[j] = row.get(j, 0) - multiple * entry
        for j in rows[lead]:
            holders[j].remove(lead)
            holders[j].update(multiples)
        self.steps.append((column, lead, pivot, multiples))

    def solve(self, rhs: list[N]) -> list[N]:
        b, x = rhs.copy(), rhs.copy()
        for _, lead, _, multiples in self.steps:
            for i, multiple in multiples.items():
                b[i] -= multiple * b[lead]
        for column, lead, pivot, _ in reversed(self.steps):
            x[column] = (b[lead] - sum([a * x[j] for j, a in self.rows[lead].items()])) / pivot
        return x


def fraction_free(rows: list[dict[int, int]], rhs: list[int]) -> tuple[list[int], int]:
    """For a few unknowns: their numerators and common denominator, by Bareiss's elimination.

    Each entry stays a minor of the system, so every division is exact, and no gcd is needed.
    """
    size, previous = len(rows), 1
    table = [[*(row.get(j, 0) for j in range(size)), b] for row, b in zip(rows, rhs, strict=True)]
    for k in range(size):
        lead = next(i for i in range(k, size) if table[i][k])
        table[k], table[lead] = table[lead], table[k]
        pivot, rest = table[k][k], table[k][k + 1 :]
        for row in (*table[:k], *table[k + 1 :]):
            pairs = zip(row[k + 1 :], rest, strict=True)
            row[k + 1 :] = [(pivot * a - row[k] * b) // previous for a, b in pairs]
        previous = pivot
    return [row[size] if previous > 0 else -row[size] for row in table], abs(previous)
