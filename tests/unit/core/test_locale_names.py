"""Locales' names are taken as people type them."""

import pytest

from ort_parity.core.locale_names import usual_locale_name
from ort_parity.errors import InputError


@pytest.mark.parametrize(
    ("typed", "usual"),
    [
        *((typed, "de_DE.UTF-8") for typed in ("de_DE", "de-DE", "de_de", "de_DE.utf8", "DE-de.utf-8", "de_DE.UTF-8")),
        ("de_DE.ISO-8859-1", "de_DE.ISO-8859-1"),
        ("de_DE@euro", "de_DE@euro"),
        ("POSIX", "C"),
        ("c", "C"),
        ("C.utf8", "C.UTF-8"),
    ],
)
def test_a_name_gets_its_usual_spelling(typed, usual):
    assert usual_locale_name(typed) == usual


@pytest.mark.parametrize(
    ("typed", "hint"),
    [
        ("de_DEE", "de_DE.UTF-8"),
        ("tr_TX.UTF-8", "tr_TR.UTF-8"),
        ("sv", "sv_SE.UTF-8"),
        ("german", "de_DE.UTF-8"),
        ("../../../nowhere", "such as"),
        ("\0\udc80", "such as"),
        ("x" * 5000, "such as"),
        ("", "such as"),
    ],
    ids=range(8),
)
def test_a_name_that_no_locale_has_is_refused_with_the_nearest(typed, hint):
    with pytest.raises(InputError, match="There is no locale") as refusal:
        usual_locale_name(typed)
    assert hint in refusal.value.remedy
