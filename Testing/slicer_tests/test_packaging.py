"""The module as users get it, in a Python where pip has not installed the engine."""

import shutil
import subprocess
import sys
import tomllib

import pytest
from packaging.requirements import Requirement
from SimilarityEnsembleSlicer import dependencies
from slicer_host import MODULE_FILE
from walkthrough import driver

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
import SimilarityEnsemble, SimilarityEnsembleLib
assert pathlib.Path(SimilarityEnsembleLib.__file__).is_relative_to(sys.argv[1])
assert slicer.modules.SimilarityEnsembleInstance.parent.icon.availableSizes()
SimilarityEnsemble.SimilarityEnsembleLogic.install_dependencies()
SimilarityEnsemble.SimilarityEnsembleTest().runTest()
"""
BARE_HOST = (sys.executable, "-P", "-m", "slicer_host")


@pytest.fixture(autouse=True)
def _host_on_the_path(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(CHECKOUT / "Testing"))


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
    assert (home / "LICENSE").read_bytes() == (CHECKOUT / "LICENSE").read_bytes()
    (tmp_path / "self_test.py").write_text(SELF_TEST)
    slicer = driver.Slicer(BARE_HOST, home, tmp_path)
    slicer.forget_packages()
    slicer.run("self-test", *driver.HEADLESS, "self_test.py", home)


def test_the_whole_job_from_a_checkout_with_only_what_slicer_ships(tmp_path, a_coarse_head):
    (folder := tmp_path / "Zoë's run").mkdir()
    driver.walk(BARE_HOST, folder, a_coarse_head)
    assert "Installed beautifulsoup4" in (folder / "panel.log").read_text()


@pytest.mark.parametrize(("bad", "good", "status"), [(0, 1, 0), (1, 1, 1), (0, 0, 2)])
def test_the_folder_script_runs_from_a_checkout_and_exits_truly(
    tmp_path, small_files, a_models_folder, bad, good, status
):
    (scans := tmp_path / "scans").mkdir()
    if good:
        shutil.copy(small_files[0], scans / "good.nii.gz")
    if bad:
        (scans / "bad.nii.gz").write_bytes(b"not an image")
    script = "--no-main-window", "--python-script", MODULE_FILE.parent / "Scripts/segment_folder.py"
    arguments = "--install", "scans", "-o", "out", "--models", a_models_folder
    slicer = driver.Slicer(BARE_HOST, MODULE_FILE.parent, tmp_path)
    slicer.forget_packages()
    printed = slicer.run("folder", *script, *arguments, status=status)
    assert (tmp_path / "out" / "good_dseg.nii.gz").exists() == bool(good)
    assert ("bad.nii.gz" in printed) == bool(bad)


def test_slicers_python_cannot_import_the_engine(tmp_path):
    """Or no test here would notice a child that imports it before the bootstrap."""
    command = ["PythonSlicer", "-c", "import numpy, SimilarityEnsembleLib.errors"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert "No module named 'SimilarityEnsembleLib" in done.stderr


def test_slicer_is_asked_for_exactly_the_engines_dependencies():
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text("utf-8"))["project"]
    unasked = (*dependencies.SLICERS_OWN, "matplotlib")
    wanted = [text for text in project["dependencies"] if Requirement(text).name not in unasked]
    assert sorted(dependencies.REQUIREMENTS) == sorted(wanted)
