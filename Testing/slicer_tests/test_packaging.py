"""The module as users get it, in a Python where pip has not installed the engine."""

import os
import shutil
import subprocess
import sys
import sysconfig
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from SimilarityEnsembleSlicer import dependencies
from slicer_host import MODULE_FILE

CHECKOUT = MODULE_FILE.parents[1]

# What `find_package(Slicer)` gives, down to the one macro that decides what is installed.
SLICER_CONFIG = """
foreach(name USE_FILE EXTENSION_GENERATE_CONFIG EXTENSION_CPACK)
  set(Slicer_${name} ${CMAKE_CURRENT_LIST_DIR}/empty.cmake)
endforeach()
function(slicerMacroBuildScriptedModule)
  cmake_parse_arguments(MY "WITH_GENERIC_TESTS" "NAME" "SCRIPTS;RESOURCES" ${ARGN})
  foreach(file ${MY_SCRIPTS} ${MY_RESOURCES})
    get_filename_component(folder ${file} DIRECTORY)
    install(FILES ${file} DESTINATION qt-scripted-modules/${folder})
  endforeach()
endfunction()
"""

SELF_TEST = """
import pathlib, sys
import slicer_host
slicer_host.start(window=False)
from slicer_host import application
for lacking in ("sklearn", "nibabel", "matplotlib", "jinja2", "threadpoolctl", "tqdm"):
    sys.modules[lacking] = None  # Slicer must be able to load the module before they are installed
home = pathlib.Path(sys.argv[1])
module = application.load_module(home / "SimilarityEnsemble.py")
assert pathlib.Path(sys.modules["SimilarityEnsembleLib"].__file__).is_relative_to(home)
import slicer
assert slicer.modules.SimilarityEnsembleInstance.parent.icon.availableSizes()
module.SimilarityEnsembleTest().runTest()
"""

PYTHON_SCRIPT = """
import sys
import slicer_host
app = slicer_host.start(window=False)
del sys.argv[0]
exec(open(sys.argv[0]).read(), {"__name__": "__main__", "__file__": sys.argv[0]})
sys.exit(app._status)
"""


def run_in_bare_host(code, *arguments, folder):
    """Without `site`, an editable install of the engine is out of sight, in the child too."""
    paths = [CHECKOUT / "Testing", sysconfig.get_path("purelib"), sysconfig.get_path("platlib")]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, paths))}
    command = [sys.executable, "-S", "-c", code, *map(str, arguments)]
    return subprocess.run(command, env=environment, cwd=folder, capture_output=True, text=True)


def files_in(folder):
    found = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {p for p in found if "__pycache__" not in p.parts and not p.name.startswith(".")}


@pytest.mark.skipif(not shutil.which("cmake"), reason="needs CMake")
def test_the_self_test_passes_with_no_window_from_what_cmake_installs(tmp_path):
    (tmp_path / "SlicerConfig.cmake").write_text(SLICER_CONFIG)
    (tmp_path / "empty.cmake").touch()
    build, prefix = tmp_path / "build", tmp_path / "Zoë's extensions"
    subprocess.run(["cmake", "-S", CHECKOUT, "-B", build, f"-DSlicer_DIR={tmp_path}"], check=True)
    subprocess.run(["cmake", "--install", build, "--prefix", prefix], check=True)
    home = prefix / "qt-scripted-modules"
    assert [path.name for path in home.glob("*.py")] == [MODULE_FILE.name]
    for name in ("SimilarityEnsembleLib", "Resources"):
        assert files_in(home / name) == files_in(CHECKOUT / name)
    done = run_in_bare_host(SELF_TEST, home, folder=tmp_path)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(("bad", "good", "statuses"), [(0, 1, {0, 3}), (1, 1, {1}), (0, 0, {2})])
def test_the_folder_script_runs_from_a_checkout_and_exits_truly(
    tmp_path, small_files, a_models_folder, bad, good, statuses
):
    (scans := tmp_path / "scans").mkdir()
    if good:
        shutil.copy(small_files[0], scans / "good.nii.gz")
    if bad:
        (scans / "bad.nii.gz").write_bytes(b"not an image")
    script = MODULE_FILE.parent / "Scripts" / "segment_folder.py"
    arguments = script, "scans", "-o", "out", "--models", a_models_folder
    done = run_in_bare_host(PYTHON_SCRIPT, *arguments, folder=tmp_path)
    assert done.returncode in statuses, done.stdout + done.stderr
    assert Path(tmp_path, "out", "good_dseg.nii.gz").exists() == bool(good)
    assert ("bad.nii.gz" in done.stdout) == bool(bad)


def test_slicer_is_asked_for_exactly_the_engines_dependencies():
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text("utf-8"))["project"]
    unasked = (*dependencies.SLICERS_OWN, "matplotlib")
    wanted = [text for text in project["dependencies"] if Requirement(text).name not in unasked]
    assert sorted(dependencies.REQUIREMENTS) == sorted(wanted)
