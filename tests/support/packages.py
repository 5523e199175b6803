"""Packages as a user might build them."""

import zipfile

NUSPEC = """<package xmlns="http://schemas.microsoft.com/packaging/2013/05/nuspec.xsd"><metadata>
<id>{id}</id><version>{version}</version><authors>test</authors><description>test</description>
<dependencies>{dependencies}</dependencies></metadata></package>"""


def write_zip(path, members):
    """Writes a wheel, jar or nupkg with these files, by name."""
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path
