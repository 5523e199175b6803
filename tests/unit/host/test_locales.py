import pytest

from ort_parity.host.locales import charmap_of


@pytest.mark.parametrize(
    ("name", "charmap"), [("en_US.utf-8", "UTF-8"), ("de_DE.utf8", "UTF-8"), ("de_DE.iso88591", "ISO-8859-1")]
)
def test_a_character_set_is_spelt_as_localedef_knows_it(name, charmap):
    assert charmap_of(name) == charmap
