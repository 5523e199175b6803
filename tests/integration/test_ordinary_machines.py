"""Settings that a machine has for other programs stop no binding and change no build."""

import shutil

import pytest

from ort_parity.provision.cache import Cache
from support import COMMAND, run_cli, save, unary_case

# The cache entries that take long to fetch, and that no setting here bears on.
TOOLCHAINS = ("dotnet-sdk", "jdk", "maven", "gxx", "ort-headers")
SOMEONES_PROJECT = {
    "global.json": '{"sdk": {"version": "3.1.100", "rollForward": "disable"}}',
    "Directory.Build.rsp": "-p:OutDir=elsewhere -t:Nothing",
    "Directory.Build.props": "not XML",
    ".editorconfig": "[*.cs]\ndotnet_analyzer_diagnostic.severity = error",
    ".git/HEAD": "broken",
    ".mvn/maven.config": "--no-such-flag",
    ".mvn/jvm.config": "-Xno-such-flag",
    "uv.toml": "no-index = true",
    "pyproject.toml": "[tool.uv]\nrequired-version = '==0.0.1'",
}
SOMEONES_VARIABLES = {
    "VERSION": "nightly",
    "PLATFORM": "x64",
    "OutDir": "elsewhere",
    "TARGETNAME": "other",
    "DOTNET_ROLL_FORWARD": "Disable",
    "JAVA_TOOL_OPTIONS": "-XX:+UseG1GC",
    "JDK_JAVAC_OPTIONS": "--no-such-flag",
    "MAVEN_OPTS": "-XX:+UseParallelGC -Xmx2m",
    "CXXFLAGS": "-std=c++98 --no-such-flag",
    "LDFLAGS": "-lnothing",
    "CMAKE_GENERATOR": "Xcode",
    "CMAKE_TOOLCHAIN_FILE": "/nowhere.cmake",
    "UV_REQUIRE_HASHES": "1",
    "UV_LINK_MODE": "symlink",
    "UV_CONSTRAINT": "/nowhere.txt",
}


@pytest.fixture
def model(tmp_path, bindings):
    return save(unary_case(), tmp_path / "m.onnx")


def after(shell_command):
    return ["bash", "-c", f'{shell_command} && exec "$@"', "bash", *COMMAND]


def test_a_first_run_inside_someones_project_and_under_a_limit(bindings, op_library, tmp_path):
    for name, content in SOMEONES_PROJECT.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(content)
    cache = tmp_path / "cache"
    cache.mkdir()
    for name in TOOLCHAINS:
        for entry in Cache().root.glob(f"{name}-{'?' * 16}"):
            (cache / entry.name).symlink_to(entry)
    env = SOMEONES_VARIABLES | {"ORT_PARITY_CACHE": str(cache)}
    result = run_cli(tmp_path, "run", "-k", "ops/one-then-two/cpu", env=env, command=after("ulimit -v 4000000"))
    assert (result.status, result.check["verdict"]) == (0, "match"), result.stdout + result.stderr
    shutil.rmtree(cache)


@pytest.mark.parametrize(
    ("variable", "options", "collector"),
    [
        ("JAVA_TOOL_OPTIONS", "-XX:+UseZGC -Xss2m", "The Z Garbage Collector"),
        ("_JAVA_OPTIONS", "-XX:+UseParallelGC -Xmx64m", "Parallel"),
        ("JDK_JAVA_OPTIONS", "-XX:+UseG1GC --add-opens java.base/java.lang=ALL-UNNAMED", "G1"),
    ],
)
def test_the_jvm_runs_with_the_users_collector(cli, model, tmp_path, variable, options, collector):
    result = cli("check", model, "-b", "java", env={variable: f"{options} -Xlog:gc:file=gc.log"})
    assert result.status == 0, result.stdout
    assert f"Using {collector}" in (tmp_path / "gc.log").read_text()


@pytest.mark.parametrize(
    ("binding", "variable", "value", "quote"),
    [
        ("java", "JAVA_TOOL_OPTIONS", "-Xmx1q", "Invalid maximum heap size"),
        ("java", "JDK_JAVA_OPTIONS", "-javaagent:/nowhere.jar", "nowhere.jar"),
        ("java", "_JAVA_OPTIONS", "-agentlib:nothing", "nothing"),
        ("dotnet", "DOTNET_ROLL_FORWARD", "Sideways", "Sideways"),
    ],
)
def test_a_setting_that_stops_any_program_is_named(cli, model, binding, variable, value, quote):
    result = cli("check", model, "-b", binding, env={variable: value})
    (gap,) = result.report["gaps"]
    assert result.status == 3
    assert quote in gap
    assert variable in gap.partition("or unset ")[2]


def test_full_paths_need_no_working_folder(model, tmp_path):
    command = after("mkdir gone && cd gone && rmdir ../gone")
    result = run_cli(tmp_path, "check", model, "--out", tmp_path / "run", command=command)
    assert (result.status, result.check["verdict"]) == (0, "match"), result.stdout


@pytest.mark.parametrize("path", ["../m.onnx", "{folder}/m.onnx"])
def test_a_relative_path_or_the_usual_out_does(model, tmp_path, path):
    command = after("mkdir gone && cd gone && rmdir ../gone")
    result = run_cli(tmp_path, "check", path.format(folder=tmp_path), command=command)
    result.assert_refused(3, "working folder has been deleted")
