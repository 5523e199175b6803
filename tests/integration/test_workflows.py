import shutil
import subprocess

from ort_parity.provision.cache import Cache
from ort_parity.provision.conda import conda_prefix
from support import ROOT


def test_the_workflows_pass_actionlint(provisioned):
    program = shutil.which("actionlint")
    program = (
        program
        or provisioned(conda_prefix, Cache(), "actionlint", "actionlint", ["actionlint"], ["bin/*"]) / "bin/actionlint"
    )
    workflows = sorted((ROOT / ".github/workflows").glob("*.yml"))
    done = subprocess.run([program, *workflows], capture_output=True, text=True)
    assert (len(workflows), done.returncode, done.stdout) == (2, 0, "")
