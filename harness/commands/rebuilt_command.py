"""Puts together from a run's records the `check` or `bench` command for one of its models, less its inputs."""

import re
from collections.abc import Iterator, Mapping, Sequence

from ort_parity.bindings import BINDINGS
from ort_parity.core.expectations import ANY_OUTPUT, Tolerances
from ort_parity.core.locale_names import is_known_locale
from ort_parity.judge.joining import model_id
from ort_parity.judge.setup import iterations_of, routes_in, setup_of
from ort_parity.store.reader import StoredRun
from ort_parity.store.records import Header, StoredCheck
from ort_parity.suites.routes import routes_named_in_steps

# Stands for a package or a native build of the user's own, of which a run records only the digest.
OWN_PACKAGE = "YOUR_FILE"
_RELEASE = re.compile(r"[0-9]+\.[0-9]\S*")


def rebuilt_command(run: StoredRun, name: str) -> list[str]:
    """For a model that a suite or the API ran. Its paths are absolute."""
    checks = [check for check in run.checks.values() if (id := model_id(check)) and id.name == name]
    # That leaves out a check of a provider's options alone.
    checks = [check for check in checks if iterations_of(check)]
    first = checks[0]
    model = first.files[setup_of(first, BINDINGS[0]).model or ""]
    words = ["ort-parity", "bench" if first.terms.timed else "check", model, f"--name={name}"]
    words += ["-p", ",".join(dict.fromkeys(check.terms.provider for check in checks))]
    words += _binding_flags(run.header)
    words += _session_flags(first)
    provider_options = {
        key: text for check in checks for key, text in setup_of(check, BINDINGS[0]).provider_options.items()
    }
    for key, text in provider_options.items():
        words += ["--provider-option", f"{key}={text}"]
    words += [f"--onnx-outputs={tensor}" for tensor in first.terms.producers]
    return words + tolerance_flags(first.terms.tolerances)


def tolerance_flags(tolerances: Tolerances) -> list[str]:
    """The flags that state these tolerances, to the last digit."""
    flags = []
    for flag, table in (("--atol", tolerances.atol), ("--rtol", tolerances.rtol)):
        for name, value in table.items():
            flags.append(f"{flag}={value!r}" if name == ANY_OUTPUT else f"{flag}={name}:{value!r}")
    return flags


def _binding_flags(header: Header) -> Iterator[str]:
    yield from ("-b", ",".join(header.bindings))
    releases = {binding: package for binding, package in header.packages.items() if _RELEASE.fullmatch(package)}
    yield from _for_bindings("--ort-version", "=", {binding: [release] for binding, release in releases.items()})
    for binding in header.bindings:
        if binding not in releases:
            yield from ("--package", f"{binding}={OWN_PACKAGE}")
    if header.locale == "C" or is_known_locale(header.locale):
        yield from ("--locale", header.locale)
    if header.no_device:
        yield "--no-device"


def _session_flags(check: StoredCheck) -> Iterator[str]:
    libraries, options = {}, {}
    for binding in BINDINGS:
        setup = setup_of(check, binding)
        libraries[binding] = [check.files[key] for key in setup.libraries]
        options[binding] = [f"{key}={value}" for key, value in setup.session_options.items()]
    yield from _for_bindings("--library", "=", libraries)
    yield from _for_bindings("--session-option", ":", options)
    routes = routes_named_in_steps(routes_in(check))
    if routes:
        yield from ("--route", ",".join(route.name for route in routes))


def _for_bindings(flag: str, separator: str, values: Mapping[str, Sequence[str]]) -> Iterator[str]:
    """The flag once for each value that all the bindings have, and with a binding's name for any other."""
    for value in dict.fromkeys(value for each in values.values() for value in each):
        holders = [binding for binding, each in values.items() if value in each]
        if len(holders) == len(BINDINGS):
            yield from (flag, value)
            continue
        for binding in holders:
            yield from (flag, f"{binding}{separator}{value}")
