# What `cmake --install` puts where, and the Debian package of the same files.
install(TARGETS extract ggsci logdump manager pump replicat reverse trailspan
  DESTINATION lib/trailspan)

# The others' names are too common to put on PATH.
foreach(program ggsci logdump trailspan)
  file(CREATE_LINK ../lib/trailspan/${program} ${CMAKE_CURRENT_BINARY_DIR}/${program} SYMBOLIC)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${program} DESTINATION bin)
  install(FILES ${program}.1 DESTINATION share/man/man1)
  install(FILES completion.bash DESTINATION share/bash-completion/completions RENAME ${program})
endforeach()

install(FILES ../README.md ../CHANGELOG.md DESTINATION share/doc/trailspan)
install(DIRECTORY ../docs ../config DESTINATION share/doc/trailspan)

# The prefix is not known until the files are installed.
install(CODE "
  file(READ \"${PROJECT_SOURCE_DIR}/config/trailspan@.service\" unit)
  string(REPLACE /usr/local \"\${CMAKE_INSTALL_PREFIX}\" unit \"\${unit}\")
  file(WRITE \"${CMAKE_CURRENT_BINARY_DIR}/trailspan@.service\" \"\${unit}\")")
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/trailspan@.service DESTINATION lib/systemd/system)
install(FILES sysusers.conf DESTINATION lib/sysusers.d RENAME trailspan.conf)

set(CPACK_GENERATOR DEB)
set(CPACK_SET_DESTDIR ON)
set(CPACK_INSTALL_PREFIX /usr)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_NAME trailspan)
set(CPACK_PACKAGE_CONTACT Trailspan)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Log-based database replication")
set(CPACK_PACKAGE_DESCRIPTION "Copies a live database, keeps the copy up to date, and proves it equal.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "systemd | systemd-standalone-sysusers")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS postgresql-client)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA
  ${CMAKE_CURRENT_SOURCE_DIR}/postinst ${CMAKE_CURRENT_SOURCE_DIR}/prerm)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
