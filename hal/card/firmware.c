#include "hal/card/firmware.h"

#include <elf.h>

/* ELF files whose segments are all to be loaded; see cmake/firmware.cmake. */
extern const uint8_t tt_wormhole_worker[], tt_wormhole_tensix[], tt_wormhole_ethernet[];
extern const uint8_t tt_blackhole_worker[], tt_blackhole_tensix[], tt_blackhole_ethernet[];

bool tt_firmware_segment(tt_arch_id arch, tt_firmware firmware, uint32_t index, tt_code_segment *segment) {
    static const uint8_t *const files[TT_ARCHS][TT_FIRMWARES] = {
        [TT_WORMHOLE] = {tt_wormhole_worker, tt_wormhole_tensix, tt_wormhole_ethernet},
        [TT_BLACKHOLE] = {tt_blackhole_worker, tt_blackhole_tensix, tt_blackhole_ethernet},
    };
    const uint8_t *file = files[arch][firmware];
    const Elf32_Ehdr *header = (const Elf32_Ehdr *)file;
    if (index >= header->e_phnum)
        return false;
    const Elf32_Phdr *part = (const Elf32_Phdr *)(file + header->e_phoff) + index;
    *segment = (tt_code_segment){part->p_paddr, part->p_filesz, file + part->p_offset};
    return true;
}
