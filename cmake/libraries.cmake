# The libraries that users link: tt-graph::graph and tt-graph::runtime, each also with -static. Each starts as one
# object that holds only what its public functions reach, and in which no other symbol is global.

find_program(TT_GRAPH_GNU_LD NAMES ld.bfd REQUIRED DOC "GNU ld, as lld lacks the options that say what to keep")

# `keep` and `hide` are the options that say to the linker and to objcopy what is public.
function(tt_public_library name file)
    cmake_parse_arguments(PARSE_ARGV 2 the "" "" "FROM;KEEP;HIDE;NEEDS")
    set(object ${PROJECT_BINARY_DIR}/${file}.o)
    list(TRANSFORM the_FROM REPLACE ".+" "$<TARGET_FILE:\\0>" OUTPUT_VARIABLE archives)
    add_custom_command(
        OUTPUT ${object}
        COMMAND ${TT_GRAPH_GNU_LD} -r --gc-sections ${the_KEEP} ${archives} -o ${object}
        COMMAND ${CMAKE_OBJCOPY} ${the_HIDE} --strip-unneeded ${object}
        DEPENDS ${the_FROM}
        VERBATIM)
    add_custom_target(${file}-object DEPENDS ${object}) # so that the two below do not both make it

    add_library(${file}-shared SHARED ${object})
    add_library(${file}-static STATIC ${object})
    set_target_properties(${file}-shared PROPERTIES EXPORT_NAME ${name} VERSION ${PROJECT_VERSION}
                          SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
    set_target_properties(${file}-static PROPERTIES EXPORT_NAME ${name}-static)
    target_link_options(${file}-shared PRIVATE LINKER:--no-undefined,--as-needed)
    foreach(target ${file}-shared ${file}-static)
        add_dependencies(${target} ${file}-object)
        set_target_properties(${target} PROPERTIES OUTPUT_NAME ${file} LINKER_LANGUAGE C
                              LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
                              ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
        target_include_directories(${target} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
        target_link_libraries(${target} PRIVATE ${the_NEEDS})
    endforeach()
    add_library(tt-graph::${name} ALIAS ${file}-shared)
    add_library(tt-graph::${name}-static ALIAS ${file}-static)
endfunction()

set(runtime_functions
    tt_status_code tt_status_message tt_status_free tt_status_create tt_watch
    tt_program_load tt_program_save tt_program_free tt_program_describe
    tt_program_input_count tt_program_output_count tt_program_input tt_program_output
    tt_runner_open tt_runner_close tt_runner_run tt_runner_visit_pages)
list(TRANSFORM runtime_functions PREPEND --require-defined= OUTPUT_VARIABLE required)
list(TRANSFORM runtime_functions PREPEND --keep-global-symbol= OUTPUT_VARIABLE global)

set(runtime_needs ${XXHASH_LINK_LIBRARIES} ${YAML_LINK_LIBRARIES} pthread m)
set(graph_needs ${CJSON_LINK_LIBRARIES} ${IGRAPH_LINK_LIBRARIES} ${LIBXML2_LINK_LIBRARIES} ${runtime_needs})

tt_public_library(runtime tt-graph-runtime FROM tt_runtime KEEP ${required} HIDE ${global} NEEDS ${runtime_needs})
tt_public_library(graph tt-graph FROM tt_graph tt_runtime KEEP --gc-keep-exported --whole-archive
                  HIDE --localize-hidden NEEDS ${graph_needs})

add_executable(tt-graph::cli ALIAS tt-graph)
set_target_properties(tt-graph PROPERTIES EXPORT_NAME cli)
