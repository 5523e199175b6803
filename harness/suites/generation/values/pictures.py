"""Paints pictures with things in them. In noise, a detector finds nothing and a classifier always sees the same."""

import numpy as np

from ort_parity.core.values.arrays import NDArray
from ort_parity.suites.generation.recipes import Values
from ort_parity.suites.generation.roles import channel_axis
from ort_parity.suites.generation.values.numbers import uniform
from ort_parity.suites.generation.values.request import Request

# A larger image, or a larger batch, repeats what was painted.
_LONGEST_SIDE = 640
_MOST_PICTURES = 4
# Letters of 3 by 5 cells, row by row.
_LETTERS = (
    "010101111101101 110101110101110 111100100100111 111100110100111 101101111101101 111010010010111 "
    "100100100100111 111101101101111 111101111100100 111100111001111 111010010010010 101101101101111 "
    "111001111100111 111001111001111 101101111001001 111001010010010"
)
_GLYPHS = np.array([[cell == "1" for cell in letter] for letter in _LETTERS.split()]).reshape(-1, 5, 3)
_STOP = [9, 10, 7, 8]
_WHITE = (0.96, 0.96, 0.94)
_DARK = (0.08, 0.07, 0.07)


def draw_images(request: Request) -> NDArray:
    """Pictures of the input's shape, with values from 0 to 1."""
    shape = request.shape
    channels_at = channel_axis(request.clues.shape)
    assert channels_at is not None
    height, width = [size for axis, size in enumerate(shape) if axis != channels_at][-2:]
    items = shape[0] if len(shape) == 4 else 1
    # A model that takes bytes sees nothing in the other sets, so it starts from the first picture again.
    first = request.recipe.repeat if request.recipe.values is Values.BYTES else request.recipe.turn
    turns = range(first, first + min(items, _MOST_PICTURES))
    pictures = np.stack([_picture(request.random, height, width, turn) for turn in turns])
    pictures = pictures[np.arange(items) % len(pictures)][:, np.arange(shape[channels_at]) % 3]
    # Grain, so that no two pixels and no two items are alike.
    pictures = pictures * np.float32(0.96) + uniform(request.random, pictures.shape) * np.float32(0.04)
    return np.asarray(np.moveaxis(pictures, 1, channels_at - len(shape)))


def pixel_range(request: Request) -> tuple[float, float]:
    """The values of black and of white. For floats that the graph does not normalise, each recipe has its own guess."""
    if not request.is_float:
        return (-128, 127) if request.element == "int8" else (0, 255)
    takes_bytes = (request.clues.spreads > 16).any() or (request.clues.centers > 16).any()
    values = request.recipe.values
    if request.model.needs_dim_pixels(request.clues) and not takes_bytes:
        return 0, 1
    if values is Values.BYTES or takes_bytes:
        return (-64, 255) if values is Values.WIDE else (0, 255)
    if values is Values.WIDE:
        return -2.5, 2.5
    return (-1, 1) if values is Values.SIGNED else (0, 1)


def _picture(random: np.random.Generator, height: int, width: int, turn: int) -> NDArray:
    canvas = _Canvas(random, min(height, _LONGEST_SIDE), min(width, _LONGEST_SIDE))
    if width >= 3 * height:
        canvas.line_of_text()
    else:
        (canvas.street, canvas.portrait, canvas.clutter, canvas.page)[turn % 4]()
    pixels = canvas.pixels
    if pixels.shape[1:] == (height, width):
        return pixels
    rows = np.arange(height) * pixels.shape[1] // height
    columns = np.arange(width) * pixels.shape[2] // width
    return pixels[:, rows][:, :, columns]


class _Canvas:
    """Red, green and blue planes. Places and sizes are fractions of the height and the width."""

    def __init__(self, random: np.random.Generator, height: int, width: int) -> None:
        self._random = random
        self._height, self._width = height, width
        top, bottom = uniform(random, (2, 3, 1, 1)) * 0.5 + 0.3
        down = (np.arange(height, dtype=np.float32) / height)[:, None]
        self.pixels: NDArray = np.repeat(top + (bottom - top) * down, width, axis=2)

    def street(self) -> None:
        """A stop sign, a traffic light and a person."""
        self._box(0.7, 0, 1, 1, (0.35, 0.35, 0.33))
        self._stop_sign(0.28 + self._number() * 0.06, 0.24 + self._number() * 0.06, 0.2)
        self._box(0.05, 0.82, 0.41, 0.95, _DARK)
        for place, colour in enumerate(((0.95, 0.1, 0.1), (0.95, 0.75, 0.1), (0.1, 0.85, 0.4))):
            self._oval(0.115 + place * 0.115, 0.885, 0.045, 0.045, colour)
        self._person(0.52, 0.64, 0.14)
        self._caption()

    def portrait(self) -> None:
        """A head and shoulders, with a clock and a sign behind them."""
        self._clock(0.17, 0.15, 0.13)
        self._stop_sign(0.17, 0.85, 0.13)
        self._person(0.44 + self._number() * 0.06, 0.47 + self._number() * 0.06, 0.19 + self._number() * 0.04)
        self._caption()

    def page(self) -> None:
        """Lines of dark letters on white."""
        self._box(0, 0, 1, 1, _WHITE)
        lines = min(max(self._height // 40, 1), 8)
        for line in range(lines):
            self._text((line + 0.3) / lines, 0.06, (line + 0.7) / lines, 0.6 + self._number() * 0.35, _DARK)

    def line_of_text(self) -> None:
        """One line, as a reader of text is given it."""
        self._box(0, 0, 1, 1, _WHITE)
        self._text(0.18, 0.02, 0.82, 0.98, _DARK)

    def clutter(self) -> None:
        """Boxes and balls of every colour and size, on a rough ground."""
        self.pixels = self.pixels * np.float32(0.7) + uniform(self._random, self.pixels.shape) * np.float32(0.3)
        for index in range(14):
            y, x, tall, wide, red, green, blue = uniform(self._random, (7,)).tolist()
            size = 0.3 / (1 + index / 4)
            if index % 2:
                self._oval(y, x, size * (0.4 + tall / 2), size * (0.4 + tall / 2), (red, green, blue))
            else:
                self._box(y - size * tall, x - size * wide, y + size, x + size / 2, (red, green, blue))
        self._stop_sign(0.2 + self._number() * 0.4, 0.78, 0.17)
        self._clock(0.2 + self._number() * 0.4, 0.25, 0.18)
        self._caption()

    def _caption(self) -> None:
        self._box(0.86, 0.02, 0.98, 0.5, _WHITE)
        self._text(0.89, 0.04, 0.95, 0.48, _DARK)

    def _stop_sign(self, y: float, x: float, size: float) -> None:
        self._box(y, x - size * 0.06, 0.9, x + size * 0.06, (0.55, 0.55, 0.55))
        self._octagon(y, x, size, _WHITE)
        self._octagon(y, x, size * 0.92, (0.78, 0.06, 0.1))
        self._text(y - size * 0.3, x - size * 0.75, y + size * 0.3, x + size * 0.85, _WHITE, _STOP)

    def _clock(self, y: float, x: float, size: float) -> None:
        self._oval(y, x, size, size, _DARK)
        self._oval(y, x, size * 0.9, size * 0.9, _WHITE)
        for down, across in ((0, 0.74), (0.37, 0.64), (0.64, 0.37)):
            for tall, wide in ((down, across), (across, -down), (-down, -across), (-across, down)):
                self._oval(y + size * tall, x + size * wide, size * 0.07, size * 0.07, _DARK)
        self._box(y - size * 0.62, x - size * 0.04, y + size * 0.05, x + size * 0.04, _DARK)
        self._box(y - size * 0.05, x, y + size * 0.05, x + size * 0.45, _DARK)

    def _person(self, y: float, x: float, size: float) -> None:
        tone = 0.75 + self._number() * 0.25
        skin, shade = (0.92 * tone, 0.72 * tone, 0.6 * tone), (0.74 * tone, 0.53 * tone, 0.43 * tone)
        hair = (0.16, 0.1, 0.06)
        self._oval(y + size * 2.6, x, size * 1.5, size * 1.5, (self._number() * 0.4, 0.2, 0.45))
        self._box(y + size * 0.6, x - size * 0.33, y + size * 1.25, x + size * 0.33, shade)
        self._oval(y - size * 0.25, x, size * 0.95, size * 0.85, hair)
        self._oval(y + size * 0.08, x, size * 0.92, size * 0.72, skin)
        for side in (-0.31 * size, 0.31 * size):
            self._oval(y - size * 0.1, x + side, size * 0.14, size * 0.22, shade)
            self._oval(y - size * 0.27, x + side, size * 0.04, size * 0.21, hair)
            self._oval(y - size * 0.08, x + side, size * 0.06, size * 0.14, _WHITE)
            self._oval(y - size * 0.08, x + side, size * 0.07, size * 0.07, _DARK)
        self._oval(y + size * 0.29, x, size * 0.07, size * 0.15, shade)
        self._oval(y + size * 0.56, x, size * 0.08, size * 0.27, (0.62, 0.25, 0.25))

    def _text(
        self,
        top: float,
        left: float,
        bottom: float,
        right: float,
        colour: tuple[float, ...],
        letters: list[int] | None = None,
    ) -> None:
        area = self._area(top, left, bottom, right)
        height, width = area.shape[1:]
        count = len(letters) if letters else max(1, width * 5 // max(height * 4, 1))
        glyphs = _GLYPHS[letters or self._random.integers(len(_GLYPHS), size=count)]
        cells = np.hstack(list(np.pad(glyphs, ((0, 0), (0, 0), (0, 1)))))
        rows = np.arange(height) * 5 // max(height, 1)
        columns = np.arange(width) * cells.shape[1] // max(width, 1)
        _paint(area, cells[rows][:, columns], colour)

    def _box(self, top: float, left: float, bottom: float, right: float, colour: tuple[float, ...]) -> None:
        self._area(top, left, bottom, right)[:] = np.array(colour)[:, None, None]

    def _oval(self, y: float, x: float, tall: float, wide: float, colour: tuple[float, ...]) -> None:
        area, down, across = self._around(y, x, tall, wide)
        _paint(area, down * down + across * across <= 1, colour)

    def _octagon(self, y: float, x: float, size: float, colour: tuple[float, ...]) -> None:
        area, down, across = self._around(y, x, size, size)
        _paint(area, np.abs(down) + np.abs(across) <= 1.42, colour)

    def _around(self, y: float, x: float, tall: float, wide: float) -> tuple[NDArray, NDArray, NDArray]:
        """The pixels around a point, and how far each row and column is from it, from -1 to 1."""
        rows, columns = _span(y - tall, y + tall, self._height), _span(x - wide, x + wide, self._width)
        down = ((np.arange(self._height)[rows] + 0.5) / self._height - y) / tall
        across = ((np.arange(self._width)[columns] + 0.5) / self._width - x) / wide
        return self.pixels[:, rows, columns], down[:, None], across

    def _area(self, top: float, left: float, bottom: float, right: float) -> NDArray:
        return self.pixels[:, _span(top, bottom, self._height), _span(left, right, self._width)]

    def _number(self) -> float:
        return float(self._random.random())


def _span(start: float, end: float, size: int) -> slice:
    return slice(max(round(start * size), 0), max(round(end * size), 0))


def _paint(area: NDArray, where: NDArray, colour: tuple[float, ...]) -> None:
    np.copyto(area, np.array(colour, area.dtype)[:, None, None], where=where)
