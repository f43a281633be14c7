# The package is laid out in python/tt_graph, from where it can be imported. pip installs it, and the command.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
find_path(DLPACK_INCLUDE dlpack/dlpack.h REQUIRED DOC "Where DLPack's header is; Debian has it in libdlpack-dev")

set(source ${PROJECT_SOURCE_DIR}/frontends/python)
set(package ${PROJECT_BINARY_DIR}/python/tt_graph)

file(GLOB native_sources CONFIGURE_DEPENDS ${source}/native/*.c)
Python_add_library(_native MODULE WITH_SOABI ${native_sources})
target_compile_definitions(_native PRIVATE TT_VERSION="${PROJECT_VERSION}")
target_include_directories(_native SYSTEM PRIVATE ${DLPACK_INCLUDE})
target_link_libraries(_native PRIVATE tt_graph Python::NumPy)
target_link_options(_native PRIVATE LINKER:--gc-sections,--exclude-libs,ALL)
set_target_properties(_native PROPERTIES LIBRARY_OUTPUT_DIRECTORY $<1:${package}>)

file(GLOB modules CONFIGURE_DEPENDS LIST_DIRECTORIES false RELATIVE ${source}/tt_graph ${source}/tt_graph/*)
foreach(module IN LISTS modules)
    configure_file(${source}/tt_graph/${module} ${package}/${module} COPYONLY)
endforeach()
add_custom_command(OUTPUT ${package}/ops.py COMMAND Python::Interpreter ${source}/write_ops.py ${package}
                   DEPENDS _native ${source}/write_ops.py)
add_custom_target(tt-graph-python ALL DEPENDS ${package}/ops.py tt-graph)

if(SKBUILD)
    list(TRANSFORM modules PREPEND ${package}/)
    install(FILES ${modules} ${package}/ops.py DESTINATION tt_graph)
    install(TARGETS _native DESTINATION tt_graph)
    install(TARGETS tt-graph DESTINATION ${SKBUILD_SCRIPTS_DIR})
endif()
