"""How alike each output of a model is over all the sets of inputs. One set may agree where the others do not."""

from collections.abc import Sequence

from ort_parity.core import labels
from ort_parity.core.values.tensor_store import Tensor
from ort_parity.core.wording import counted
from ort_parity.judge.compare.values import Mismatch, NamedValues, TensorPair
from ort_parity.judge.explain.measuring import measure
from ort_parity.judge.explain.similarity import Similarity, similarity_of_maps

_MOST_OUTPUTS = 3


def overall_similarity(mismatches: Sequence[Mismatch], left: NamedValues, right: NamedValues) -> str:
    """A sentence on the first few outputs that differ. Empty if it would only repeat what one difference says."""
    differing = [labels.parse(mismatch.name) for mismatch in mismatches]
    outputs = list(dict.fromkeys((label.variant, label.output) for label in differing))[:_MOST_OUTPUTS]
    names_by_output: dict[tuple[str, str], list[str]] = {output: [] for output in outputs}
    for name in left.values:
        label = labels.parse(name)
        if (label.variant, label.output) in names_by_output:
            names_by_output[label.variant, label.output].append(name)
    sets = max(map(len, names_by_output.values()))
    if sets == 1 and len(outputs) == 1:
        return ""
    phrases = []
    for (variant, output), names in names_by_output.items():
        figures = _figures(names, left, right)
        if figures:
            phrases.append(f"{variant}{output} ({figures})")
    return f"By output, over {counted(sets, 'set')} of inputs: {', '.join(phrases)}" if phrases else ""


def _figures(names: Sequence[str], left: NamedValues, right: NamedValues) -> str:
    """Empty if the output cannot be measured in some set, since the others would flatter it."""
    similarities = []
    cosines = []
    for name in names:
        similarity = _similarity(name, left, right)
        if similarity is None:
            return ""
        similarities.append(similarity)
        if left.values[name] != right.values[name]:
            cosines.append(similarity.cosine)
    if not similarities:
        return ""
    known = [cosine for cosine in cosines if cosine is not None]
    lowest = min(known) if known and len(known) == len(cosines) else None
    agreeing, rows = sum(each.agreeing for each in similarities), sum(each.rows for each in similarities)
    text = Similarity(lowest, agreeing, rows, max(similarities, key=lambda each: each.rows).row_noun).text
    return f"lowest {text}" if lowest is not None and len(names) > 1 else text


def _similarity(name: str, left: NamedValues, right: NamedValues) -> Similarity | None:
    first, second = left.values[name], right.values.get(name)
    if second is None:
        return None
    if not isinstance(first, Tensor) or not isinstance(second, Tensor):
        of_maps = similarity_of_maps(first, left.store, second, right.store)
        return of_maps if of_maps.text or first == second else None
    if (first.type, first.shape) != (second.type, second.shape):
        return None
    if 0 in first.shape:
        return Similarity()
    return measure(TensorPair(first, left.store, second, right.store, limits=None, symmetric=False)).similarity
