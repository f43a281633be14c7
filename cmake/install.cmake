# What cmake --install and CPack deliver.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(staged ${PROJECT_BINARY_DIR}/install)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/tt-graph)

install(TARGETS tt-graph tt-graph-shared tt-graph-static tt-graph-runtime-shared tt-graph-runtime-static
        EXPORT tt-graph INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT tt-graph NAMESPACE tt-graph:: FILE tt-graph-config.cmake DESTINATION ${package_folder})
write_basic_package_version_file(${staged}/tt-graph-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${staged}/tt-graph-config-version.cmake DESTINATION ${package_folder})

install(DIRECTORY include/ TYPE INCLUDE)
install(DIRECTORY schemas DESTINATION ${CMAKE_INSTALL_DATADIR}/tt-graph)
install(DIRECTORY docs examples schemas DESTINATION ${CMAKE_INSTALL_DOCDIR} PATTERN __pycache__ EXCLUDE)

# The file finds the prefix from its own place, so an installation can be moved.
function(tt_pkg_config file description)
    list(TRANSFORM ARGN REPLACE "^[^/]+$" "-l\\0" OUTPUT_VARIABLE needs)
    list(JOIN needs " " needs)
    file(RELATIVE_PATH to_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
    string(REGEX REPLACE "/$" "" to_prefix ${to_prefix})
    configure_file(cmake/library.pc.in ${staged}/${file}.pc @ONLY)
    install(FILES ${staged}/${file}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()
tt_pkg_config(tt-graph "${PROJECT_DESCRIPTION}" ${graph_needs})
tt_pkg_config(tt-graph-runtime "Runs the programs that tt-graph compiles" ${runtime_needs})

function(tt_generated format file folder)
    add_custom_command(OUTPUT ${staged}/${file} COMMAND tt-graph generate ${format} > ${staged}/${file} DEPENDS tt-graph)
    add_custom_target(tt-graph-${format} ALL DEPENDS ${staged}/${file})
    install(FILES ${staged}/${file} DESTINATION ${folder})
endfunction()
tt_generated(man tt-graph.1 ${CMAKE_INSTALL_MANDIR}/man1)
tt_generated(bash tt-graph ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
tt_generated(zsh _tt-graph ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The tt-graph project" CACHE STRING "The .deb's maintainer")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS # for linking the static libraries
    "libcjson-dev, libigraph-dev, libxml2-dev, libxxhash-dev, libyaml-dev")
include(CPack)
