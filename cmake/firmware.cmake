# The programs that the library carries inside it: the firmware for both chips, and the process that ttsim runs in.
find_program(TT_GRAPH_CLANG NAMES clang REQUIRED DOC "The compiler for the firmware; it needs lld")

set(firmware ${PROJECT_SOURCE_DIR}/kernels/firmware)
set(carried ${PROJECT_BINARY_DIR}/carried)
file(MAKE_DIRECTORY ${carried})
file(GLOB firmware_inputs CONFIGURE_DEPENDS include/tt_dtype.h kernels/*.h kernels/chip/*.h ${firmware}/*.h ${firmware}/*.ld
     ${firmware}/compile_flags.txt ${firmware}/tensix/*.h)

function(tt_carry target name file)
    configure_file(${PROJECT_SOURCE_DIR}/cmake/carried.c.in ${carried}/${name}.c @ONLY)
    set_source_files_properties(${carried}/${name}.c PROPERTIES OBJECT_DEPENDS ${file})
    target_sources(${target} PRIVATE ${carried}/${name}.c)
endfunction()

# Sources are named from kernels/firmware. The image keeps its symbols, for llvm-objdump.
function(tt_firmware image chip on_blackhole)
    set(file ${carried}/${chip}_${image}.elf)
    list(TRANSFORM ARGN PREPEND ${firmware}/ OUTPUT_VARIABLE sources)
    add_custom_command(
        OUTPUT ${file}
        COMMAND ${TT_GRAPH_CLANG} @compile_flags.txt -DTT_ON_BLACKHOLE=${on_blackhole} -O2 -Wall -Wextra -Wshadow -Wno-missing-field-initializers
                $<$<BOOL:${TT_GRAPH_WERROR}>:-Werror> -ffunction-sections -nostdlib -fuse-ld=lld
                -Wl,--gc-sections,--nmagic,--entry=0 -T ${image}.ld memory.c ${ARGN} -o ${file}
        WORKING_DIRECTORY ${firmware}
        DEPENDS ${sources} ${firmware}/memory.c ${firmware_inputs}
        COMMAND_EXPAND_LISTS VERBATIM)
    tt_carry(tt_runtime tt_${chip}_${image} ${file})
endfunction()

set(chips wormhole blackhole)
foreach(chip ${chips})
    list(FIND chips ${chip} on_blackhole)
    tt_firmware(worker ${chip} ${on_blackhole} worker.c noc.c step.c ../lane.c ../local.c)
    tt_firmware(ethernet ${chip} ${on_blackhole} ethernet.c noc.c ../router.c)
    tt_firmware(tensix ${chip} ${on_blackhole} tensix/thread.c tensix/unpack.c tensix/math.c tensix/sfpu.c
                tensix/pack.c tensix/untilize_${chip}.c tensix/trays.c ../chip/sweep.c
                ../chip/functions.c)
endforeach()

# ttsim is not built for the sanitizers, and reserves more addresses than they leave.
add_executable(tt-ttsim-host hal/ttsim/host/main.c)
target_include_directories(tt-ttsim-host PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_options(tt-ttsim-host PRIVATE -fno-sanitize=all)
target_link_options(tt-ttsim-host PRIVATE -fno-sanitize=all -s)
target_link_libraries(tt-ttsim-host PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(tt-ttsim-host PROPERTIES RUNTIME_OUTPUT_DIRECTORY $<1:${carried}>)
add_dependencies(tt_runtime tt-ttsim-host)
tt_carry(tt_runtime tt_ttsim_host ${carried}/tt-ttsim-host)
