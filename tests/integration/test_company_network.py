"""Every tool downloads wherever pip can: behind a company's own certificate authority, and behind a proxy."""

import hashlib
import io
import json
import os
import shutil
import tarfile
from pathlib import Path

import pytest

from ort_parity.dotnet.building import build_bridge
from ort_parity.dotnet.toolchain import installed_dotnets, provision_dotnet
from ort_parity.dotnet.user_packages import Package
from ort_parity.errors import MachineError
from ort_parity.host.target import CONDA_SUBDIR
from ort_parity.java import maven
from ort_parity.java.toolchain import provision_jdk
from ort_parity.provision import conda, network
from ort_parity.provision.cache import Cache
from ort_parity.provision.tools import Builder, variables_like
from ort_parity.provision.wheels import install_wheels
from support import servers
from support.packages import NUSPEC, write_zip

CREDENTIALS, CREDENTIALS_IN_URL = "me:s3cr3t @'x", "me:s3cr3t%20%40%27x"
MIRROR = "<settings><mirrors><mirror><id>m</id><mirrorOf>*</mirrorOf><url>{}</url></mirror></mirrors></settings>"
# Maven fetches a project's parent before anything else, and needs no plugin for it.
POM = "<project><modelVersion>4.0.0</modelVersion>{}<packaging>pom</packaging>{}</project>"
PARENT = "<groupId>test</groupId><artifactId>parent</artifactId><version>1</version>"


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def with_uv(url, builder, monkeypatch):
    monkeypatch.setenv("PIP_INDEX_URL", f"{url}/simple")
    install_wheels(builder, ["tiny"], builder.out, failure="Cannot fetch it", remedy="")
    assert (builder.out / "tiny.py").exists()


def with_rattler(url, builder, monkeypatch):
    monkeypatch.setenv("CONDA_CHANNEL_ALIAS", url)
    conda.install(builder, "it", ["tiny"], builder.out, dependencies=False)
    assert (builder.out / "tiny.txt").exists()


def with_maven(url, builder, monkeypatch):
    home = builder.out.parent / "home"
    write(home / ".m2/settings.xml", MIRROR.format(f"{url}/maven"))
    monkeypatch.setenv("MAVEN_OPTS", f"-Duser.home={home}")
    child = f"<parent>{PARENT}<relativePath/></parent><artifactId>child</artifactId>"
    write(home / "pom.xml", POM.format(child, "<build><defaultGoal>validate</defaultGoal></build>"))
    shutil.copy(Path(maven.__file__).with_name("TrustStore.java"), home)
    monkeypatch.setattr(maven, "_HERE", home)
    maven.fetch_jar(builder, Cache(), provision_jdk(Cache()), "onnxruntime", "1")
    assert (home / ".m2/repository/test/parent/1/parent-1.pom").exists()


def with_conda_forges_maven(url, builder, monkeypatch):
    """From 3.9 on, Maven has another HTTP client."""
    monkeypatch.setattr(maven, "find_maven", maven_of_conda_forge)
    with_maven(url, builder, monkeypatch)


def maven_of_conda_forge(cache):
    return conda.conda_prefix(cache, "maven", "Maven", ["maven 3.*"], ["bin/mvn"], dependencies=False) / "bin/mvn"


def with_dotnet(url, builder, monkeypatch):
    monkeypatch.setenv("RestoreSources", f"{url}/nuget/index.json")
    monkeypatch.setenv("NUGET_HTTP_CACHE_PATH", str(builder.scratch / "http"))
    write(builder.scratch.parent / "NuGet.Config", "<configuration/>")
    try:
        build_bridge(builder, sdk(), Package("Tiny", "1.0.0"))
    except MachineError:
        # The feed has that package alone, so the restore fails even so.
        if not (builder.scratch / "packages/tiny/1.0.0").exists():
            raise


def sdk():
    return next((each for each in installed_dotnets() if each.has_sdk), None) or provision_dotnet(Cache())


every_tool = pytest.mark.parametrize("fetch", [with_uv, with_rattler, with_maven, with_conda_forges_maven, with_dotnet])


@pytest.fixture(scope="module")
def company(tmp_path_factory, provisioned):
    """A folder with the authority's certificate, and one tiny package for each tool."""
    provisioned(provision_jdk, Cache())
    provisioned(maven_of_conda_forge, Cache())
    provisioned(sdk)
    folder = tmp_path_factory.mktemp("company")
    servers.make_certificates(folder)

    wheel = "tiny-1-py3-none-any.whl"
    write(folder / "simple/tiny/index.html", f'<a href="{wheel}">{wheel}</a>')
    about = {
        "METADATA": "Metadata-Version: 2.1\nName: tiny\nVersion: 1\n",
        "WHEEL": "Wheel-Version: 1.0\n",
        "RECORD": "",
    }
    members = {f"tiny-1.dist-info/{name}": text for name, text in about.items()}
    write_zip(folder / "simple/tiny" / wheel, {"tiny.py": "", **members})

    record = {"name": "tiny", "version": "1", "build": "0", "build_number": 0, "depends": [], "subdir": "noarch"}
    write(folder / f"conda-forge/{CONDA_SUBDIR}/repodata.json", '{"packages": {}}')
    archive = write(folder / "conda-forge/noarch/tiny-1-0.tar.bz2", "")
    with tarfile.open(archive, "w:bz2") as tar:
        for name, text in {"info/index.json": json.dumps(record), "info/files": "tiny.txt", "tiny.txt": "a"}.items():
            member = tarfile.TarInfo(name)
            member.size = len(text)
            tar.addfile(member, io.BytesIO(text.encode()))
    record["sha256"] = hashlib.sha256(archive.read_bytes()).hexdigest()
    write(archive.with_name("repodata.json"), json.dumps({"packages": {archive.name: record}}))

    write(folder / "maven/test/parent/1/parent-1.pom", POM.format(PARENT, ""))

    write(folder / "nuget/tiny/index.json", '{"versions": ["1.0.0"]}')
    nuspec = NUSPEC.format(id="Tiny", version="1.0.0", dependencies="")
    write_zip(write(folder / "nuget/tiny/1.0.0/tiny.1.0.0.nupkg", ""), {"Tiny.nuspec": nuspec})
    return folder


@pytest.fixture
def builder(tmp_path, monkeypatch):
    """On a machine that has no setting for a proxy, an authority or a feed."""
    for name in variables_like(r"(?i)\w+_proxy|PIP_\w+|UV_\w+|SSL_CERT_\w+|\w+_CA_BUNDLE|MAVEN_\w+"):
        monkeypatch.delenv(name)
    monkeypatch.setenv("PIP_CONFIG_FILE", str(write(tmp_path / "pip.conf", "")))
    for name in ("UV_HTTP_RETRIES", "NUGET_ENHANCED_NETWORK_RETRY_DELAY_MILLISECONDS"):
        monkeypatch.setenv(name, "0")
    monkeypatch.setenv("NUGET_ENHANCED_MAX_NETWORK_TRY_COUNT", "1")
    for name in ("out", "scratch"):
        (tmp_path / name).mkdir()
    return Builder(tmp_path / "out", tmp_path / "scratch", tmp_path / "entry")


@pytest.fixture
def registry(company):
    with servers.registry(company, company) as server:
        yield server


@pytest.fixture
def proxy(registry):
    with servers.proxy(registry.server_port, CREDENTIALS) as server:
        yield f"127.0.0.1:{server.server_port}"


def serve_at(company, port):
    """The registry's URL, which NuGet's index must give in full."""
    url = f"https://localhost:{port}"
    resource = {"@id": f"{url}/nuget/", "@type": "PackageBaseAddress/3.0.0"}
    write(company / "nuget/index.json", json.dumps({"version": "3.0.0", "resources": [resource]}))
    return url


@pytest.fixture
def behind_the_proxy(company, dead_url):
    """A URL that leads to the registry only by way of the proxy."""
    return serve_at(company, dead_url.rpartition(":")[2])


@every_tool
def test_pips_own_settings_are_enough(fetch, company, proxy, behind_the_proxy, builder, monkeypatch):
    settings = f"[global]\ncert = {company}/authority.pem\nproxy = http://{CREDENTIALS_IN_URL}@{proxy}\n"
    Path(os.environ["PIP_CONFIG_FILE"]).write_text(settings)
    fetch(behind_the_proxy, builder, monkeypatch)


@every_tool
def test_the_systems_store_is_trusted_and_no_proxy_is_kept(fetch, company, registry, dead_url, builder, monkeypatch):
    odd = write(company / "odd.pem", "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----")
    monkeypatch.setattr(network, "SYSTEM_STORES", [odd, company / "authority.pem"])
    monkeypatch.setenv("HTTPS_PROXY", dead_url)
    monkeypatch.setenv("NO_PROXY", "10.0.0.0/8, .invalid,localhost")
    fetch(serve_at(company, registry.server_port), builder, monkeypatch)


@every_tool
def test_an_unknown_authority_is_never_trusted(fetch, company, registry, builder, monkeypatch):
    with pytest.raises(MachineError, match=r"certificate is not trusted.*Set SSL_CERT_FILE"):
        fetch(serve_at(company, registry.server_port), builder, monkeypatch)


@every_tool
def test_a_proxy_that_refuses_is_named(fetch, proxy, behind_the_proxy, builder, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", f"http://me:wr0ng-one@{proxy}")
    with pytest.raises(MachineError, match=r"the proxy refuses.*HTTPS_PROXY") as raised:
        fetch(behind_the_proxy, builder, monkeypatch)
    assert "wr0ng-one" not in str(raised.value) + Path(f"{builder.destination}.log").read_text()
