/* For every image. */
SECTIONS {
    .data : { *(.data* .sdata* .bss* .sbss* COMMON) }
    /DISCARD/ : { *(.eh_frame* .comment) }
}
ASSERT(SIZEOF(.data) == 0, "cores share an image and rerun it, so it can have no variables outside the stack")
