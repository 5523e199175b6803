"""The user's JVM options win over our tuning."""

import pytest

from ort_parity.errors import MachineError
from ort_parity.java import jvm_flags
from ort_parity.java.jvm_flags import OPTION_VARIABLES, options_in, worker_flags


@pytest.fixture(autouse=True)
def plain_machine(monkeypatch):
    for variable in OPTION_VARIABLES:
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setattr(jvm_flags, "address_space_limit", lambda: None)


@pytest.mark.parametrize("variable", OPTION_VARIABLES)
@pytest.mark.parametrize(
    ("options", "left_out"),
    [
        ("-Dx=-Xmx1g -Xss2m -XX:+UseContainerSupport", []),
        ("-XX:+UseZGC", ["-XX:+UseSerialGC", "-Xmn16m", "-XX:+UseTransparentHugePages"]),
        ("'-Xmx16m'", ["-Xmn16m", "-XX:MaxRAMPercentage=60"]),
        ("-XX:MaxRAMPercentage=75", ["-Xmn16m", "-XX:MaxRAMPercentage=60"]),
        ("-XX:-TieredCompilation", ["-XX:TieredStopAtLevel=1"]),
    ],
)
def test_a_flag_gives_way_to_a_choice_on_its_subject(monkeypatch, variable, options, left_out):
    usual = worker_flags()
    monkeypatch.setenv(variable, options)
    assert [flag for flag in usual if flag not in worker_flags()] == left_out


def test_the_launchers_variable_is_passed_on_as_a_jvm_takes_it(monkeypatch, tmp_path):
    (tmp_path / "options").write_text('# -Xbad\n-Db="two words"\n-p mods')
    words = f"--add-opens a/b=ALL-UNNAMED -cp other.jar -Da=c:\\d#e @{tmp_path}/options"
    monkeypatch.setenv("JDK_JAVA_OPTIONS", words)
    assert worker_flags()[-4:] == ["--add-opens=a/b=ALL-UNNAMED", "-Da=c:\\d#e", "-Db=two words", "--module-path=mods"]


@pytest.mark.parametrize("options", ["-Da='open", "@/no/such/file"])
def test_options_that_java_could_not_read_are_the_machines_fault(monkeypatch, options):
    monkeypatch.setenv("JDK_JAVA_OPTIONS", options)
    with pytest.raises(MachineError, match="cannot read JDK_JAVA_OPTIONS"):
        options_in("JDK_JAVA_OPTIONS")


def test_the_heap_fits_a_limit_unless_the_user_has_sized_it(monkeypatch):
    monkeypatch.setattr(jvm_flags, "address_space_limit", lambda: 2 << 30)
    assert "-Xmx512m" in worker_flags()
    monkeypatch.setenv("JAVA_TOOL_OPTIONS", "-Xmx1g")
    assert not [flag for flag in worker_flags() if flag.startswith("-Xmx")]
