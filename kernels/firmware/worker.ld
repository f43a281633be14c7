/* The lanes: from above their launch blocks to TRISC 0, and the two cores' reset addresses. */
PHDRS { brisc PT_LOAD; text PT_LOAD; ncrisc PT_LOAD; }
SECTIONS {
    .brisc 0 : { KEEP(*(.brisc)) } :brisc
    .text 0x1000 : { *(.text* .rodata* .srodata*) } :text
    ASSERT(. <= 0x6000, "the lanes' code runs into TRISC 0's")
    .ncrisc 0x12000 : { KEEP(*(.ncrisc)) } :ncrisc
}
INCLUDE rules.ld
