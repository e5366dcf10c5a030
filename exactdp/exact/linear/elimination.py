"""Sparse Gaussian elimination: exact in integers, and as precise as wanted with Decimals."""

import math
from collections.abc import Iterable
from decimal import Decimal
from heapq import heapify, heappop, heappush

from exactdp.support.progress import progress

# A pivot may be this many times smaller than its column's largest entry, if its row is shorter.
_PIVOT_SLACK = 16
_QUICK_ROWS = 50  # Up to here, a progress bar would take longer than the work.
_RIGHT = -1  # The column of the right side.


class Elimination:
    """Takes over `rows`, which map columns to entries. If singular, raises an ArithmeticError."""

    def __init__(self, rows: list[dict[int, Decimal]]) -> None:
        self.rows: list[dict[int, Decimal]] = rows
        self.holders: list[set[int]] = [set() for _ in rows]  # By column: rows not yet pivots.
        for i, row in enumerate(rows):
            for column in row:
                self.holders[column].add(i)
        # The column, the pivot's row, the pivot, and the multiple taken from each other row.
        self.steps: list[tuple[int, int, Decimal, dict[int, Decimal]]] = []
        for column in _shown(self._sparsest_columns(), len(rows)):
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
        if not (pivot := entries.pop(lead)):
            raise ZeroDivisionError
        multiples = {i: entry / pivot for i, entry in entries.items()}
        for i, multiple in multiples.items():
            row = rows[i]
            for j, entry in rows[lead].items():
                row[j] = row.get(j, 0) - multiple * entry
        for j in rows[lead]:
            holders[j].remove(lead)
            holders[j].update(multiples)
        self.steps.append((column, lead, pivot, multiples))

    def solve(self, rhs: list[Decimal]) -> list[Decimal]:
        b, x = rhs.copy(), rhs.copy()
        for _, lead, _, multiples in self.steps:
            for i, multiple in multiples.items():
                b[i] -= multiple * b[lead]
        for column, lead, pivot, _ in reversed(self.steps):
            x[column] = (b[lead] - sum([a * x[j] for j, a in self.rows[lead].items()])) / pivot
        return x


def fraction_free(rows: list[dict[int, int]], rhs: list[int]) -> tuple[list[int], int]:
    """Solve a small or narrow system in integers: the numerators, and their common denominator."""
    by_last: list[list[dict[int, int]]] = [[] for _ in rows]  # The rows, by their last column.
    for row, b in zip(rows, rhs, strict=True):
        row = {j: a for j, a in row.items() if a} | {_RIGHT: b}
        by_last[max(row)].append(row)
    pivots = []
    # From the end of play, where rows are short.
    for column in _shown(reversed(range(len(rows))), len(rows)):
        pivot, *others = sorted(by_last.pop(), key=len)
        for other in others:
            row = _without(column, other, pivot)
            by_last[max(row)].append(row)
        pivots.append(pivot)
    numerators: list[int] = []
    denominator = 1
    for column, row in enumerate(reversed(pivots)):
        known = sum([a * numerators[j] for j, a in row.items() if _RIGHT < j < column])
        top, bottom = row.get(_RIGHT, 0) * denominator - known, row[column]
        shared = math.gcd(top, bottom) if bottom > 0 else -math.gcd(top, bottom)
        if (lacking := bottom // shared) > 1:
            numerators, denominator = [x * lacking for x in numerators], denominator * lacking
        numerators.append(top // shared)
    return numerators, denominator


def _without(column: int, row: dict[int, int], pivot: dict[int, int]) -> dict[int, int]:
    """A multiple of the row less one of the pivot, in lowest terms, so that it stays short."""
    shared = math.gcd(pivot[column], row[column])
    times, multiple = pivot[column] // shared, row[column] // shared
    sums = row.copy() if times == 1 else {j: times * a for j, a in row.items()}
    for j, a in pivot.items():
        if left := sums.pop(j, 0) - multiple * a:
            sums[j] = left
    shared = math.gcd(*sums.values())
    return sums if shared <= 1 else {j: a // shared for j, a in sums.items()}


def _shown(columns: Iterable[int], count: int) -> Iterable[int]:
    return progress(columns, "Eliminating", "unknowns", count) if count > _QUICK_ROWS else columns
