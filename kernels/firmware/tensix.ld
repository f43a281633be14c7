/* The three threads of the coprocessor: their reset addresses, and after each some of their code. The compiler names an
 * object after its source. */
PHDRS { unpack PT_LOAD; math PT_LOAD; pack PT_LOAD; }
SECTIONS {
    .pack 0xe000 : { KEEP(*(.pack)) */pack-*.o(.text*) */untilize_*.o(.text*) } :pack
    ASSERT(. <= 0x12000, "the coprocessor's code runs into NCRISC's")
    .math 0xa000 : { KEEP(*(.math)) */sweep-*.o(.text*) */functions-*.o(.text*) *(.rodata* .srodata*) } :math
    .unpack 0x6000 : { KEEP(*(.unpack)) *(.text*) } :unpack
}
INCLUDE rules.ld
