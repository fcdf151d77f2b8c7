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
from webapp import __version__


def installed(source, folder):
    """The command. The dependencies are borrowed from this environment, which does not have the project itself."""
    environment = folder / "environment"
    venv.create(environment, symlinks=True)
    (next(environment.glob("lib/*/site-packages")) / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    install = ["install", "--quiet", "--no-deps", "--no-index", "--no-build-isolation", source]
    subprocess.run([environment / "bin" / "python", "-m", "pip", *install], check=True)
    return environment / "bin" / "oddframe"


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="needs a git checkout")
def test_a_git_url_installs_the_command_with_its_pages(tmp_path):
    program("git")
    command = installed(f"git+{ROOT.as_uri()}", tmp_path)
    assert subprocess.check_output([command, "--version"], cwd=tmp_path, text=True).strip() == __version__
    assert all(any(command.parents[1].rglob(name)) for name in ("templates/base.html", "static/js/site.js"))


def test_the_wheel_runs_the_dashboard(tmp_path):
    # It is built from the source archive, so that a file missing from either is missed.
    subprocess.run([sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, ROOT], check=True)
    command = installed(next(tmp_path.glob("*.whl")), tmp_path)

    with Stack(tmp_path / "empty" / "data", command=[command], WORKERS="media") as site:
        assert not any(str(ROOT / "manage.py") in child.cmdline() for child in site.children())
        with httpx.Client(base_url=site.url, cookies=site.admin.cookies()) as browser:
            for page in ("/", "/queue/", "/api/v1/docs/"):
                assets = re.findall(r'"(/static/[^"#]+)', browser.get(page).raise_for_status().text)
                assert assets
                assert [asset for asset in set(assets) if not browser.get(asset).is_success] == []
        clip = site.upload(site.make_camera("Gate"), clips.numbered(tmp_path / "gate.mp4"))
        site.wait_for(f"clips/{clip}/", playback="ready")
