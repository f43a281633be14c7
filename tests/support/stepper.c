#include "tests/support/stepper.h"

#include <stdlib.h>
#include <string.h>

#include "hal/card/firmware.h"

#define PRIVATE_RAM 0xffb00000U
#define MOP_INSTRUCTION 0xffb8000cU
#define TENSIX_QUEUE 0xffe40000U
#define MAILBOXES 0xffec0000U
enum { JOB = 0x40, JOB_WORDS = 12, WORK = 0x100, FIRST_ENTRY = 0x6000, ENTRY_PITCH = 0x4000, DATA = 0x20000 };

typedef struct step_costs {
    uint32_t riscv, tensix, cycles;
} step_costs;

typedef struct core {
    uint32_t x[32], pc;
    uint8_t l1[TT_FIRMWARE_END], ram[4096], elsewhere[4];
    uint32_t jobs; /* that it has asked for */

    uint32_t mop, recording, recorded, replay[32];
    bool runs_too;
    uint32_t pacr_cycles, packers_free;
    step_costs costs;
} core;

/* ---- The Tensix thread ---- */

enum { MOP = 0x01, REPLAY = 0x04, PACR = 0x41, REG2FLOP = 0x48, ADDDMAREG = 0x58, SFPSWAP = 0x92, STALLWAIT = 0xa2 };
enum { PACR_FLUSH = 2, UNTIL_PACKER_IDLE = 8 };

static void execute(core *it, uint32_t word) {
    const uint32_t opcode = word >> 24;
    uint32_t *now = &it->costs.cycles;
    it->costs.tensix++;
    if (opcode == PACR || (opcode == STALLWAIT && word & UNTIL_PACKER_IDLE))
        *now = (uint32_t)tt_max(*now, it->packers_free);
    if (opcode == PACR)
        it->packers_free = *now + (word & PACR_FLUSH ? 1 : it->pacr_cycles);
    *now += opcode == ADDDMAREG ? 3 : opcode == REG2FLOP || opcode == SFPSWAP ? 2 : 1;
}

static void issue(core *it, uint32_t word) {
    const uint32_t length = word >> 4 & 0x3f, place = word >> 14 & 0x1f;
    if (it->recorded < it->recording) {
        it->replay[it->recorded++] = word;
        if (it->runs_too)
            execute(it, word);
    } else if (word >> 24 == MOP) {
        for (uint32_t i = 0; i <= (word >> 16 & 0x7f); i++)
            issue(it, it->mop);
    } else if (word >> 24 != REPLAY) {
        execute(it, word);
    } else if (word & 1) {
        it->recording = place + length;
        it->recorded = place;
        it->runs_too = word & 2;
    } else {
        for (uint32_t i = 0; i < length; i++)
            execute(it, it->replay[place + i]);
    }
}

/* ---- RV32IM ---- */

static uint8_t *memory(core *it, uint32_t address) {
    if (address < sizeof it->l1)
        return it->l1 + address;
    return address - PRIVATE_RAM < sizeof it->ram ? it->ram + (address - PRIVATE_RAM) : it->elsewhere;
}

static uint32_t load(core *it, uint32_t address, uint32_t kind) {
    const uint32_t bytes = 1U << kind % 4, spare = 32 - 8 * bytes;
    uint32_t value = 0;
    it->jobs += address >= MAILBOXES;
    memcpy(&value, memory(it, address), bytes);
    return kind < 4 ? (uint32_t)((int32_t)(value << spare) >> spare) : value;
}

static void store(core *it, uint32_t address, uint32_t kind, uint32_t value) {
    if (address == TENSIX_QUEUE)
        issue(it, value);
    if (address == MOP_INSTRUCTION)
        it->mop = value;
    memcpy(memory(it, address), &value, 1U << kind);
}

static uint32_t calculate(uint32_t kind, bool other, uint32_t a, uint32_t b) {
    const uint32_t shift = b % 32, right = other ? (uint32_t)((int32_t)a >> shift) : a >> shift;
    const uint32_t results[] = {
        other ? a - b : a + b, a << shift, (int32_t)a < (int32_t)b, a < b, a ^ b, right, a | b, a & b};
    return results[kind];
}

/* The firmware has no signed products or quotients. */
static uint32_t multiply(uint32_t kind, uint32_t a, uint32_t b) {
    if (kind == 0 || kind == 3)
        return (uint32_t)((uint64_t)a * b >> (kind ? 32 : 0));
    if (!b || (kind != 5 && kind != 7))
        abort();
    return kind == 5 ? a / b : a % b;
}

static bool branches(uint32_t kind, uint32_t a, uint32_t b) {
    return (kind < 4 ? a == b : kind < 6 ? (int32_t)a < (int32_t)b : a < b) != kind % 2;
}

static void step_once(core *it) {
    const uint32_t at = it->pc, word = load(it, at, 2), kind = word >> 12 & 7, sign = 0 - (word >> 31);
    const uint32_t a = it->x[word >> 15 & 31], b = it->x[word >> 20 & 31], number = sign << 12 | word >> 20;
    uint32_t *result = &it->x[word >> 7 & 31];
    it->pc += 4;
    it->costs.riscv++;
    switch (word & 0x7f) {
    case 0x03:
        *result = load(it, a + number, kind);
        break;
    case 0x0f: /* fence */
        break;
    case 0x13:
        *result = calculate(kind, kind == 5 && word >> 30 & 1, a, number);
        break;
    case 0x17:
    case 0x37:
        *result = (word & ~0xfffU) + (word & 0x20 ? 0 : at);
        break;
    case 0x23:
        store(it, a + ((number & ~31U) | (word >> 7 & 31)), kind, b);
        break;
    case 0x33:
        *result = word >> 25 == 1 ? multiply(kind, a, b) : calculate(kind, word >> 30 & 1, a, b);
        break;
    case 0x63:
        if (branches(kind, a, b))
            it->pc = at + (sign << 12 | (word << 4 & 0x800) | (word >> 20 & 0x7e0) | (word >> 7 & 0x1e));
        break;
    case 0x67:
    case 0x6f:
        it->pc =
            word & 8 ? at + (sign << 20 | (word & 0xff000) | (word >> 9 & 0x800) | (word >> 20 & 0x7fe)) : a + number;
        *result = at + 4;
        break;
    default:
        issue(it, word << 30 | word >> 2);
    }
    it->x[0] = 0;
}

/* `job` is the words of a tt_tile_job, and `work` what it points to. */
static step_costs step_core(tt_arch_id arch, stepped_core which, const uint32_t *job, const void *work, size_t bytes) {
    static core it;
    it = (core){.pc = FIRST_ENTRY + ENTRY_PITCH * which, .pacr_cycles = arch == TT_WORMHOLE ? 2 : 1};
    tt_code_segment code;
    for (uint32_t i = 0; tt_firmware_segment(arch, TT_TENSIX_FIRMWARE, i, &code); i++)
        memcpy(it.l1 + code.address, code.data, code.bytes);
    memcpy(it.l1 + JOB, job, JOB_WORDS * sizeof *job);
    memcpy(it.l1 + WORK, work, bytes);
    while (it.jobs < 2)
        step_once(&it);
    return it.costs;
}

static tile_costs added(const step_costs *costs, double tiles) {
    return (tile_costs){(costs[1].riscv - costs[0].riscv) / tiles, (costs[1].tensix - costs[0].tensix) / tiles,
                        (costs[1].cycles - costs[0].cycles) / tiles};
}

tile_costs step_tiles(tt_arch_id arch, stepped_core which, tile_grid grid) {
    const double tiles = grid.rt * grid.ct;
    step_costs costs[2];
    for (int i = 0; i < 2; i++, grid.rt *= 2) {
        const tt_step_draft step = grid_step(&grid);
        costs[i] = step_core(arch, which, (uint32_t[JOB_WORDS]){WORK, DATA, DATA}, &step, sizeof step);
    }
    return added(costs, tiles);
}

tile_costs step_math(tt_arch_id arch, stepped_core which, tt_math math) {
    const uint32_t job[JOB_WORDS] = {0, 0, 0, WORK, DATA, DATA, DATA, DATA, DATA, DATA, true, true};
    const double tiles = tt_math_result_tiles(&math);
    step_costs costs[2];
    for (int i = 0; i < 2; i++, math.counts[TT_ACROSS_LOOP] *= 2)
        costs[i] = step_core(arch, which, job, &math, sizeof math);
    return added(costs, tiles);
}
