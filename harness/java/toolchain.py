"""A JDK and Maven: the machine's where they fit, or else conda-forge's."""

import os
import re
import shutil
from pathlib import Path

from ort_parity.provision.cache import Cache
from ort_parity.provision.conda import conda_prefix

OLDEST_JAVA = 11
JVM_LIBRARY = "lib/server/libjvm.so"


def find_java_home(cache: Cache, *, needs_compiler: bool) -> Path:
    homes = [Path(home) for home in [os.environ.get("JAVA_HOME")] if home]
    homes += [Path(program).resolve().parents[1] for program in map(shutil.which, ("java", "javac")) if program]
    for home in homes:
        if _can_host(home) and (not needs_compiler or (home / "bin/javac").is_file()):
            return home
    return provision_jdk(cache)


def provision_jdk(cache: Cache) -> Path:
    vital = [f"lib/jvm/{JVM_LIBRARY}", "lib/jvm/lib/modules", "lib/jvm/bin/java*"]
    return conda_prefix(cache, "jdk", "a JDK", ["openjdk 17.*"], vital) / "lib/jvm"


def find_maven(cache: Cache) -> Path:
    if program := shutil.which("mvn"):
        return Path(program)
    return conda_prefix(cache, "maven", "Maven", ["maven 3.*"], ["bin/mvn"], dependencies=False) / "bin/mvn"


def _can_host(home: Path) -> bool:
    if not (home / JVM_LIBRARY).is_file() or not (home / "release").is_file():
        return False
    version = re.search(rb'JAVA_VERSION="(\d+)', (home / "release").read_bytes())
    return version is not None and int(version[1]) >= OLDEST_JAVA
