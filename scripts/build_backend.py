"""scikit-build-core, but with no build requirement that would itself need a missing compiler."""

import os
import shlex
import subprocess
import tempfile
from pathlib import Path

from scikit_build_core import build
from scikit_build_core.build import *  # noqa: F403

_NATIVE_REQUIREMENTS = ["eigency>=5.0.1"]


def _can_compile():
    compilers = [os.environ["CXX"]] if os.environ.get("CXX") else ["c++", "g++", "clang++"]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "probe.cpp").write_text("#include <vector>\nint main() {}\n")
        for compiler in compilers:
            command = [*shlex.split(compiler, posix=os.name == "posix"), "probe.cpp"]
            try:
                if subprocess.run(command, cwd=folder, capture_output=True).returncode == 0:
                    return True
            except OSError:
                continue
    return False


def _settings(given):
    """The settings to use, and whether they build the core."""
    if os.environ.get("RANKFOLD_REQUIRE_NATIVE", "0") not in ("", "0") or _can_compile():
        return given, True
    return (given or {}) | {"wheel.cmake": "false"}, False


def get_requires_for_build_wheel(config_settings=None):
    settings, native = _settings(config_settings)
    return build.get_requires_for_build_wheel(settings) + _NATIVE_REQUIREMENTS * native


def get_requires_for_build_editable(config_settings=None):
    settings, native = _settings(config_settings)
    return build.get_requires_for_build_editable(settings) + _NATIVE_REQUIREMENTS * native


def build_wheel(wheel_directory, config_settings=None, metadata_directory=None):
    return build.build_wheel(wheel_directory, _settings(config_settings)[0], metadata_directory)
