"""Dealing checks out to shards."""

from ort_parity.core.selection import ids_in_shard


def test_shards_are_stable_and_balanced():
    ids = [f"family/{number}" for number in range(100)]
    shards = [ids_in_shard(ids, (number, 7)) for number in range(1, 8)]
    assert sorted(id for shard in shards for id in shard) == sorted(ids)
    assert {len(shard) for shard in shards} == {14, 15}
    assert ids_in_shard(ids[::-1], (3, 7)) == shards[2]
