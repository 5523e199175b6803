"""Fetches a jar with Maven, through the user's mirrors and proxy, and trusting the machine's authorities."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path

from ort_parity.java.jvm_flags import OPTION_VARIABLES, options_in, tool_flags
from ort_parity.java.maven_proxies import has_own_proxy, write_settings_with_proxies
from ort_parity.java.toolchain import TOOL_VARIABLES, find_maven
from ort_parity.provision.cache import Cache
from ort_parity.provision.network import proxies, write_authorities
from ort_parity.provision.tools import Builder

_HERE = Path(__file__).parent
# A store of authorities holds no secret, and its format demands a password all the same.
_STORE_PASSWORD = "changeit"
# These name classes of the user's own programs, which Maven's JVM would not find.
_CLASS_PROPERTIES = ("-Djava.system.class.loader", "-Djava.security.manager", "-Djava.util.logging.manager")


def fetch_jar(builder: Builder, cache: Cache, home: Path, artifact: str, version: str) -> Path:
    """Fetches one of ONNX Runtime's jars into the scratch folder, with the JDK in `home`."""
    shutil.copy(_HERE / "pom.xml", builder.scratch)
    # This ends Maven's search for the settings of a project above the cache.
    (builder.scratch / ".mvn").mkdir()
    # Of two values for one property, the later wins.
    options = [*tool_flags(), *_users_properties()]
    options += _trust_properties(builder, home, options)
    env = {"JAVA_HOME": str(home), "JAVA_TOOL_OPTIONS": _joined(options)}
    program = find_maven(cache)
    # -U, or Maven would remember a failed download for a day.
    flags = ["-B", "-q", "-U", f"-Dort.artifact={artifact}", f"-Dort.version={version}"]
    if proxies().keys() & {"http", "https"}:
        global_settings = _global_settings(builder, program, env)
        if not any(map(has_own_proxy, (Path.home() / ".m2/settings.xml", global_settings))):
            copy = builder.scratch / "global-settings.xml"
            env |= write_settings_with_proxies(global_settings, copy)
            flags += ["--global-settings", copy.name]
    builder.run(
        [program, *flags],
        env=env,
        without=TOOL_VARIABLES,
        failure=f"Maven cannot fetch com.microsoft.onnxruntime:{artifact}:{version}",
        remedy="Check Maven's settings.xml, .mavenrc and MAVEN_ARGS, or give the jar with --package java=FILE.jar.",
        remedies={
            r"Could not find artifact com\.microsoft": (
                "Choose a release that your Maven repository has, with --ort-version java=VERSION."
            )
        },
    )
    return builder.scratch / "onnxruntime.jar"


def _global_settings(builder: Builder, program: Path, env: Mapping[str, str]) -> Path:
    """The settings.xml of Maven's own installation. It is asked where that is, since `mvn` is often a wrapper."""
    answer = builder.run(
        [program, "-B", "--version"],
        env=env,
        without=TOOL_VARIABLES,
        failure=f"Cannot run {program}",
        remedy="Repair it, or take it off the path so that one is fetched.",
    )
    home = answer.partition("Maven home: ")[2].partition("\n")[0]
    return Path(home, "conf/settings.xml")


def _users_properties() -> list[str]:
    """These say where the settings, the proxy and the keys are. The user's other flags are for other programs."""
    options = [option for variable in OPTION_VARIABLES for option in options_in(variable)]
    options += os.environ.get("MAVEN_OPTS", "").split()
    return [option for option in options if option.startswith("-D") and not option.startswith(_CLASS_PROPERTIES)]


def _trust_properties(builder: Builder, home: Path, options: list[str]) -> list[str]:
    """Adds the machine's authorities to those that a JVM with these options trusts."""
    authorities = write_authorities(builder.scratch)
    if not authorities:
        return []
    shutil.copy(_HERE / "TrustStore.java", builder.scratch)
    store = builder.scratch / "authorities.jks"
    builder.run(
        [home / "bin/java", "TrustStore.java", authorities.name, store.name, _STORE_PASSWORD],
        env={"JAVA_TOOL_OPTIONS": _joined(options)},
        without=TOOL_VARIABLES,
        failure=f"The JDK at {home} cannot read this machine's certificate authorities",
        remedy="Check the files that SSL_CERT_FILE, pip's `cert` and javax.net.ssl.trustStore name, and JAVA_HOME.",
    )
    settings = {"trustStore": store, "trustStoreType": "JKS", "trustStorePassword": _STORE_PASSWORD}
    return [f"-Djavax.net.ssl.{name}={value}" for name, value in settings.items()]


def _joined(options: list[str]) -> str:
    """As the value of JAVA_TOOL_OPTIONS, which takes quotes where MAVEN_OPTS does not, and is on no command line."""
    return " ".join("'" + option.replace("'", "'\"'\"'") + "'" for option in options)
