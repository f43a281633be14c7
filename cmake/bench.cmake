file(GLOB bench_sources CONFIGURE_DEPENDS tests/bench/*.c)
add_executable(tt-graph-bench ${bench_sources})
target_link_libraries(tt-graph-bench PRIVATE tt_graph)
target_sources(tt-graph-bench PRIVATE tests/support/planted.c tests/support/rig.c tests/support/stepper.c tests/support/tile_steps.c)
target_sources(tt-graph-bench PRIVATE tests/support/device_time.c tests/support/loaded.c tests/support/traffic.c)
target_compile_definitions(tt-graph-bench PRIVATE TT_SOURCE_DIR="${PROJECT_SOURCE_DIR}" TT_HAVE_MPI=${have_mpi}
                           TT_CLI_PATH="$<TARGET_FILE:tt-graph>")
add_dependencies(tt-graph-bench tt-graph)

add_executable(tt-graph-calls tests/bench/calls/main.c tests/bench/measure.c)
target_link_libraries(tt-graph-calls PRIVATE tt_graph)

# oneDNN is only a yardstick. Its own CMake package would ask for OpenCL.
find_library(DNNL dnnl)
find_path(DNNL_INCLUDE dnnl.h)
if(DNNL AND DNNL_INCLUDE)
    target_compile_definitions(tt-graph-bench PRIVATE TT_HAVE_DNNL)
    target_include_directories(tt-graph-bench SYSTEM PRIVATE ${DNNL_INCLUDE})
    target_link_libraries(tt-graph-bench PRIVATE ${DNNL})
endif()
