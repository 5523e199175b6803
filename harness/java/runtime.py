"""Starts a JVM, in a process that is as near to a plain `java` program's as JPype allows."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from ort_parity.execute.adapter import Adapter
from ort_parity.host.environment import set_variables
from ort_parity.host.plain_program import adopt_locale, become_like, load_globally

_JVM_FLAGS = (
    "-XX:+IgnoreUnrecognizedVMOptions",
    # Leave no files behind.
    "-XX:-UsePerfData",
    "-XX:+ErrorFileToStdout",
    # Before Java 18, reflection would start out in native code, which resets the floating-point mode.
    "-Dsun.reflect.noInflation=true",
)


def start(settings: Mapping[str, str]) -> Adapter:
    """Starts a JVM, with the binding's classes and our own on its class path."""
    jvm, package = Path(settings["jvm"]), Path(settings["package"])
    libraries = [*become_like(jvm.parents[2] / "bin/java"), load_globally(str(jvm))]
    # Only now, or JPype would bring in the C++ runtime that Python prefers.
    import jpype

    with _able_to_open(str(jvm), str(package), settings["native"], jpype.__file__):
        jpype.startJVM(
            *_JVM_FLAGS,
            *settings.get("flags", "").splitlines(),
            f"-Donnxruntime.native.path={settings['native']}",
            jvmpath=jvm,
            classpath=[package / "classes.jar", package / "bridge"],
            convertStrings=False,
            # Or JPype would hand SIGINT and SIGTERM to Python.
            interrupt=True,
        )
    # The JVM has done this, and JPype has undone it.
    adopt_locale()
    from ort_parity.java.adapter import JavaAdapter

    return JavaAdapter(libraries)


@contextmanager
def _able_to_open(*paths: str) -> Iterator[None]:
    """A JVM spells file names by the locale that it starts in, and in C it cannot spell ours unless they are ASCII."""
    chosen = os.environ.get("LC_ALL")
    if not all(path.isascii() for path in paths):
        set_variables({"LC_ALL": "C.UTF-8"})
    yield
    set_variables({"LC_ALL": chosen})
