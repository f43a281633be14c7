pkg_check_modules(CRITERION REQUIRED IMPORTED_TARGET criterion)

file(GLOB test_sources CONFIGURE_DEPENDS tests/*_test.c tests/support/*.c)
add_executable(tt-graph-tests ${test_sources})
target_link_libraries(tt-graph-tests PRIVATE tt_graph PkgConfig::CRITERION)
target_compile_definitions(tt-graph-tests PRIVATE TT_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                           TT_BIN_DIR="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}"
                           TT_CLI_PATH="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/tt-graph")

target_compile_definitions(tt-graph-tests PRIVATE TT_HAVE_MPI=${have_mpi})
if(have_mpi)
    add_executable(tt-graph-faults tests/ranks/faults.c hal/ranks/mpi/transport.c)
    target_link_libraries(tt-graph-faults PRIVATE tt_graph PkgConfig::OPENMPI)
    target_compile_definitions(tt-graph-faults PRIVATE TT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
endif()

# Left to itself, Criterion passes a run with no tests in it and a test that leaks, and can lose a test's time limit.
function(tt_criterion_test name program)
    add_test(NAME ${name} COMMAND ${program})
    set_tests_properties(${name} PROPERTIES TIMEOUT 900 FAIL_REGULAR_EXPRESSION "Tested: 0 "
                         ENVIRONMENT "ASAN_OPTIONS=abort_on_error=1;UBSAN_OPTIONS=halt_on_error=1:abort_on_error=1:print_stacktrace=1")
endfunction()
tt_criterion_test(criterion tt-graph-tests)
