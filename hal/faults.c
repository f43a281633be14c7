/* Taking links and chips out of use. */
#include <string.h>

#include "hal/machine.h"

/* One entry of a list: one or two numbers, with a mark between them. */
typedef struct entry {
    uint32_t first, second;
    char mark; /* 0 for one number */
} entry;

static bool read_number(const char **at, uint32_t *number) {
    enum { MOST_DIGITS = 9 };
    *at += strspn(*at, " ");
    const size_t digits = strspn(*at, "0123456789");
    *number = 0;
    for (size_t i = 0; i < digits && i < MOST_DIGITS; i++)
        *number = 10 * *number + (uint32_t)((*at)[i] - '0');
    *at += digits + strspn(*at + digits, " ");
    return digits && digits <= MOST_DIGITS;
}

static bool read_entry(const char *at, entry *e) {
    if (!read_number(&at, &e->first))
        return false;
    if (*at == ':' || *at == '-') {
        e->mark = *at++;
        if (!read_number(&at, &e->second))
            return false;
    }
    return !*at || *at == ',';
}

static tt_status check_chip(const tt_machine *machine, uint32_t chip) {
    return chip < machine->chip_count ? TT_OK
                                      : tt_error(TT_INVALID, "%s has no chip %u; its last is %u", machine->name, chip,
                                                 machine->chip_count - 1);
}

static bool disable(tt_machine *machine, tt_link *link) {
    if (link->up) {
        tt_link *far = &machine->chips[link->chip].links[link->channel];
        link->up = far->up = false;
        link->disabled = far->disabled = true;
    }
    return link->disabled;
}

static tt_status disable_link(tt_machine *machine, const entry *e) {
    if (!e || !e->mark)
        return tt_error(TT_INVALID, "expected CHIP:CHANNEL for one link, or CHIP-CHIP for all between two chips");
    TT_TRY(check_chip(machine, e->first));
    tt_link *links = machine->chips[e->first].links;
    bool found = false;
    for (uint32_t channel = 0; channel < TT_ETHERNET_CHANNELS; channel++)
        if (e->second == (e->mark == ':' ? channel : links[channel].chip))
            found |= disable(machine, &links[channel]);
    return found ? TT_OK
                 : tt_error(TT_INVALID, "chip %u of %s has no link %s %u; tt-graph machines lists its links", e->first,
                            machine->name, e->mark == ':' ? "on channel" : "to chip", e->second);
}

static tt_status disable_chip(tt_machine *machine, const entry *e) {
    if (!e || e->mark)
        return tt_error(TT_INVALID, "expected a chip's number");
    TT_TRY(check_chip(machine, e->first));
    machine->chips[e->first].disabled = true;
    for (uint32_t channel = 0; channel < TT_ETHERNET_CHANNELS; channel++)
        disable(machine, &machine->chips[e->first].links[channel]);
    for (uint32_t chip = 0; chip < machine->chip_count; chip++)
        if (!machine->chips[chip].disabled)
            return TT_OK;
    return tt_error(TT_INVALID, "that leaves %s no chip", machine->name);
}

static tt_status disable_each(tt_machine *machine, const char *list, const char *what,
                              tt_status (*apply)(tt_machine *machine, const entry *e)) {
    for (const char *at = list; at && *at;) {
        const size_t length = strcspn(at, ",");
        entry e = {0};
        TT_TRY(tt_status_wrap(apply(machine, read_entry(at, &e) ? &e : NULL), "disabled %s '%.*s'", what,
                              (int)tt_min(length, 40), at));
        at += length + (at[length] == ',');
    }
    return TT_OK;
}

tt_status tt_machine_disable(tt_machine *machine, const char *links, const char *chips) {
    TT_TRY(disable_each(machine, links, "link", disable_link));
    return disable_each(machine, chips, "chip", disable_chip);
}
