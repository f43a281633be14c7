/* The three threads of the coprocessor: their reset addresses, and their code after the first. */
PHDRS { unpack PT_LOAD; math PT_LOAD; pack PT_LOAD; }
SECTIONS {
    .unpack 0x6000 : { KEEP(*(.unpack)) *(.text* .rodata* .srodata*) } :unpack
    .math 0xa000 : { KEEP(*(.math)) } :math
    .pack 0xe000 : { KEEP(*(.pack)) } :pack
}
INCLUDE rules.ld
