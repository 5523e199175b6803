"""Provides ONNX Runtime's jar, its native libraries and a JVM."""

import shutil
import zipfile
from pathlib import Path

from ort_parity.core.values.digests import digest_of_file
from ort_parity.errors import InputError
from ort_parity.execute.protocol import Launch
from ort_parity.execute.recipes import StartFaults
from ort_parity.host.target import RUNTIME_ID, library_file
from ort_parity.java.jvm_flags import OPTION_VARIABLES, tool_flags, worker_flags
from ort_parity.java.toolchain import JVM_LIBRARY, OLDEST_JAVA, TOOL_VARIABLES, find_java_home, provision_jdk
from ort_parity.provision.bundling import BundledRuntime
from ort_parity.provision.cache import Cache
from ort_parity.provision.native_builds import with_native
from ort_parity.provision.packages import PackageRequest, extract, file_names, open_package
from ort_parity.provision.tools import Builder

_HERE = Path(__file__).parent
_SOURCES = (_HERE / "Bridge.java", _HERE / "PlainThread.java", _HERE / "Timing.java")
# Where the jar keeps its native libraries: those of every platform, and those of this one.
_ALL_NATIVES = "ai/onnxruntime/native/"
_OUR_NATIVES = f"{_ALL_NATIVES}{RUNTIME_ID}/"
_JNI_LIBRARY = library_file("onnxruntime4j_jni")
_VITAL = ("**/*", "classes.jar", "bridge/**/*.class", f"native/{_JNI_LIBRARY}")
# All that ONNX Runtime's classes and JPype use.
_BUNDLED_MODULES = "java.base,java.logging,java.sql,jdk.unsupported,jdk.zipfs"

START_FAULTS = StartFaults(
    package_wording=r"ai[./]onnxruntime|libonnxruntime|UnsatisfiedLinkError|OrtException",
    variables="|".join(OPTION_VARIABLES),
    remedy="Check that `java -version` works, or set JAVA_HOME to a JDK where it does.",
)


def check_packages(files: tuple[Path, ...]) -> None:
    """Raises InputError unless this is one jar, with ONNX Runtime's classes and this platform's JNI library."""
    if len(files) != 1:
        raise InputError("Java takes one package", "Give --package java=FILE.jar once.")
    names = file_names(files[0])
    if "ai/onnxruntime/OrtSession.class" not in names or _OUR_NATIVES + _JNI_LIBRARY not in names:
        raise InputError(
            f"{files[0]} does not hold ONNX Runtime's classes and its JNI library for {RUNTIME_ID}",
            "Give the full onnxruntime jar.",
        )


def provision(wanted: PackageRequest, cache: Cache) -> Launch:
    """Sets up the jar, the bridge and a JVM, and says how to start a worker."""
    package = _set_up_package(wanted, cache)
    native = package / "native"
    if isinstance(wanted.native, Path):
        native = with_native([native / _JNI_LIBRARY], wanted.native, cache)
    jvm = find_java_home(cache, needs_compiler=False) / JVM_LIBRARY
    settings = {"jvm": str(jvm), "package": str(package), "native": str(native), "flags": "\n".join(worker_flags())}
    return Launch("java", settings, str(native))


def bundled_runtime(launch: Launch, cache: Cache) -> BundledRuntime:
    """A Java runtime with only the modules that a worker needs."""

    def build(builder: Builder) -> None:
        # conda-forge's JDK, since a distribution's own links to that distribution's libraries.
        jlink = provision_jdk(cache) / "bin/jlink"
        builder.run(
            [jlink, "--add-modules", _BUNDLED_MODULES, "--no-header-files", "--output", builder.out / "image"],
            without=TOOL_VARIABLES,
            failure="jlink cannot make a Java runtime",
            remedy="Delete the cache's jdk folder, and try again.",
        )

    folder = cache.entry(
        "bundle-java", _BUNDLED_MODULES, "making a small Java runtime", build, ("**/*", f"image/{JVM_LIBRARY}")
    )
    return BundledRuntime(files={"java": folder / "image"}, locations={"JAVA_HOME": "java"})


def _set_up_package(wanted: PackageRequest, cache: Cache) -> Path:
    """A cache entry that holds classes.jar, the compiled bridge and the native libraries."""
    artifact = "onnxruntime_gpu" if wanted.gpu and not wanted.files else "onnxruntime"
    # The GPU jar's own providers are 600 MB, which another native build makes needless.
    natives_prefix = _JNI_LIBRARY if wanted.native else ""

    def build(builder: Builder) -> None:
        # Late, since a warm run needs none of what it imports.
        from ort_parity.java.maven import fetch_jar

        home = find_java_home(cache, needs_compiler=True)
        jar = wanted.files[0] if wanted.files else fetch_jar(builder, cache, home, artifact, wanted.version)
        _unpack(jar, natives_prefix, builder.out)
        _compile_bridge(builder, home)

    key = (artifact, wanted.package_identity(), natives_prefix, *map(digest_of_file, _SOURCES))
    what = wanted.files[0].name if wanted.files else f"the {artifact} {wanted.version} jar"
    return cache.entry("java", key, f"setting up {what}", build, _VITAL)


def _unpack(jar_path: Path, natives_prefix: str, folder: Path) -> None:
    """Parts the classes from the native libraries, which the jar would otherwise unpack at every start.

    Only the libraries whose names start with `natives_prefix` are kept.
    """
    with open_package(jar_path) as jar, zipfile.ZipFile(folder / "classes.jar", "w") as classes:
        for member in jar.infolist():
            if not member.filename.startswith(_ALL_NATIVES):
                classes.writestr(member.filename, jar.read(member))
            elif member.filename.startswith(_OUR_NATIVES + natives_prefix) and not member.is_dir():
                extract(jar, member.filename, folder / "native" / Path(member.filename).name)


def _compile_bridge(builder: Builder, home: Path) -> None:
    sources = [shutil.copy(source, builder.scratch) for source in _SOURCES]
    options = ["--release", str(OLDEST_JAVA), "-d", "../out/bridge", "-cp", "../out/classes.jar"]
    builder.run(
        [home / "bin/javac", *(f"-J{flag}" for flag in tool_flags()), *options, *sources],
        without=TOOL_VARIABLES,
        failure=f"Cannot compile with the JDK at {home}",
        remedy="Set JAVA_HOME to a working JDK.",
        remedies={"cannot find symbol": "Its API is not the one that ort-parity calls. Choose a newer release."},
    )
