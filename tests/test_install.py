"""Inline hides packaging mistakes, so an installed copy runs on both runners, outside the checkout."""

import os
import shutil
import subprocess
import sys

import pytest

from using import CHECKOUT, SHOP, read_tsv


def call(*command, **options):
    return subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True, **options).stdout


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """The checkout as it stands, as a repository of its own."""
    copy = tmp_path_factory.mktemp("source") / "entroknn"
    shutil.copytree(
        CHECKOUT, copy, ignore=shutil.ignore_patterns(".*", "__pycache__", "build", "*.egg-info", "demo-output")
    )
    for command in (
        ["init"],
        ["add", "."],
        ["-c", "user.name=test", "-c", "user.email=test@localhost", "commit", "-m", "All"],
    ):
        call("git", *command, cwd=copy)
    return copy


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_copy_runs(desk, source, origin):
    package, target = f"git+{source.as_uri()}", source.parent / "installed"
    if origin == "wheel":
        call(sys.executable, "-m", "build", source, "--outdir", desk.folder / "dist")
        (package,) = (desk.folder / "dist").glob("*.whl")
    call(sys.executable, "-m", "pip", "install", "--no-deps", "--upgrade", "--target", target, package)
    assert {path.name for path in target.iterdir() if "dist-info" not in path.name} == {"bin", "entroknn"}
    environment = os.environ | {"PYTHONPATH": str(target), "NUMBA_CACHE_DIR": str(source.parent / "kernels")}
    options = {"cwd": desk.folder, "env": environment}
    assert call(sys.executable, "-c", "import entroknn.jobs; print(entroknn.jobs.__file__)", **options).startswith(
        str(target)
    )
    for runner in "inline", "local":
        for command, *rest in ["train"], ["classify", "--output", "out.tsv"], ["evaluate", "--report", "report.html"]:
            call(
                target / "bin/entroknn",
                command,
                desk.labelled(SHOP),
                "--model",
                runner,
                "--runner",
                runner,
                *rest,
                **options,
            )
        assert [row["label"] for row in read_tsv(desk.output)] == [label for label, _ in SHOP]
