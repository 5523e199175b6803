"""What a graph says about its inputs. An input's *columns* are the places on its last axis."""

from dataclasses import dataclass, field
from enum import Enum, auto

import numpy as np

from ort_parity.core.values.arrays import NDArray
from ort_parity.core.values.value_types import Dimension

_DEEP_LAYERS = 5


class Role(Enum):
    """What an input stands for."""

    NUMBERS = auto()
    TEXT = auto()
    FLAG = auto()
    IMAGE = auto()
    SOUND = auto()
    # Token ids, or other rows of a table.
    INDICES = auto()
    TOKEN_TYPES = auto()
    POSITIONS = auto()
    # 1 for a token, and 0 for padding.
    MASK = auto()
    # The other way round.
    PADDING_MASK = auto()
    LENGTHS = auto()
    # The number of past and new tokens, and that less one.
    TOKEN_COUNT = auto()
    LAST_POSITION = auto()
    # A decoder's past keys and values, and the flag that says whether there are any.
    PAST = auto()
    HAS_PAST = auto()
    # What a recurrent model carries from one call to the next.
    STATE = auto()
    SAMPLE_RATE = auto()
    IMAGE_SIZE = auto()
    # A factor near 1, such as a speed or a temperature.
    FACTOR = auto()
    # A number between 0 and 1, such as the least score of a box.
    FRACTION = auto()
    # The operands of single ops: Reshape's shape, Resize's scales, and an axis.
    NEW_SHAPE = auto()
    RESIZE_SCALES = auto()
    AXES = auto()


@dataclass(frozen=True)
class Landmark:
    """Constants that some columns are compared with, one for each column, in the input's own units."""

    columns: NDArray
    values: NDArray
    # True for a test of equality, and False for one of order.
    is_exact: bool
    decides_branch: bool
    # True if what is compared is a sum, a norm or a maximum of the values.
    is_of_summary: bool


@dataclass(frozen=True)
class SizeNeed:
    """What an op needs of an input's open sizes: an axis that is long enough, or elements that it can divide up."""

    axis: int = -1
    least: int = 0
    multiple: int = 1


@dataclass(frozen=True)
class Splits:
    """The branches of a model's trees. Each has a place in every array, and is a range that one column must lie in."""

    # The branch that leads to this one's node, or -1 at a root.
    parents: NDArray
    # Counted through all the inputs, from each one's `first_column`. It is -1 where the feature is no input's column.
    columns: NDArray
    lows: NDArray
    highs: NDArray
    ends_in_leaf: NDArray


@dataclass
class InputClues:
    """What the graph says about one input."""

    # As declared, with whatever the graph fixes filled in.
    shape: tuple[Dimension, ...]
    # 1 where the last axis is open or very long: that one column then stands for every element.
    width: int = 1
    first_column: int = 0
    role: Role | None = None
    # For lengths: the input and the axis that they measure.
    measures: tuple[str, int] | None = None
    # By column: the lowest and the highest value that a table has a row for.
    index_ranges: dict[int, tuple[int, int]] = field(default_factory=dict)
    # The input and the open axis that it indexes, whose size differs from set to set.
    indexes: tuple[str, int] | None = None
    size_needs: list[SizeNeed] = field(default_factory=list)
    # By column.
    categories: dict[int, list[float] | list[str]] = field(default_factory=dict)
    refuses_unknown: bool = False
    words: list[str] = field(default_factory=list)
    # Those of a map, which are its columns.
    keys: list[int] | list[str] = field(default_factory=list)
    landmarks: list[Landmark] = field(default_factory=list)
    # By column: the mean and the deviation that the graph's normalisation implies, or NaN.
    centers: NDArray = field(init=False)
    spreads: NDArray = field(init=False)
    # By column: what stands for a missing value, or infinity if nothing does.
    missing: NDArray = field(init=False)
    # Rows like those that the model was trained on, with NaN in the columns that they say nothing of.
    examples: NDArray | None = None
    # The values that would make a zero where none may be, as in an integer divisor.
    poles: list[float] = field(default_factory=list)
    # Set if the values can decide a tensor's size or a loop's length: how large they may safely be.
    largest_safe: float | None = None
    # True for a few integers, which may be a count, an offset or a mode.
    is_setting: bool = False
    ends_loop: bool = False
    may_index: bool = False
    # For integers that reach a table by way of more arithmetic than is followed: its rows.
    likely_rows: int = 0
    may_divide: bool = False
    decides_branch: bool = False
    feeds_trees: bool = False
    # True if a scaler, a classical model or a matrix of weights takes it as it is.
    is_feature: bool = False
    feeds_custom_op: bool = False
    # How many axes the first convolution slides over, or 0.
    convolved_axes: int = 0
    # The product of the strides that it goes through, and the shortest side that leaves anything after them.
    stride: int = 1
    least_side: int = 1
    # That product for an image's height, where the others are for its width.
    height_stride: int = 1

    def __post_init__(self) -> None:
        self.centers = np.full(self.width, np.nan)
        self.spreads = np.full(self.width, np.nan)
        self.missing = np.full(self.width, np.inf)

    @property
    def most_categories(self) -> int:
        """The length of its longest list of categories, or 0."""
        return max(map(len, self.categories.values()), default=0)

    @property
    def table_rows(self) -> int:
        """The rows of the longest table that it indexes, or 0."""
        return max((high - low + 1 for low, high in self.index_ranges.values()), default=0)

    def constants_by_column(self) -> tuple[NDArray, NDArray]:
        """The constants that decide no branch, sorted by column and with none twice, and how many each column has."""
        landmarks = [landmark for landmark in self.landmarks if not landmark.decides_branch]
        columns = np.concatenate([np.zeros(0, np.int64), *(landmark.columns for landmark in landmarks)])
        values = np.concatenate([np.zeros(0), *(landmark.values for landmark in landmarks)])
        order = np.lexsort((values, columns))
        columns, values = columns[order], values[order]
        is_new = (np.diff(columns, prepend=-1) != 0) | (np.diff(values, prepend=0) != 0)
        return values[is_new], np.bincount(columns[is_new], minlength=self.width)


@dataclass
class ModelClues:
    """What the graph says about all its inputs. It has every input that holds tensors."""

    inputs: dict[str, InputClues]
    splits: Splits | None = None
    # How many convolutions and matrix products it has.
    layers: int = 0
    has_half_floats: bool = False
    selects_boxes: bool = False
    # True if it answers each row with a map, which every binding is slow to read.
    gives_maps: bool = False
    # How many rows its smallest table of positions has.
    most_positions: int | None = None
    # The sizes that a branch compares a dimension with, each with its input and its axis.
    tested_sizes: list[tuple[str, int, int]] = field(default_factory=list)

    @property
    def is_deep(self) -> bool:
        """Whether it is a network of more than a few layers."""
        return self.layers >= _DEEP_LAYERS

    def needs_dim_pixels(self, image: InputClues) -> bool:
        """Whether large pixels could make a tensor huge. A deep detector's boxes decide sizes too, but stay small."""
        return image.largest_safe is not None and not self.is_deep
