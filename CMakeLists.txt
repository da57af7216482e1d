cmake_minimum_required(VERSION 3.20.6...3.28.0 FATAL_ERROR)

project(SimilarityEnsemble)

# The three addresses are filled in at publication: see docs/slicer.md.
set(EXTENSION_HOMEPAGE "")
set(EXTENSION_ICONURL "")
set(EXTENSION_SCREENSHOTURLS "")
set(EXTENSION_CONTRIBUTORS "The SimilarityEnsemble contributors")
set(EXTENSION_DESCRIPTION "Segments brain MRI from any scanner into CSF, grey matter and white matter, with similarity-weighted random forests.")
set(EXTENSION_DEPENDS "NA")

find_package(Slicer REQUIRED)
include(${Slicer_USE_FILE})

add_subdirectory(SimilarityEnsemble)

# The engine and the resources are installed beside the module, where its bootstrap looks first.
file(GLOB_RECURSE engine_scripts CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
  SimilarityEnsembleLib/*.py)
file(GLOB_RECURSE engine_resources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
  SimilarityEnsembleLib/* Resources/*)
list(FILTER engine_resources EXCLUDE REGEX "\\.py$|/__pycache__/|/\\.")
slicerMacroBuildScriptedModule(
  NAME SimilarityEnsembleLib
  SCRIPTS ${engine_scripts}
  RESOURCES ${engine_resources} LICENSE
  )

include(${Slicer_EXTENSION_GENERATE_CONFIG})
include(${Slicer_EXTENSION_CPACK})
