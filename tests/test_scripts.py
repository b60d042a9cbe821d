"""scripts/environment, with a shell script in the place of the environment's Python."""

import shutil
import subprocess

import pytest


@pytest.fixture
def install(tmp_path, request):
    shutil.copytree(request.config.rootpath / "scripts", tmp_path / "scripts")
    (tmp_path / "pyproject.toml").touch()
    (tmp_path / ".venv/lib/python/site-packages").mkdir(parents=True)
    (tmp_path / ".venv/bin").mkdir()

    def run(pip):
        python = tmp_path / ".venv/bin/python"
        python.write_text(f'#!/bin/sh\n[ "$3" = --version ] && exit 0\n{pip}\n')
        python.chmod(0o755)
        with (tmp_path / "said").open("w") as said:
            done = subprocess.run(["scripts/environment"], stderr=said, stdout=subprocess.PIPE)
        assert done.stdout == b""  # which belongs to the answer
        return done.returncode, (tmp_path / "said").read_text()

    return run


def test_a_failed_install_shows_why_and_is_tried_again(install):
    status, said = install("echo 'No matching distribution'; exit 1")
    assert (status, "No matching distribution" in said) == (2, True)
    assert install("exit 0")[1].endswith("Installed.\n")
    assert install("exit 1") == (0, "")


def test_progress_counts_the_packages_that_have_arrived(install):
    status, said = install(
        "echo 'Installing collected packages: a, b, c'; sleep 1\n"
        "mkdir .venv/lib/python/site-packages/a-1.dist-info\n"
        "for _ in $(seq 60); do grep -q unpacked said && break; sleep 1; done"
    )
    assert (status, "packages unpacked: 1 of 3" in said) == (0, True)
