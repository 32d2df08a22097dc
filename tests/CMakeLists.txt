find_package(Catch2 2 REQUIRED)
find_package(rapidcheck REQUIRED)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

trailspan_library(tests/support ts::engines)
target_compile_definitions(tests_support_library PRIVATE
  PROGRAMS_FOLDER="${PROJECT_BINARY_DIR}/bin" SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")
add_dependencies(tests_support_library programs)

add_executable(bench bench/load.cpp bench/main.cpp bench/migration.cpp bench/sqlite.cpp
  bench/tools.cpp bench/workloads.cpp)
target_link_libraries(bench PRIVATE ts::tests_support)

# One program holds every test, and ctest runs it once per file.
file(GLOB test_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_test.cpp)
add_executable(all_tests main.cpp ${test_files})
target_link_libraries(all_tests PRIVATE
  Catch2::Catch2 rapidcheck ts::manager ts::replicat ts::tests_support)
foreach(file ${test_files})
  get_filename_component(name ${file} NAME_WE)
  string(REPLACE "_test.cpp" "" title ${file})
  add_test(NAME ${title} COMMAND all_tests --filenames-as-tags --warn NoTests "[#${name}]")
  set_tests_properties(${title} PROPERTIES TIMEOUT 900)
endforeach()
