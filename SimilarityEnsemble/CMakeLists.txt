file(GLOB_RECURSE module_scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.py)
slicerMacroBuildScriptedModule(
  NAME SimilarityEnsemble
  SCRIPTS ${module_scripts}
  WITH_GENERIC_TESTS
  )

if(BUILD_TESTING)
  slicer_add_python_unittest(SCRIPT SimilarityEnsemble.py)
endif()
