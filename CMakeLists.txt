cmake_minimum_required(VERSION 3.21)
project(tt-graph VERSION 0.1.0 LANGUAGES C DESCRIPTION "Dataflow graphs for Tenstorrent's Wormhole and Blackhole")

option(TT_GRAPH_TESTS "Build the tests, examples and benchmark" ${PROJECT_IS_TOP_LEVEL})
option(TT_GRAPH_INSTALL "Add the rules for cmake --install and CPack" ${PROJECT_IS_TOP_LEVEL})
option(TT_GRAPH_PYTHON "Build the Python package, in python/" OFF)
option(TT_GRAPH_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(TT_GRAPH_FUZZ "Build the libFuzzer targets; it needs clang" OFF)
option(TT_GRAPH_WERROR "Treat warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE RelWithDebInfo)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla -Wno-missing-field-initializers
                    -fno-strict-aliasing -fno-semantic-interposition -ffunction-sections -fdata-sections
                    $<$<BOOL:${TT_GRAPH_WERROR}>:-Werror>)
if(TT_GRAPH_SANITIZE)
    add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
    add_link_options(-fsanitize=address,undefined)
endif()

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(CJSON REQUIRED IMPORTED_TARGET libcjson)
pkg_check_modules(IGRAPH REQUIRED IMPORTED_TARGET igraph)
pkg_check_modules(LIBXML2 REQUIRED IMPORTED_TARGET libxml-2.0)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(YAML REQUIRED IMPORTED_TARGET yaml-0.1)

# tt_runtime and tt_graph are for the project's own programs, which reach past the public header. Users get those of
# cmake/libraries.cmake. tt_runtime needs no igraph and no libxml2.
file(GLOB_RECURSE runtime_sources CONFIGURE_DEPENDS base/*.c hal/*.c kernels/*.c)
list(FILTER runtime_sources EXCLUDE REGEX "/kernels/firmware/|/hal/ttsim/host/|/hal/ranks/mpi/")
add_library(tt_runtime STATIC ${runtime_sources})
target_include_directories(tt_runtime PUBLIC include ${PROJECT_SOURCE_DIR})
target_link_libraries(tt_runtime PUBLIC PkgConfig::XXHASH PkgConfig::YAML Threads::Threads
                                        ${CMAKE_DL_LIBS} m)
include(cmake/firmware.cmake)

file(GLOB_RECURSE compiler_sources CONFIGURE_DEPENDS graph/*.c scheduler/*.c frontends/*.c)
list(FILTER compiler_sources EXCLUDE REGEX "/frontends/(cli|python)/")
add_library(tt_graph STATIC ${compiler_sources})
target_link_libraries(tt_graph PUBLIC tt_runtime PkgConfig::CJSON PkgConfig::IGRAPH PkgConfig::LIBXML2)
# The reference's loops stay plain, and the compiler vectorises them.
set_source_files_properties(graph/reference.c graph/reference_rounding.c graph/ops/matmul.c graph/ops/max_pool2d.c
                            PROPERTIES COMPILE_OPTIONS $<$<NOT:$<CONFIG:Debug>>:-O3$<SEMICOLON>-fno-math-errno>)
include(frontends/report/page.cmake)

file(GLOB cli_sources CONFIGURE_DEPENDS frontends/cli/*.c)
add_executable(tt-graph ${cli_sources})
target_compile_definitions(tt-graph PRIVATE TT_VERSION="${PROJECT_VERSION}")
target_link_libraries(tt-graph PRIVATE tt_graph)
include(cmake/mpi.cmake)

if(TT_GRAPH_FUZZ)
    include(cmake/fuzz.cmake)
endif()

include(cmake/libraries.cmake)
if(TT_GRAPH_INSTALL)
    include(cmake/install.cmake)
endif()
if(TT_GRAPH_PYTHON)
    include(cmake/python.cmake)
endif()
if(TT_GRAPH_TESTS)
    enable_testing()
    include(cmake/examples.cmake)
    include(cmake/tests.cmake)
    include(cmake/faults.cmake)
    include(cmake/bench.cmake)
endif()
