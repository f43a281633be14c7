# Two programs that cannot be part of tt-graph-tests. The first replaces the allocators. The second is for
# ThreadSanitizer, under which Criterion does not start; .ci/races runs it so.
file(GLOB fault_sources CONFIGURE_DEPENDS tests/faults/*.c)
add_executable(tt-graph-no-memory-tests ${fault_sources} tests/support/judge.c tests/support/scratch.c)
target_link_libraries(tt-graph-no-memory-tests PRIVATE tt_graph PkgConfig::CRITERION)
target_compile_definitions(tt-graph-no-memory-tests PRIVATE TT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
if(TT_GRAPH_SANITIZE)
    target_compile_definitions(tt-graph-no-memory-tests PRIVATE TT_SANITIZED)
endif()
foreach(function tt_arena_alloc tt_arena_copy tt_arena_string tt_arena_grow mmap munmap igraph_community_multilevel)
    target_link_options(tt-graph-no-memory-tests PRIVATE LINKER:--wrap=${function})
endforeach()
tt_criterion_test(faults tt-graph-no-memory-tests)

add_executable(tt-graph-threads tests/threads/main.c tests/support/judge.c)
target_link_libraries(tt-graph-threads PRIVATE tt_graph PkgConfig::CRITERION)
file(GLOB small_graphs CONFIGURE_DEPENDS tests/fuzz/seeds/json/*.json)
add_test(NAME threads COMMAND tt-graph-threads ${small_graphs})
set_tests_properties(threads PROPERTIES TIMEOUT 900)
