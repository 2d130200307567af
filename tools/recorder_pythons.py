"""Makes one environment for each Python that the recorder's tests run on, for `make.py test`.

    python -m tools.recorder_pythons

A Python that can be neither found nor installed is left out. Its tests then skip, or fail in CI.
"""

import argparse
import shutil
import subprocess
import sys
from pathlib import Path

VERSIONS = ("3.8", "3.11", "3.13", "3.14")
ROOT = Path(__file__).parents[1]
ENVIRONMENTS = ROOT / ".venv/pythons"
REQUIREMENTS = ROOT / "tests/recorder/requirements.txt"
UV = Path(sys.executable).with_name("uv.exe" if sys.platform == "win32" else "uv")


def python_in(environment: Path) -> Path:
    if sys.platform != "win32":
        return environment / "bin/python"
    is_conda = (environment / "conda-meta").exists()
    return environment / ("python.exe" if is_conda else "Scripts/python.exe")


def prepare(version: str) -> None:
    """Does nothing if the environment already holds today's requirements."""
    folder = ENVIRONMENTS / version
    installed, wanted = folder / REQUIREMENTS.name, REQUIREMENTS.read_bytes()
    if python_in(folder).exists() and installed.exists() and installed.read_bytes() == wanted:
        return
    shutil.rmtree(folder, ignore_errors=True)
    if not _create(version, folder):
        print(f"No Python {version} was found or could be installed for the recorder's tests.")
        return
    print(f"Installing the packages for the recorder's tests on Python {version}.", flush=True)
    install = ["pip", "install", "-q", "--compile-bytecode", "--python", str(python_in(folder))]
    if subprocess.run([UV, *install, "-r", REQUIREMENTS]).returncode:
        shutil.rmtree(folder)
        sys.exit(f"The packages in {REQUIREMENTS} could not be installed.")
    shutil.copyfile(REQUIREMENTS, installed)


def _create(version: str, folder: Path) -> bool:
    """Tries the Pythons that are installed before it downloads one."""
    venv: list[str | Path] = [UV, "venv", "-q", "--no-project", folder, "--python"]
    attempts = [[*venv, version, "--no-python-downloads"]]
    if prefix := _output(["pyenv", "prefix", version]):
        attempts.append([*venv, prefix])
    attempts += [
        ["micromamba", "create", "-qy", "-p", folder, "-c", "conda-forge", f"python={version}"],
        [*venv, version],
    ]
    for command in attempts:
        if _output(command) is not None:
            return True
        shutil.rmtree(folder, ignore_errors=True)
    return False


def _output(command: list[str | Path]) -> str | None:
    """What the command printed, or None if it is not installed or failed."""
    if not (program := shutil.which(str(command[0]))):
        return None
    done = subprocess.run([program, *command[1:]], capture_output=True, text=True)
    return None if done.returncode else done.stdout.strip()


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    for version in VERSIONS:
        prepare(version)


if __name__ == "__main__":
    main()
