"""The pool, with no binding started."""

from ort_parity.execute.pool import WorkerPool
from ort_parity.execute.threads import in_background


def test_the_caller_can_fill_an_empty_cache_before_it_confirms(tmp_path, monkeypatch):
    """`run onnx` makes its checks in the cache, and confirms only once it has them."""
    monkeypatch.setenv("ORT_PARITY_CACHE", str(tmp_path))
    announced = []
    with WorkerPool(announced.append) as pool:
        building = in_background(
            lambda: pool.cache.entry("cases", 1, "building cases", lambda builder: (builder.out / "a").touch())
        )
        assert building.result(timeout=10).is_dir()
    assert announced == ["building cases"]
