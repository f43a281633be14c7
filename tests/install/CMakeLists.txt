# A user's project. With GIT_URL it builds tt-graph itself, and without it finds an installed one.
cmake_minimum_required(VERSION 3.21)
project(user C)

if(GIT_URL)
    include(FetchContent)
    FetchContent_Declare(tt-graph GIT_REPOSITORY ${GIT_URL} GIT_TAG ${GIT_TAG})
    FetchContent_MakeAvailable(tt-graph)
else()
    find_package(tt-graph 0.1 REQUIRED)
endif()

foreach(library graph graph-static runtime runtime-static)
    add_executable(with-${library} quickstart.c)
    target_link_libraries(with-${library} PRIVATE tt-graph::${library})
    if(library MATCHES runtime)
        target_compile_definitions(with-${library} PRIVATE RUNTIME_ONLY)
    endif()
endforeach()

add_custom_command(OUTPUT quickstart.ttp COMMAND tt-graph::cli compile ${PROJECT_SOURCE_DIR}/quickstart.json -o quickstart.ttp)
add_custom_target(program ALL DEPENDS quickstart.ttp)
