"""Provides ONNX Runtime's jar, its native libraries and a JVM."""

import shutil
import zipfile
from pathlib import Path

from ort_parity.core.values.digests import digest_of_file
from ort_parity.errors import InputError
from ort_parity.execute.protocol import Launch
from ort_parity.java.toolchain import JVM_LIBRARY, OLDEST_JAVA, find_java_home, find_maven
from ort_parity.provision.cache import Cache
from ort_parity.provision.native_builds import with_native
from ort_parity.provision.packages import PackageRequest, extract, open_package
from ort_parity.provision.tools import Builder

_HERE = Path(__file__).parent
_SOURCES = (_HERE / "Bridge.java", _HERE / "Timing.java")
_ALL_NATIVES = "ai/onnxruntime/native/"
_NATIVES = f"{_ALL_NATIVES}linux-x64/"


def check_packages(files: tuple[Path, ...]) -> None:
    if len(files) != 1:
        raise InputError("Java takes one package", "Give --package java=FILE.jar once.")
    with open_package(files[0]) as jar:
        if not {"ai/onnxruntime/OrtSession.class", f"{_NATIVES}libonnxruntime4j_jni.so"} <= set(jar.namelist()):
            raise InputError(
                f"{files[0]} does not hold ONNX Runtime's classes and its JNI library for linux-x64",
                "Give the full onnxruntime jar.",
            )


def provision(wanted: PackageRequest, cache: Cache) -> Launch:
    artifact = "onnxruntime_gpu" if wanted.gpu and not wanted.files else "onnxruntime"
    # The GPU jar's own providers are 600 MB, which another native build makes needless.
    natives = "libonnxruntime4j_jni.so" if wanted.native else ""

    def build(builder: Builder) -> None:
        home = find_java_home(cache, needs_compiler=True)
        jar = wanted.files[0] if wanted.files else _fetch(builder, cache, home, artifact, wanted.version)
        _unpack(jar, natives, builder.out)
        javac: list[str | Path] = [home / "bin/javac", "--release", str(OLDEST_JAVA), "-d", "../out/bridge"]
        builder.run(
            [*javac, "-cp", "../out/classes.jar", *(shutil.copy(source, builder.scratch) for source in _SOURCES)],
            failure=f"Cannot compile with the JDK at {home}",
            remedy="Set JAVA_HOME to a working JDK.",
        )

    key = (artifact, wanted.package_identity(), natives, *map(digest_of_file, _SOURCES))
    what = wanted.files[0].name if wanted.files else f"the {artifact} {wanted.version} jar"
    package = cache.entry("java", key, f"setting up {what}", build)
    native = package / "native"
    if isinstance(wanted.native, Path):
        native = with_native([native / natives], wanted.native, cache)
    jvm = find_java_home(cache, needs_compiler=False) / JVM_LIBRARY
    return Launch("java", {"jvm": str(jvm), "package": str(package), "native": str(native)}, str(native))


def _fetch(builder: Builder, cache: Cache, home: Path, artifact: str, version: str) -> Path:
    shutil.copy(_HERE / "pom.xml", builder.scratch)
    # -U, or Maven would remember a failed download for a day.
    builder.run(
        [find_maven(cache), "-B", "-q", "-U", f"-Dort.artifact={artifact}", f"-Dort.version={version}"],
        env={"JAVA_HOME": str(home)},
        failure=f"Maven cannot fetch com.microsoft.onnxruntime:{artifact}:{version}",
        remedy="Choose a release that your Maven repository has, with --ort-version java=VERSION.",
    )
    return builder.scratch / "onnxruntime.jar"


def _unpack(jar_path: Path, natives: str, folder: Path) -> None:
    """Parts the classes from the native libraries, which the jar would otherwise unpack at every start."""
    with open_package(jar_path) as jar, zipfile.ZipFile(folder / "classes.jar", "w") as classes:
        for member in jar.infolist():
            if member.filename.startswith(_NATIVES + natives) and not member.is_dir():
                extract(jar, member.filename, folder / "native" / Path(member.filename).name)
            elif not member.filename.startswith(_ALL_NATIVES):
                classes.writestr(member.filename, jar.read(member))
