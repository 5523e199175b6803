"""CUDA and TensorRT with no GPU: the real providers' parsers over link stubs, and the build of the kernels."""

from contextlib import suppress
from pathlib import Path

import pytest

from ort_parity.catalogue.building import inference
from ort_parity.catalogue.families import bundled_checks
from ort_parity.catalogue.option_keys import KEYS
from ort_parity.errors import MachineError
from ort_parity.host.binaries import read_shared_library
from ort_parity.host.nvidia import find_gpu
from ort_parity.models.arithmetic import one_then_two
from ort_parity.provision.cache import Cache
from ort_parity.provision.op_library import build_op_library
from support import BINDINGS, run_cli, save, unary_case


@pytest.fixture(scope="module")
def no_device(gpu_packages, tmp_path_factory):
    return run_cli(tmp_path_factory.mktemp("no-device"), "run", "-p", "cuda,tensorrt", "--no-device")


@pytest.fixture
def model(tmp_path):
    return save(unary_case(), tmp_path / "m.onnx")


@pytest.fixture
def no_gpu():
    with suppress(MachineError):
        pytest.skip(f"this machine has a GPU, {find_gpu().name}")


def test_the_option_checks_pass_and_nothing_else_counts(no_device):
    assert no_device.status == 0, no_device.stdout
    needs_gpu = {check.id for check in bundled_checks(["cuda", "tensorrt"]) if check.terms.platform == "gpu"}
    assert {no_device.verdicts[id] for id in needs_gpu} == {"not-run"}
    assert (
        sum(id.startswith("options/") and verdict in ("match", "known") for id, verdict in no_device.verdicts.items())
        >= 140
    )
    assert "not to take effect" in no_device.stdout
    assert "with no GPU" in no_device.report["answer"]
    assert "CUDA" not in no_device.stderr


def test_every_key_that_the_providers_read_back_has_checks(gpu_packages):
    library = Path(gpu_packages["python"].native, "libonnxruntime_providers_tensorrt.so").read_bytes()
    in_binary = {
        word.decode()
        for word in library.split(b"\0")
        if word.startswith(b"trt_") and word.isascii() and b" " not in word
    }
    assert in_binary == {key.name for key in KEYS["tensorrt"] if key.name.startswith("trt_")}
    assert (len(KEYS["cuda"]), len(KEYS["tensorrt"])) == (24, 49)


@pytest.mark.parametrize(
    ("key", "asked", "aspect", "expected"),
    [
        ("trt_fp16_enable", "1", "accepted", [False, True, True]),
        ("trt_max_workspace_size", "5000000000abc", "accepted", [True, False, False]),
        ("trt_load_user_initializer", "True", "accepted", [False, True, True]),
        ("tunable_op_enable", "True", "read_back", [None, "none: only an echo", "0"]),
        ("use_tf32", "False", "read_back", [None, "none: only an echo", "0"]),
        ("use_tf32", "False", "in_effect", [None, None, None]),
    ],
)
def test_the_option_table(no_device, key, asked, aspect, expected):
    (row,) = (row for row in no_device.report["options"] if (row["key"], row["asked"]) == (key, asked))
    assert [row["bindings"][binding][aspect] for binding in BINDINGS] == expected


def test_a_provider_that_does_not_load_is_never_taken_for_a_refusal(cli, gpu_packages, bindings, tmp_path):
    """With the providers' shared library gone, a bad value fails too, but for another reason."""
    for file in Path(gpu_packages["dotnet"].native).glob("libonnxruntime*.so"):
        if "shared" not in file.name:
            (tmp_path / file.name).symlink_to(file)
    result = cli("run", "-p", "cuda", "--no-device", "-b", "dotnet", "--native", tmp_path, "-k", "cuda/use_tf32/bad")
    assert (result.status, result.check["verdict"]) == (1, "wrong")


@pytest.mark.parametrize(
    ("provider", "option", "verdict", "words"),
    [
        ("cuda", "use_tf32=0", "match", "agree"),
        ("tensorrt+cuda", "device_id=0", "match", "agree"),
        ("tensorrt", "trt_fp16_enable=1", "differ", '"refused"'),
        ("cuda", "tunable_op_enable=1", "differ", "dotnet reads back 0"),
        ("cuda", "gpu_external_alloc=4096", "differ", "dotnet leaves it out"),
        ("cuda", "enable_cuda_graph=1", "match", "enable_cuda_graph is not read back"),
        ("cuda", "use_tf=0", "wrong", '"refused"'),
    ],
)
def test_a_users_own_options(cli, gpu_packages, model, provider, option, verdict, words):
    result = cli("check", model, "-p", provider, "--no-device", "--provider-option", option)
    assert result.verdicts == {f"model/m/{provider}": "not-run", f"model/m/{provider}/options": verdict}
    assert words in result.report["checks"][1]["summary"]
    assert result.status == (verdict != "match")


def test_with_no_gpu_the_status_is_3(cli, model, bindings, no_gpu, tmp_path):
    cli("run", "-p", "cuda", env={"ORT_PARITY_CACHE": str(tmp_path / "cache")}).assert_refused(
        3, "NVIDIA", "--no-device"
    )
    assert not (tmp_path / "cache").exists()
    result = cli("check", model, "-p", "cpu,cuda")
    assert (result.status, result.verdicts) == (3, {"model/m/cpu": "match", "model/m/cuda": "not-run"})


def test_mistakes_in_provider_flags(cli, model, bindings):
    cli("check", model, "-p", "cdua").assert_refused(2, "Did you mean 'cuda'")
    cli("check", model, "--provider-option", "use_tf32=0").assert_refused(2, "Add -p cuda")
    cli("check", model, "-p", "cuda", "--provider-option", "trt_fp16_enable=1").assert_refused(2, "Add -p tensorrt")
    cli("check", model, "-p", "cuda", "--allow-cpu", "Nothing").assert_refused(2, "no such op")
    cli("check", model, "--native", ".").assert_refused(2, "no libonnxruntime.so")


def test_native_puts_the_wheels_build_under_java_and_dotnet(cli, model, bindings):
    result = cli("check", model, "--native", "wheel")
    folders = {Path(each["loaded"][0]["native_path"]).parent for each in result.report["bindings"].values()}
    assert (result.status, folders) == (0, {Path(bindings["python"].native).resolve()})


def test_the_library_with_cuda_kernels_compiles_and_loads_with_no_cuda(run, provisioned):
    library = provisioned(build_op_library, Cache(), cuda=True)
    elf = read_shared_library(library.path())
    assert [symbol.name for symbol in elf.symbols if symbol.defined] == ["RegisterCustomOps"]
    assert not any(name.startswith("libcu") for name in elf.needed)
    assert b".nv_fatbin" in library.path().read_bytes()
    assert run(inference("ops/on-cpu", one_then_two()), library=library).counts == {"match": 1}
