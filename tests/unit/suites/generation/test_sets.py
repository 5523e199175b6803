"""The shapes and values of generated inputs."""

from ort_parity.core.values.arrays import as_plain
from ort_parity.core.values.element_types import TYPES
from ort_parity.core.values.value_types import TensorType
from ort_parity.suites.generation.sets import generate_feeds
from ort_parity.suites.generation.shapes import choose_shapes
from ort_parity.suites.spec import ModelSpec


def test_generated_shapes():
    def shapes(given=None, **declared):
        return choose_shapes({name: TensorType("float32", shape) for name, shape in declared.items()}, given or {})

    assert shapes({"ids": [8, 128]}, ids=("batch", "length"), mask=("batch", "length")) == {
        "ids": (8, 128),
        "mask": (8, 128),
    }
    assert shapes(image=(None, 3, None, None)) == {"image": (1, 3, 224, 224)}
    assert shapes({"past": [5]}, past=("past",), mask=("past + 1",)) == {"past": (5,), "mask": (6,)}


def test_generated_values():
    def feed(**options):
        types = {name: TensorType(name, (200,)) for name in ("int64", "uint8", "float32", "string", "bool")}
        return {name: as_plain(value) for name, value in generate_feeds(types, ModelSpec(None, **options))[0].items()}

    plain, ranged = feed(), feed(val_range={"": (-3, 3), "float32": (10, 11)})
    assert set(plain["int64"]) == set(plain["bool"]) == {0, 1}
    assert 0 <= plain["float32"].min() < plain["float32"].max() < 1
    assert "\U0001f600" in plain["string"][0]
    assert (set(ranged["int64"]), set(ranged["uint8"])) == (set(range(-3, 4)), set(range(4)))
    assert 10 <= ranged["float32"].min() < ranged["float32"].max() <= 11
    assert (feed()["float32"] == plain["float32"]).all()
    assert (feed(seed=2)["float32"] != plain["float32"]).any()


def test_the_default_range_suits_every_type():
    (feed,) = generate_feeds({name: TensorType(name, (4,)) for name in TYPES}, ModelSpec(None))
    assert {name: value.type for name, value in feed.items()} == {name: name for name in TYPES}
