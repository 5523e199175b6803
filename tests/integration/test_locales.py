"""Locales that the machine lacks are provided, and those that it has stay in reach."""

import os
import subprocess
import sys

import pytest

from ort_parity.errors import InputError, MachineError
from ort_parity.host import locales as host
from ort_parity.provision.cache import Cache
from ort_parity.provision.locales import LOCALE_ENTRY, locale_variables, provide_locale, provided_locales

# Rare enough that only a machine with every locale has them. Both have a decimal comma.
FAROESE, GREENLANDIC = "fo_FO.UTF-8", "kl_GL.UTF-8"

pytestmark = pytest.mark.skipif(host.machine_has(FAROESE), reason="this machine has every locale")


def decimal_point(variables, name=""):
    script = "import locale, sys; locale.setlocale(locale.LC_ALL, sys.argv[1]); print(locale.str(0.5)[1], end='')"
    return subprocess.check_output([sys.executable, "-c", script, name], env=os.environ | variables, text=True)


def test_nothing_is_provided_that_the_machine_has_or_that_is_not_asked_for(tmp_path, monkeypatch):
    monkeypatch.setenv("LANG", FAROESE)
    cache = Cache(root=tmp_path)
    assert locale_variables("", ["C"], cache) == {}
    assert locale_variables("C", ["", "en-US", "xx_YY.UTF-8", "../x", "a\0b", "é", "a" * 9000], cache) == {
        "LC_ALL": "C"
    }
    assert not list(tmp_path.iterdir())


def test_a_locale_that_the_machine_lacks_is_provided_under_every_spelling():
    cache = Cache()
    variables = locale_variables(FAROESE, ["kl_GL.utf8", "kl_GL", "C"], cache)
    for name in ("", GREENLANDIC, "kl_GL"):
        assert decimal_point(variables, name) == ","
    assert decimal_point(variables, "C.UTF-8") == "."
    assert provided_locales(FAROESE, ["kl_GL", "C", "nonsense"], cache) == [FAROESE, "kl_GL"]


@pytest.fixture
def without_sources(tmp_path, monkeypatch):
    """An empty cache, on a machine that has no `locales` package."""
    monkeypatch.setattr(host, "SOURCES", tmp_path / "nothing")
    return Cache(root=tmp_path / "cache")


def test_a_machine_with_no_sources_gets_it_from_conda_forge(without_sources):
    assert decimal_point(locale_variables(FAROESE, ["fo_FO.NO-SUCH"], without_sources)) == ","
    with pytest.raises(InputError, match=r"Did you mean fo_FO\.UTF-8"):
        locale_variables("fo_FO.NO-SUCH", [], without_sources)


@pytest.mark.parametrize("read_only", [False, True])
def test_the_locales_in_the_machines_archive_stay_in_reach(tmp_path, monkeypatch, read_only):
    if not host.compiling_command(GREENLANDIC):
        pytest.skip("this machine has no localedef to make an archive with")
    archive = tmp_path / "usr/lib/locale/locale-archive"
    archive.parent.mkdir(parents=True)
    own = provide_locale(GREENLANDIC, Cache()) / "kl_GL.utf8"
    subprocess.run(["localedef", f"--prefix={tmp_path}", "--add-to-archive", own], check=True)
    monkeypatch.setattr(host, "MACHINE_ARCHIVE", archive)
    monkeypatch.delenv("LOCPATH", raising=False)
    cache = Cache()
    provide_locale(FAROESE, cache)
    if read_only:
        # Root may write anywhere.
        monkeypatch.setattr(os, "access", lambda path, mode: path != cache.root)
    variables = locale_variables(FAROESE, [], cache)
    assert decimal_point(variables, GREENLANDIC) == ","
    assert variables["LOCPATH"].startswith(str(cache.root)) != read_only


def test_the_users_own_folders_stay_in_reach(monkeypatch):
    monkeypatch.setenv("LOCPATH", str(provide_locale(GREENLANDIC, Cache())))
    assert locale_variables(GREENLANDIC, [], Cache()) == {"LC_ALL": GREENLANDIC}
    assert decimal_point(locale_variables(FAROESE, [], Cache()), GREENLANDIC) == ","


def test_a_locale_in_another_c_librarys_format_is_the_machines_fault(tmp_path):
    cache = Cache(root=tmp_path)
    cache.entry(LOCALE_ENTRY, "fo_FO.utf8", "planting", lambda builder: (builder.out / "fo_FO.utf8").write_text("?"))
    with pytest.raises(MachineError, match=r"cannot load the locale fo_FO\.UTF-8.*locale-gen"):
        locale_variables(FAROESE, [], cache)
