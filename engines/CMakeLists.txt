trailspan_library(engines/api ts::common_home)

# The SQL that a source needs is kept as SQL, and compiled in as a string.
foreach(script capture ddl hooks outline parts versions)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS postgres/${script}.sql)
  file(READ postgres/${script}.sql sql)
  file(CONFIGURE OUTPUT generated/${script}.sql.inc CONTENT "R\"sql(@sql@)sql\"\n" @ONLY)
endforeach()
trailspan_library(engines/postgres ts::engines_api Boost::json PkgConfig::libpq)
target_include_directories(engines_postgres_library
  PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)

trailspan_library(engines/sqlite ts::engines_api)

trailspan_library(engines ts::engines_postgres ts::engines_sqlite)
