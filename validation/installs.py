"""Does the last commit install and run for a newcomer, and at the lowest versions that it allows?

    python validation/installs.py OLDEST_PYTHON [PYTHON ...]

Each Python gets a wheel and a git URL, each in a clean environment outside the checkout, and runs every demo.
The oldest then runs the tests at the lowest versions, Spark's included. It needs `uv`, `git` and Java.
"""

import os
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
EVERY_DEMO = "import bedside; print(*bedside.examples.DEMOS)"
FORMATS = [f"--format={kind}" for kind in ("html", "pdf", "docx", "xlsx")]


def run(*command, folder, **env):
    done = subprocess.run(command, cwd=folder, env=os.environ | env, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"{' '.join(map(str, command))}\n{done.stdout}{done.stderr}")
    return done.stdout


def installed(python, folder, *packages):
    """The programs of a new environment."""
    run("uv", "venv", "--clear", "--python", python, "env", folder=folder)
    run("uv", "pip", "install", "--python", "env", *packages, folder=folder)
    return folder / "env" / "bin"


def floors(project):
    extras = project["optional-dependencies"]
    needed = project["dependencies"] + extras["duckdb"] + extras["sklearn"] + extras["spark"]
    return [package.replace(">=", "==") for package in needed]


def main(pythons, folder):
    clone = folder / "clone"
    run("git", "clone", ROOT, clone, folder=folder)
    run("uv", "build", "--wheel", "--python", pythons[0], "--out-dir", folder, folder=clone)
    (wheel,) = folder.glob("*.whl")
    for python in pythons:
        for kind, source in (("wheel", wheel), ("git URL", f"git+{clone.as_uri()}")):
            programs = installed(python, folder, source)
            demos = run(programs / "python", "-c", EVERY_DEMO, folder=folder).split()
            for demo in demos:
                run(programs / "bedside", "demo", demo, *FORMATS, f"--out={demo}", folder=folder)
            print(run(python, "--version", folder=folder).strip(), f"from a {kind}:", *demos, flush=True)
    project = tomllib.loads((clone / "pyproject.toml").read_text())["project"]
    programs = installed(pythons[0], folder, "--editable", f"{clone}[test]", *floors(project))
    tests = run(programs / "pytest", "-q", "-n", "auto", folder=clone, BEDSIDE_REQUIRE_SPARK="1")
    print("At the lowest versions:", tests.splitlines()[-1])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1:] or [sys.executable], Path(scratch))
