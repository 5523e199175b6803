"""Makes rows that take chosen paths through a model's trees.

Each row starts with every column free. It is then given a path in one tree after another, and each path that it can
still take narrows its columns' ranges. All the rows are worked on at once.
"""

from collections.abc import Sequence

import numpy as np

from ort_parity.core.values.arrays import NDArray
from ort_parity.suites.generation.clues import Splits
from ort_parity.suites.generation.recipes import Recipe, Values
from ort_parity.suites.generation.values.request import Request

# Each row is offered enough paths for every target to come up a few times, within these bounds.
_OFFERS_OF_EACH_TARGET = 4
_FEWEST_PATHS = 8
_MOST_PATHS = 48
_MOST_OFFERS = 8192
_DEEPEST_PATH = 64
# A larger batch repeats these rows.
_MOST_CELLS = 1 << 20
_MOST_ROWS = 2048


def draw_tree_rows(
    splits: Splits, requests: Sequence[Request], recipe: Recipe, random: np.random.Generator
) -> dict[str, NDArray]:
    """By input: a table with NaN in the columns that no tree looks at."""
    used = np.flatnonzero(np.bincount(splits.columns[splits.columns >= 0]))
    rows = min(max((request.rows for request in requests), default=0), _MOST_ROWS, _MOST_CELLS // max(len(used), 1))
    if not rows or not len(used):
        return {}
    ranges = _Ranges(splits, used, rows)
    is_on_thresholds = recipe.values is Values.THRESHOLDS
    has_threshold = (splits.columns >= 0) & (np.isfinite(splits.lows) | np.isfinite(splits.highs))
    targets = np.flatnonzero(has_threshold if is_on_thresholds else splits.ends_in_leaf)
    waiting = np.zeros(0, np.int64)
    paths = min(max(_OFFERS_OF_EACH_TARGET * len(targets) // rows, _FEWEST_PATHS), _MOST_PATHS, _MOST_OFFERS // rows)
    if recipe.values not in (Values.LEAVES, Values.THRESHOLDS):
        # These rows need only be plausible, since some of their values are then replaced.
        paths = min(paths, _FEWEST_PATHS)
    for _ in range(paths if len(targets) else 0):
        if len(waiting) < rows:
            waiting = np.concatenate([waiting, np.resize(random.permutation(targets), max(rows, len(targets)))])
        chosen = random.permutation(waiting[:rows])
        is_taken = ranges.take(chosen, pin=is_on_thresholds)
        # A path that did not suit its row is offered to another.
        waiting = np.concatenate([chosen[~is_taken][: rows // 2], waiting[rows:], chosen[~is_taken][rows // 2 :]])
    table = ranges.values(random, 1 if is_on_thresholds else 0.3)
    tables = {}
    for request in requests:
        first, width = request.clues.first_column, request.clues.width
        own = (used >= first) & (used < first + width)
        part = np.full((request.rows, width), np.nan)
        part[:, used[own] - first] = table[np.arange(request.rows) % rows][:, own]
        tables[request.name] = part
    return tables


class _Ranges:
    """The range that each row still has for each column that the trees use."""

    def __init__(self, splits: Splits, used: NDArray, rows: int) -> None:
        self._splits = splits
        self._used = len(used)
        # One more column takes the splits on features that are no input's.
        self._columns = np.where(splits.columns >= 0, np.searchsorted(used, splits.columns), len(used))
        self._lows = np.full((rows, len(used) + 1), -np.inf)
        self._highs = np.full((rows, len(used) + 1), np.inf)

    def take(self, branches: NDArray, *, pin: bool) -> NDArray:
        """Sends each row down to its branch, if it can still go there, and says which could.

        With `pin`, the row also gets the value that only just takes that last branch.
        """
        splits = self._splits
        lows, highs = self._lows.copy(), self._highs.copy()
        rows = np.arange(len(branches))
        is_possible = np.ones(len(branches), bool)
        for depth in range(_DEEPEST_PATH):
            columns, low, high = self._columns[branches], splits.lows[branches], splits.highs[branches]
            if pin and depth == 0:
                low = high = np.where(np.isfinite(low), low, high)
            low, high = np.maximum(lows[rows, columns], low), np.minimum(highs[rows, columns], high)
            lows[rows, columns], highs[rows, columns] = low, high
            is_possible[rows[low > high]] = False
            has_parent = splits.parents[branches] >= 0
            rows, branches = rows[has_parent], splits.parents[branches[has_parent]]
            if not len(rows):
                break
        self._lows[is_possible], self._highs[is_possible] = lows[is_possible], highs[is_possible]
        return is_possible

    def values(self, random: np.random.Generator, share_on_ends: float) -> NDArray:
        """A value from each range: on one of its ends, or else near one of its column's thresholds if it can be."""
        splits = self._splits
        ends = np.where(np.isfinite(splits.lows), splits.lows, splits.highs)
        is_usable = np.isfinite(ends) & (splits.columns >= 0)
        columns, ends = self._columns[is_usable], ends[is_usable]
        order = np.lexsort((ends, columns))
        # The extra one is for a column that has no threshold.
        ends = np.append(ends[order], 0)
        counts = np.bincount(columns, minlength=self._used)
        starts = np.cumsum(counts) - counts
        least, greatest = ends[starts], ends[np.maximum(starts + counts - 1, 0)]
        # Where all thresholds are alike, their size is the only hint of a scale.
        is_narrow = greatest - least <= np.abs(greatest) / 1024
        margin = np.where(is_narrow, np.maximum(np.abs(greatest), 1), (greatest - least) / 4)
        lows, highs = self._lows[:, :-1], self._highs[:, :-1]
        picks = ends[starts + (random.random(lows.shape) * counts).astype(np.int64)]
        near = picks + (random.random(lows.shape) - 0.5) * margin
        floor = np.where(np.isfinite(lows), lows, np.minimum(least, highs) - margin)
        ceiling = np.where(np.isfinite(highs), highs, np.maximum(greatest, lows) + margin)
        anywhere = floor + (ceiling - floor) * random.random(lows.shape)
        inside = np.where((near >= lows) & (near <= highs), near, anywhere)
        on_end = np.where(np.isinf(highs) | (np.isfinite(lows) & (random.random(lows.shape) < 0.5)), lows, highs)
        return np.asarray(np.where(np.isfinite(on_end) & (random.random(lows.shape) < share_on_ends), on_end, inside))
