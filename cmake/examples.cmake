# examples/NAME.c becomes bin/example-NAME.
file(GLOB example_sources CONFIGURE_DEPENDS examples/*.c)
foreach(source IN LISTS example_sources)
    get_filename_component(name ${source} NAME_WE)
    add_executable(example-${name} ${source})
    target_link_libraries(example-${name} PRIVATE tt_graph)
endforeach()

# So that it is compiled and linted with the rest. tests/install/check builds it as a user would.
add_executable(user-quickstart tests/install/quickstart.c)
target_link_libraries(user-quickstart PRIVATE tt-graph::graph)
