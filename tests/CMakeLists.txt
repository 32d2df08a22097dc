find_package(Catch2 2 REQUIRED)
find_package(rapidcheck REQUIRED)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

trailspan_library(tests/support ts::engines)
target_compile_definitions(tests_support_library PRIVATE
  PROGRAMS_FOLDER="${PROJECT_BINARY_DIR}/bin" SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")
add_dependencies(tests_support_library programs)

file(GLOB bench_files CONFIGURE_DEPENDS bench/*.cpp)
add_executable(bench ${bench_files})
target_link_libraries(bench PRIVATE ts::tests_support)

add_executable(soak soak/ledger.cpp soak/main.cpp soak/site.cpp soak/small_disk.cpp soak/trial.cpp)
target_link_libraries(soak PRIVATE ts::tests_support)
add_test(NAME soak COMMAND soak --faults 24 postgres:sqlite sqlite:mariadb mariadb:postgres)

trailspan_library(tests/fuzz ts::manager ts::snapshot ts::tests_support ts::tools_logdump)
if(TRAILSPAN_FUZZ)
  add_executable(fuzz fuzz/main.cpp)
  set_target_properties(fuzz PROPERTIES OUTPUT_NAME fuzz-parser)
  target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
else()
  add_library(fuzz OBJECT fuzz/main.cpp)  # so that it is still compiled and linted
endif()
target_link_libraries(fuzz PRIVATE ts::tests_fuzz)

# One program holds every test, and ctest runs it once per file.
file(GLOB test_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_test.cpp)
if(TRAILSPAN_FUZZ)
  list(FILTER test_files INCLUDE REGEX ^unit/)
endif()
add_executable(all_tests main.cpp ${test_files})
target_link_libraries(all_tests PRIVATE
  Catch2::Catch2 rapidcheck ts::manager ts::replicat ts::tests_fuzz ts::tests_support)
foreach(file ${test_files})
  get_filename_component(name ${file} NAME_WE)
  string(REPLACE "_test.cpp" "" title ${file})
  add_test(NAME ${title} COMMAND all_tests --filenames-as-tags --warn NoTests "[#${name}]")
  set_tests_properties(${title} PROPERTIES TIMEOUT 1800)
endforeach()
