"""A JDK and Maven: the machine's where they fit, or else conda-forge's."""

import os
import shutil
from pathlib import Path

from ort_parity.core.versions import release_of
from ort_parity.host.shortages import raise_if_shortage
from ort_parity.host.target import library_file
from ort_parity.java.jvm_flags import OPTION_VARIABLES
from ort_parity.provision.cache import Cache
from ort_parity.provision.conda import conda_prefix

OLDEST_JAVA = 11
JVM_LIBRARY = f"lib/server/{library_file('jvm')}"
# The user's settings for their own programs and builds, which our tools run without.
TOOL_VARIABLES = (
    *OPTION_VARIABLES,
    "JDK_JAVAC_OPTIONS",
    "CLASSPATH",
    "MAVEN_OPTS",
    "MAVEN_DEBUG_OPTS",
    "MAVEN_BASEDIR",
)


def find_java_home(cache: Cache, *, needs_compiler: bool) -> Path:
    """The home of a Java that is new enough. Fetches a JDK if the machine has none."""
    for home in _machine_homes():
        if _major_version(home) < OLDEST_JAVA or not (home / JVM_LIBRARY).is_file():
            continue
        if not needs_compiler or (home / "bin/javac").is_file():
            return home
    return provision_jdk(cache)


def provision_jdk(cache: Cache) -> Path:
    """The home of conda-forge's JDK."""
    vital = [f"lib/jvm/{JVM_LIBRARY}", "lib/jvm/lib/modules", "lib/jvm/bin/java*"]
    return conda_prefix(cache, "jdk", "a JDK", ["openjdk 17.*"], vital) / "lib/jvm"


def find_maven(cache: Cache) -> Path:
    """The `mvn` program. Fetches Maven if the machine has none."""
    program = shutil.which("mvn")
    if program:
        return Path(program)
    return conda_prefix(cache, "maven", "Maven", ["maven 3.*"], ["bin/mvn"], dependencies=False) / "bin/mvn"


def _machine_homes() -> list[Path]:
    homes = []
    if os.environ.get("JAVA_HOME"):
        homes.append(Path(os.environ["JAVA_HOME"]))
    for name in ("java", "javac"):
        program = shutil.which(name)
        if program:
            homes.append(Path(program).resolve().parents[1])
    return homes


def _major_version(home: Path) -> int:
    """What the home's `release` file says, or 0 if it does not say. Java 8 calls itself 1.8."""
    try:
        for line in (home / "release").read_text(errors="replace").splitlines():
            key, _, value = line.partition("=")
            if key == "JAVA_VERSION":
                return release_of(value.strip('"'))[0]
    except OSError as error:
        raise_if_shortage(error, f"Cannot look at the Java in {home}")
    except ValueError:
        pass
    return 0
