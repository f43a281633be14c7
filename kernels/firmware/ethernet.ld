/* The router: from where Wormhole's base firmware calls it to its launch block. */
PHDRS { text PT_LOAD; }
SECTIONS {
    .text 0x9040 : { KEEP(*(.erisc)) *(.text* .rodata* .srodata*) } :text
    ASSERT(. <= 0x10000, "the router's code runs into its launch block")
}
INCLUDE rules.ld
