"""A bug report holds, and `repro` loads, only files that this user has run or now names."""

import ast
import shutil

import pytest

from ort_parity.commands.progress import Progress
from ort_parity.commands.repro import shrinking
from ort_parity.commands.repro.bug_report import write_bug_report
from ort_parity.commands.repro.user_files import NamedFiles
from ort_parity.core import steps
from ort_parity.core.files import Content, UserFile
from ort_parity.core.values.digests import digest_of_file
from ort_parity.errors import InputError
from ort_parity.suites.model_file import read_model
from support import save
from support.releases import write_two_releases
from support.run_folders import adding_case, adding_check, all_bytes, forge, read_records, tree, write_run

NOT_YOURS = "nothing shows that you ran it"
PRIVATE_TENSOR = {"is": "tensor", "type": "uint8", "shape": [1], "digest": "../../private"}


@pytest.fixture(autouse=True)
def own_cache_and_no_workers(tmp_path, monkeypatch):
    monkeypatch.setenv("ORT_PARITY_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(shrinking, "WorkerPool", lambda *arguments, **keywords: pytest.fail("a binding was started"))


@pytest.fixture
def run_own_files(tmp_path):
    """Records a run of a user's model and library, with any further steps."""

    def run_own_files(*first_steps):
        model = read_model(save(adding_case(), tmp_path / "mine/m.onnx")).file
        library = tmp_path / "mine/ops.so"
        library.write_text("my library")
        registering = steps.RegisterLibrary(UserFile(library, digest_of_file(library)))
        write_run(tmp_path / "run", adding_check(registering, *first_steps, model=model, id="model/m/cpu"))
        return NamedFiles(model.path, [library])

    return run_own_files


@pytest.fixture
def repro(tmp_path):
    def repro(named=None, whole=True):
        return write_bug_report(tmp_path / "run", "/", tmp_path / "bug", named or NamedFiles(), Progress(), whole=whole)

    return repro


def become_someone_else(tmp_path):
    shutil.rmtree(tmp_path / "cache")


def make_java_differ(run):
    records = read_records(run)
    forge(run, "checks.0.expect", None)
    forge(run, "observations.1.observation.values.y", records["checks"][0]["inputs"][0])


def copied(tmp_path):
    return [name for name in tree(tmp_path / "bug") if name.startswith(("model/", "library/"))]


def test_the_users_own_run_needs_no_names(run_own_files, repro, tmp_path):
    run_own_files()
    assert repro() == ""
    assert copied(tmp_path) == ["library/ops.so", "model/m.onnx", "model/weights.bin"]
    assert (tmp_path / "cache/signing-key").stat().st_mode & 0o077 == 0


def test_someone_elses_run_needs_each_file_named(run_own_files, repro, tmp_path):
    named = run_own_files()
    become_someone_else(tmp_path)
    with pytest.raises(InputError, match=f"{NOT_YOURS}.* --model FILE --library FILE,"):
        repro()
    with pytest.raises(InputError, match=r"ops\.so, and .* with --library FILE,"):
        repro(NamedFiles(named.model))
    assert not (tmp_path / "bug").exists()
    repro(named)
    assert copied(tmp_path) == ["library/ops.so", "model/m.onnx", "model/weights.bin"]


def test_a_run_is_made_with_no_cache_to_sign_it(run_own_files, repro, monkeypatch):
    monkeypatch.setenv("ORT_PARITY_CACHE", "/dev/null/cache")
    named = run_own_files()
    with pytest.raises(InputError, match=NOT_YOURS):
        repro()
    repro(named)


def test_a_record_pointed_at_another_file_is_no_longer_the_users_own(run_own_files, repro, tmp_path):
    (library,) = run_own_files().libraries
    # Even a true copy may have other libraries beside it.
    elsewhere = shutil.copy(library, tmp_path / "run/ops.so")
    (check,) = read_records(tmp_path / "run")["checks"]
    forge(tmp_path / "run", "checks.0.files", check["files"] | {digest_of_file(library): str(elsewhere)})
    with pytest.raises(InputError, match=NOT_YOURS):
        repro(whole=False)


def test_files_that_have_moved_are_named_and_must_be_the_ones_that_ran(run_own_files, repro, tmp_path):
    run_own_files()
    moved = (tmp_path / "mine").rename(tmp_path / "moved")
    with pytest.raises(InputError, match=r"changed or gone.* --model FILE --library FILE"):
        repro()
    with pytest.raises(InputError, match="is not the model"):
        repro(NamedFiles(save(adding_case(bias=2), tmp_path / "other.onnx")))
    with pytest.raises(InputError, match="is not a library"):
        repro(NamedFiles(libraries=[moved / "m.onnx"]))
    repro(NamedFiles(moved / "m.onnx", [moved / "ops.so"]))


def test_a_library_that_was_replaced_is_not_used(run_own_files, repro):
    run_own_files().libraries[0].write_text("another library")
    with pytest.raises(InputError, match="changed or gone"):
        repro()


def test_a_library_inside_the_run_folder_must_be_trusted_too_and_is_never_run(repro, tmp_path):
    model = read_model(save(adding_case(), tmp_path / "m.onnx")).file
    registering = steps.RegisterLibrary(Content("ops.so", b"a library"))
    write_run(tmp_path / "run", adding_check(registering, model=model, id="model/m/cpu"))
    make_java_differ(tmp_path / "run")
    (library,) = tmp_path.glob("run/files/*/ops.so")
    library.write_text("another library")
    with pytest.raises(InputError, match="changed or gone"):
        repro()
    repro(NamedFiles(libraries=[library]), whole=False)
    assert (tmp_path / "bug/library/ops.so").read_text() == "another library"


def test_someone_elses_options_are_not_run(run_own_files, repro, tmp_path):
    named = run_own_files(steps.SetOption("ep.context_file_path", str(tmp_path / "private")))
    make_java_differ(tmp_path / "run")
    become_someone_else(tmp_path)
    note = repro(named, whole=False)
    assert note.startswith("The model is whole") and "read them first" in note


def test_only_an_official_release_is_run(run_own_files, repro, tmp_path):
    run_own_files()
    make_java_differ(tmp_path / "run")
    forge(tmp_path / "run", "header.packages.java", "1.29.0-theirs")
    assert repro(whole=False).startswith("The model is whole")


@pytest.mark.parametrize("pattern", ["files", "files/*", "files/*/model.onnx", "files/*/weights.bin"])
def test_no_link_is_followed(repro, tmp_path, pattern):
    write_run(tmp_path / "run")
    (path,) = (tmp_path / "run").glob(pattern)
    path.symlink_to(path.rename(tmp_path / "private"))
    with pytest.raises(InputError, match="is a link"):
        repro()
    assert not (tmp_path / "bug").exists()


def test_a_file_that_no_record_names_is_not_copied(repro, tmp_path):
    write_run(tmp_path / "run")
    (subfolder,) = (tmp_path / "run/files").iterdir()
    (subfolder / "notes.txt").write_text("private")
    repro()
    assert b"private" not in all_bytes(tmp_path / "bug")


@pytest.mark.parametrize(
    "step",
    [
        {"step": "AddProvider", "provider": "exit(1); cuda"},
        {"step": "ReadOptions", "provider": "exit()", "keys": []},
        {"step": "SetOption", "key": "execution_mode", "value": "parallel; exit()"},
        {"step": "OpenSession", "model": "no such key"},
        {"step": "Run", "inputs": {"x": PRIVATE_TENSOR}},
        {"step": "Attempt", "name": "", "action": {"step": "RegisterLibrary", "library": "no such key"}},
        {"step": "TryProvider", "name": "", "adding": {"provider": "exit()"}, "model": "no such key"},
        {"step": "AddInitializer", "name": "w", "value": PRIVATE_TENSOR},
        {"step": "RunInThreads", "feeds": [{"x": PRIVATE_TENSOR}], "repeats": 1},
        {"step": "Run", "inputs": {}, "into": {"y": PRIVATE_TENSOR}},
        {"step": "Run", "inputs": {}, "session": "never opened"},
        {"step": "Read"},
    ],
    ids=lambda step: step["step"],
)
def test_a_forged_step_is_refused(repro, tmp_path, step):
    write_run(tmp_path / "run")
    forge(tmp_path / "run", "checks.0.steps.1", step)
    with pytest.raises(InputError, match="is damaged"):
        repro()


def test_text_stays_text(repro, tmp_path):
    text = "\"'); exit() # \n\\u0022 {{ 1 }} ```"
    options = [
        steps.SetOption(f"a.{text}", text),
        steps.AddProvider("cuda", ({"key": text},)),
        steps.OverrideDimension(text, 1),
        steps.AddInitializer(text, adding_case().inputs["x"]),
        steps.OpenSession(adding_case().model, name=text),
        steps.Run({}, (text,), text, text, options=steps.RunOptions(tag=text, config={text: text})),
    ]
    write_run(tmp_path / "run", adding_check(*options))
    repro()
    program = ast.parse((tmp_path / "bug/python/repro.py").read_text())
    assert [node.value for node in ast.walk(program) if isinstance(node, ast.Constant)].count(text) == 9
    for source in ("java/src/main/java/Repro.java", "dotnet/Program.cs"):
        assert (tmp_path / "bug" / source).read_text().count(r'''"\"'); exit() # \n\\u0022 {{ 1 }} ```"''') == 9


def test_a_version_is_never_a_command(repro, tmp_path):
    write_run(tmp_path / "run")
    forge(tmp_path / "run", "header.runtimes.0.identity.ort_version", "1.29.0; exit")
    with pytest.raises(InputError, match="not an ONNX Runtime version"):
        repro()


def test_a_benchmark_is_refused(repro, tmp_path):
    write_run(tmp_path / "run", adding_check(steps.WithoutEnvironment(), steps.TimeLoading()))
    with pytest.raises(InputError, match="is a benchmark"):
        repro()


def test_a_library_that_is_only_attempted_must_be_trusted_too(repro, tmp_path):
    library = tmp_path / "private.so"
    library.write_text("private")
    registering = steps.RegisterLibrary(UserFile(library, digest_of_file(library)))
    write_run(tmp_path / "run", adding_check(steps.Attempt("attempt", registering)))
    become_someone_else(tmp_path)
    with pytest.raises(InputError, match=NOT_YOURS):
        repro()


def test_a_locale_is_never_a_command(repro, tmp_path):
    write_run(tmp_path / "run", locale="de_DE.UTF-8; exit")
    with pytest.raises(InputError, match="cannot name the locale"):
        repro()


def test_an_earlier_report_is_not_overwritten(repro, tmp_path):
    write_run(tmp_path / "run")
    repro()
    with pytest.raises(InputError, match="not empty"):
        repro()


@pytest.mark.parametrize(("differs", "title"), [(False, "# One check, in each"), (True, "# A difference between")])
def test_the_title_claims_a_difference_only_if_there_is_one(repro, tmp_path, differs, title):
    write_run(tmp_path / "run")
    if differs:
        make_java_differ(tmp_path / "run")
    repro()
    assert (tmp_path / "bug/README.md").read_text().startswith(title)


def test_of_two_releases_it_says_which_it_shows(repro, tmp_path):
    write_two_releases(tmp_path / "run")
    other = tmp_path / "run/merged/2"
    assert repro() == f"This shows ONNX Runtime 1.28.0. For another, name its folder: 1.29.0 is in {other}."
    assert "with ONNX Runtime 1.28.0." in (tmp_path / "bug/README.md").read_text()
