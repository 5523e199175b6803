"""Which of the machine's Javas will do."""

import pytest

from ort_parity.java import toolchain


@pytest.mark.parametrize(
    ("release", "will_do"),
    [
        ('IMPLEMENTOR="x"\nJAVA_VERSION="17.0.4.1"\nJAVA_VERSION_DATE="2022-08-12"', True),
        ('JAVA_VERSION="11"', True),
        ('JAVA_VERSION="25-ea"', True),
        ('JAVA_VERSION="1.8.0_392"', False),
        ('JAVA_VERSION="unknown"', False),
        ("", False),
    ],
)
def test_java_home_is_used_if_it_is_new_enough(tmp_path, monkeypatch, release, will_do):
    (tmp_path / toolchain.JVM_LIBRARY).parent.mkdir(parents=True)
    (tmp_path / toolchain.JVM_LIBRARY).touch()
    (tmp_path / "release").write_text(release)
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(toolchain, "provision_jdk", lambda cache: "fetched")
    assert toolchain.find_java_home(None, needs_compiler=False) == (tmp_path if will_do else "fetched")
    assert toolchain.find_java_home(None, needs_compiler=True) == "fetched"
