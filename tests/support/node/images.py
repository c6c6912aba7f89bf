"""The images that the node runs, as archives. They are cached, so only a changed layer is built again.

pygress's own come from its Dockerfile. No registry is asked: a public image is imitated under its real name.
"""

import fcntl
import hashlib
import shutil
import ssl
import subprocess
import tempfile
from pathlib import Path

import yaml

from pygress.supervisor.binary import find_envoy
from tests.support.programs import require

ROOT = Path(__file__).parents[3]
CACHE = (ROOT / ".tools").resolve() / "node"
PAUSE = "node.test/pause:1"
PYTHON = "localhost/python:3.11-slim-bookworm"
KEPT_ARCHIVES = 4  # of each name


def pause():
    """The sandbox that holds a pod's namespaces."""
    program = CACHE / "pause"
    if not program.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        source = "#include <unistd.h>\nint main(void) { for (;;) pause(); }"
        subprocess.run(
            [require("gcc"), "-static", "-xc", "-", "-o", program], input=source, text=True, check=True
        )
    return of_program(PAUSE, program, user="65535")


def of_program(name, program, base="scratch", user="0"):
    """An image whose entry point is one program."""
    program = Path(program)
    with program.open("rb") as content:
        digest = hashlib.file_digest(content, "sha256").hexdigest()
    tag = f"localhost/{program.name}-{user}:{digest[:16]}"
    if not _exists(tag):
        box = _buildah("from", "--pull-never", base)
        _buildah("copy", "--quiet", box, program.resolve(), f"/usr/local/bin/{program.name}")
        entry = f'["/usr/local/bin/{program.name}"]'
        _buildah("config", "--entrypoint", entry, "--cmd", "", "--user", user, box)
        _buildah("commit", "--quiet", "--rm", box, tag)
    return _export(_buildah("inspect", "--type=image", "--format={{.FromImageID}}", tag), name)


def of_chart(checkout=ROOT):
    """The two images that a checkout's chart names. Envoy's holds the binary that is installed here."""
    chart = checkout / "charts/pygress"
    values = yaml.safe_load((chart / "values.yaml").read_text())
    version = yaml.safe_load((chart / "Chart.yaml").read_text())["appVersion"]
    _make_python()
    with tempfile.NamedTemporaryFile("r") as identity:
        _buildah(
            "build", "--layers", "--isolation=chroot", "--pull-never", "--iidfile", identity.name, checkout
        )
        built = Path(identity.name).read_text().removeprefix("sha256:")
    return [
        _export(built, f"{values['image']['repository']}:{version}"),
        of_program(values["gateway"]["image"], find_envoy(), PYTHON, user="65532"),
    ]


def checkout_of(commit):
    """A folder with what that commit's image and chart are made from."""
    folder = CACHE / commit
    if not folder.exists():
        archive = subprocess.check_output(
            ["git", "-c", f"safe.directory={ROOT}", "archive", commit], cwd=ROOT
        )
        folder.mkdir(parents=True)
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
    return folder


def _make_python():
    """Debian with its own Python. It trusts what this machine trusts, so that builds work behind a proxy."""
    if _exists(PYTHON):
        return
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder, "root")
        packages = "--include=python3-venv,python-is-python3,ca-certificates"
        subprocess.run(
            [require("mmdebstrap"), "--quiet", "--variant=apt", packages, "bookworm", root], check=True
        )
        shutil.copy(ssl.get_default_verify_paths().cafile, root / "etc/machine-ca.crt")
        (root / "etc/pip.conf").write_text("[global]\ncert = /etc/machine-ca.crt\n")
        (root / "etc/apt/apt.conf.d/90trust").write_text('Acquire::https::CaInfo "/etc/machine-ca.crt";\n')
        box = _buildah("from", "scratch")
        _buildah("copy", "--quiet", box, root, "/")
        _buildah("config", "--env", "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", box)
        _buildah("commit", "--quiet", "--rm", box, PYTHON)


def _export(image, name):
    folder = CACHE / "archives" / name.translate(str.maketrans("/:", "__"))
    folder.mkdir(parents=True, exist_ok=True)
    archive = folder / f"{image[:16]}.tar"
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not archive.exists():
            partial = folder / "partial"
            partial.unlink(missing_ok=True)
            _buildah("push", "--quiet", image, f"docker-archive:{partial}:{name}")
            partial.rename(archive)
        archive.touch()
        for stale in sorted(folder.glob("*.tar"), key=lambda path: path.stat().st_mtime)[:-KEPT_ARCHIVES]:
            stale.unlink()
    return archive


def _exists(name):
    return name in _buildah("images", "--format={{.Name}}:{{.Tag}}").split()


def _buildah(*words):
    store = ["--root", CACHE / "store", "--runroot", CACHE / "run", "--storage-driver", "overlay"]
    command = [str(word) for word in (require("buildah"), *store, *words)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()
