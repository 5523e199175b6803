"""The flags that a JVM is started with: the user's own, and our tuning wherever the user has made no choice."""

import os
import re
import shlex
from pathlib import Path

from ort_parity.errors import MachineError
from ort_parity.host.limits import address_space_limit, physical_memory

# The `java` program reads this one, and a JVM that is started any other way does not.
_LAUNCHER_VARIABLE = "JDK_JAVA_OPTIONS"
# Each overrides those before it.
OPTION_VARIABLES = ("JAVA_TOOL_OPTIONS", _LAUNCHER_VARIABLE, "_JAVA_OPTIONS")

# What a user's flag looks like if it makes a choice about each of these.
_COMPILER = r"-Xint|-Xcomp|-XX:.?(Tiered|Compil|CICompilerCount|\w*JVMCI)"
_COLLECTOR = r"-XX:.?(Use\w+GC$|G1|Z[A-Z]|Shenandoah|Aggressive|UseStringDeduplication)"
_HEAP_SIZE = r"-Xm[xs]|-mx|-XX:(\w+HeapSize|(Max|Min)RAM)"
_NURSERY = r"-Xmn|-XX:(\w*NewSize|NewRatio)"
_PAGES = r"-XX:.Use(LargePages|TransparentHugePages)"
# A file of flags may choose anything.
_FLAGS_FILE = r"-XX:(Flags|VMOptionsFile)="

_HEAP_PERCENTAGE = 60
# Each flag, and the choices that it gives way to.
_TUNING = {
    # Start quickly: the work is all in native code.
    "-XX:TieredStopAtLevel=1": _COMPILER,
    "-XX:+UseSerialGC": _COLLECTOR,
    # Or the nursery is a share of the machine's memory, and a long run slowly touches all of it.
    "-Xmn16m": f"{_COLLECTOR}|{_HEAP_SIZE}|{_NURSERY}",
    # The public API copies each output to the heap.
    f"-XX:MaxRAMPercentage={_HEAP_PERCENTAGE}": _HEAP_SIZE,
    "-XX:+UseTransparentHugePages": f"{_COLLECTOR}|{_PAGES}",
}

# The launcher's options whose value is the next word. A JVM takes each as one word, with `=`.
_MODULE_OPTIONS = re.compile(r"--(add-\w+|\w*-?module-path|limit-modules|patch-module|enable-native-access)")
_CLASS_PATH_OPTIONS = ("-cp", "-classpath", "--class-path")


def worker_flags() -> list[str]:
    """The flags for a worker's JVM, beside those that it reads from the environment by itself."""
    chosen = [option for variable in OPTION_VARIABLES for option in options_in(variable)]
    ours = []
    for flag, choices in (_TUNING | _fitting()).items():
        if not any(re.match(f"{choices}|{_FLAGS_FILE}", option) for option in chosen):
            ours.append(flag)
    return ours + options_in(_LAUNCHER_VARIABLE)


def tool_flags() -> list[str]:
    """The flags for a build tool's JVM, which is given none of the user's."""
    # No collector, since a .mavenrc may choose another, and a JVM refuses two.
    return ["-XX:TieredStopAtLevel=1", *_fitting()]


def options_in(variable: str) -> list[str]:
    """The options in an environment variable, as a JVM takes them."""
    try:
        words = _split(os.environ.get(variable, ""))
        return _from_launcher_words(words) if variable == _LAUNCHER_VARIABLE else words
    except (ValueError, OSError) as error:
        raise MachineError(f"Java cannot read {variable} ({error})", "Correct it, or unset it.") from None


def _fitting() -> dict[str, str]:
    """The flags that leave ONNX Runtime room under a limit on address space, and the choices that they give way to."""
    limit = address_space_limit()
    if limit is None:
        return {}
    # Left alone, a JVM reserves half of the limit for its heap, a gigabyte for classes and 240 MiB for code.
    heap = min(limit // 4, physical_memory() * _HEAP_PERCENTAGE // 100)
    return {
        f"-Xmx{heap >> 20}m": f"{_HEAP_SIZE}|{_NURSERY}",
        "-XX:CompressedClassSpaceSize=64m": "-XX:CompressedClassSpaceSize",
        "-XX:ReservedCodeCacheSize=64m": r"-XX:\w*Code(Cache|Heap)",
    }


def _split(text: str, comment_mark: str = "") -> list[str]:
    lexer = shlex.shlex(text, posix=True)
    lexer.whitespace_split = True
    lexer.commenters = comment_mark
    # Java knows quotes here, but no backslashes.
    lexer.escape = ""
    return list(lexer)


def _from_launcher_words(words: list[str]) -> list[str]:
    expanded = []
    for word in words:
        if word.startswith("@"):
            expanded += _split(os.fsdecode(Path(word[1:]).read_bytes()), comment_mark="#")
        else:
            expanded.append(word)
    options = []
    rest = iter(expanded)
    for word in rest:
        name = "--module-path" if word == "-p" else word
        if _MODULE_OPTIONS.fullmatch(name):
            options.append(f"{name}={next(rest, '')}")
        elif name in _CLASS_PATH_OPTIONS:
            # A program's own class path replaces this one.
            next(rest, None)
        elif not name.startswith(("--class-path=", "-Djava.class.path=")):
            options.append(name)
    return options
