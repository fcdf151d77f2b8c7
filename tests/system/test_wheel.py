"""The installed `oddframe` command, far from the checkout."""

import re
import subprocess
import sys
import sysconfig
import venv

import httpx
import pytest

from tests import clips
from tests.programs import program
from tests.stack import ROOT, Stack


def wheel(folder):
    """Built from the source archive, so that a file missing from either is missed."""
    subprocess.run([sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, ROOT], check=True)
    return next(folder.glob("*.whl"))


def git_url(folder):
    program("git")
    if not (ROOT / ".git").exists():
        pytest.skip("needs a git checkout")
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_the_installed_command_runs_the_dashboard(source, tmp_path):
    # The dependencies are borrowed from this environment, which does not have the project itself.
    environment = tmp_path / "environment"
    venv.create(environment, symlinks=True)
    (next(environment.glob("lib/*/site-packages")) / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    install = ["install", "--quiet", "--no-deps", "--no-index", "--no-build-isolation", source(tmp_path)]
    subprocess.run([environment / "bin" / "python", "-m", "pip", *install], check=True)

    with Stack(tmp_path / "empty" / "data", command=[environment / "bin" / "oddframe"], WORKERS="media") as site:
        assert not any(str(ROOT / "manage.py") in child.cmdline() for child in site.children())
        with httpx.Client(base_url=site.url, cookies=site.admin.cookies()) as browser:
            for page in ("/", "/queue/", "/api/v1/docs/"):
                assets = re.findall(r'"(/static/[^"#]+)', browser.get(page).raise_for_status().text)
                assert assets
                assert [asset for asset in set(assets) if not browser.get(asset).is_success] == []
        clip = site.upload(site.make_camera("Gate"), clips.numbered(tmp_path / "gate.mp4"))
        site.wait_for(f"clips/{clip}/", playback="ready")
