#include "hal/card/cluster.h"

/* ---- Names ----
 * Translated coordinates are the same on both NoCs, and skip what has been harvested. */

static uint32_t xy(uint32_t x, uint32_t y) {
    return x | y << 6;
}

static uint32_t blackhole_xy(uint32_t node) {
    const uint32_t column = node % TT_GRID_PITCH;
    if (tt_is_worker(node))
        return xy(column + (column < 7 ? 1 : 3), 2 + node / TT_GRID_PITCH);
    if (!tt_is_dram(node))
        return xy(20 + node - TT_FIRST_ETHERNET, 25);
    const uint32_t port = node - TT_FIRST_DRAM, column_ports = 4 * TT_DRAM_PORTS;
    return xy(17 + port / column_ports, 12 + port % column_ports);
}

static uint32_t wormhole_xy(uint32_t node, uint32_t noc) {
    if (tt_is_worker(node))
        return xy(18 + node % TT_GRID_PITCH, 18 + node / TT_GRID_PITCH);
    const tt_arch *arch = tt_arch_of(TT_WORMHOLE);
    const tt_xy at = tt_node_position(arch, &(tt_chip){0}, node);
    if (!tt_is_dram(node))
        return xy(at.x < 5 ? 17U + at.x : 16U + at.x, at.y ? 17 : 16);
    /* DRAM goes by its place on the torus, which NoC 1 counts from the opposite corner. */
    return noc ? xy(arch->noc_width - 1 - at.x, arch->noc_height - 1 - at.y) : xy(at.x, at.y);
}

static uint32_t node_xy(tt_arch_id arch, uint32_t node, uint32_t noc) {
    return arch == TT_BLACKHOLE ? blackhole_xy(node) : wormhole_xy(node, noc);
}

/* Two of Wormhole's banks lie one after the other behind each controller. */
static uint32_t node_base(tt_arch_id arch, uint32_t node) {
    const bool second = arch == TT_WORMHOLE && tt_is_dram(node) && tt_dram_bank(node) % 2;
    return second ? (uint32_t)tt_arch_of(arch)->dram_bank_bytes : 0;
}

tt_noc_name tt_node_name(tt_arch_id arch, uint32_t node, uint32_t noc) {
    return (tt_noc_name){node_xy(arch, node, noc) << (arch == TT_WORMHOLE ? 4 : 0), node_base(arch, node)};
}

/* ---- Access ---- */

static tt_bus_address locate(const tt_bus *bus, uint32_t chip, uint32_t node, uint32_t address) {
    return (tt_bus_address){chip, node_xy(bus->arch, node, 0), node_base(bus->arch, node) + address};
}

void tt_cluster_read(tt_cluster *cluster, uint32_t chip, uint32_t node, uint32_t address, void *to, uint32_t bytes) {
    const tt_bus_address at = locate(cluster->bus, chip, node, address);
    if (chip < cluster->bus->devices)
        cluster->bus->read(cluster->bus, at, to, bytes);
    else if (!cluster->failure)
        cluster->failure = tt_tunnel_read(&cluster->chips[chip].tunnel, at.xy, at.address, to, bytes);
}

void tt_cluster_write(tt_cluster *cluster, uint32_t chip, uint32_t node, uint32_t address, const void *from,
                      uint32_t bytes) {
    const tt_bus_address at = locate(cluster->bus, chip, node, address);
    if (chip < cluster->bus->devices)
        cluster->bus->write(cluster->bus, at, from, bytes);
    else if (!cluster->failure)
        cluster->failure = tt_tunnel_write(&cluster->chips[chip].tunnel, at.xy, at.address, from, bytes);
}

void tt_cluster_set(tt_cluster *cluster, uint32_t chip, uint32_t node, uint32_t address, uint32_t word) {
    tt_cluster_write(cluster, chip, node, address, &word, sizeof word);
}

/* Whatever fails, no read is left pending. */
tt_status tt_cluster_wait(tt_cluster *cluster, uint32_t clocks) {
    tt_status status = cluster->failure;
    cluster->failure = TT_OK;
    for (uint32_t chip = cluster->bus->devices; chip < cluster->chip_count; chip++) {
        if (!status)
            status = tt_tunnel_finish(&cluster->chips[chip].tunnel);
        cluster->chips[chip].tunnel.pending = 0;
    }
    tt_status waited = cluster->bus->wait(cluster->bus, clocks);
    if (!status)
        return waited;
    tt_status_free(waited);
    return status;
}

void tt_cluster_close(tt_cluster *cluster) {
    tt_status_free(cluster->failure);
    if (cluster->bus)
        cluster->bus->close(cluster->bus);
}

/* ---- Discovery ---- */

/* What the base firmware has left in an Ethernet core's L1 after training its link. */
typedef struct link_record {
    uint32_t state, id[2], far_id[2], far_channel, far_place;
} link_record;

static const struct record_addresses {
    uint32_t channels;
    uint32_t state, id, far_id, far_channel, far_channel_shift;
} record_addresses[TT_ARCHS] = {
    [TT_WORMHOLE] = {16, 0x1104, 0x1fc0, 0x1fe0, 0x1ff0, 0},
    [TT_BLACKHOLE] = {12, 0x7cc04, 0x7cfd4, 0x7cff4, 0x7cfe0, 24},
};
enum { LINK_UP = 1, WORMHOLE_FAR_PLACE = 0x1124 };

static uint64_t join(const uint32_t *words) {
    return (uint64_t)words[1] << 32 | words[0];
}

static tt_status read_records(tt_cluster *cluster, uint32_t chip, link_record *records) {
    const struct record_addresses *at = &record_addresses[cluster->bus->arch];
    for (uint32_t channel = 0; channel < at->channels; channel++) {
        link_record *record = &records[channel];
        const uint32_t node = TT_FIRST_ETHERNET + channel;
        tt_cluster_read(cluster, chip, node, at->state, &record->state, sizeof record->state);
        tt_cluster_read(cluster, chip, node, at->id, record->id, sizeof record->id);
        tt_cluster_read(cluster, chip, node, at->far_id, record->far_id, sizeof record->far_id);
        tt_cluster_read(cluster, chip, node, at->far_channel, &record->far_channel, sizeof record->far_channel);
        if (cluster->bus->arch == TT_WORMHOLE)
            tt_cluster_read(cluster, chip, node, WORMHOLE_FAR_PLACE, &record->far_place, sizeof record->far_place);
    }
    return tt_cluster_wait(cluster, 0);
}

/* A chip only tells its id on a link that is up. */
static tt_status read_id(tt_cluster *cluster, uint32_t chip) {
    link_record records[TT_ETHERNET_CHANNELS] = {0};
    TT_TRY(read_records(cluster, chip, records));
    for (uint32_t channel = 0; channel < TT_ETHERNET_CHANNELS; channel++)
        if (records[channel].state == LINK_UP)
            cluster->chips[chip].id = join(records[channel].id);
    return TT_OK;
}

static tt_status add_tunnelled(tt_cluster *cluster, uint32_t chip, uint32_t channel, const link_record *record) {
    if (cluster->bus->arch != TT_WORMHOLE || chip >= cluster->bus->devices || cluster->chip_count == TT_MOST_CHIPS)
        return tt_error(TT_UNAVAILABLE, "channel %u of chip %u leads to a chip that the host cannot reach", channel,
                        chip);
    struct tt_cluster_chip *added = &cluster->chips[cluster->chip_count++];
    added->id = join(record->far_id);
    added->tunnel = (tt_tunnel){.bus = cluster->bus,
                                .device = chip,
                                .xy = node_xy(TT_WORMHOLE, TT_FIRST_ETHERNET + channel, 0),
                                .mesh_xy = record->far_place >> 16 & 0xfff};
    return tt_tunnel_open(&added->tunnel);
}

static tt_status follow_links(tt_cluster *cluster, uint32_t chip) {
    link_record records[TT_ETHERNET_CHANNELS] = {0};
    TT_TRY(read_records(cluster, chip, records));
    for (uint32_t channel = 0; channel < TT_ETHERNET_CHANNELS; channel++) {
        const link_record *record = &records[channel];
        if (record->state != LINK_UP)
            continue;
        uint32_t far = 0;
        while (far < cluster->chip_count && cluster->chips[far].id != join(record->far_id))
            far++;
        if (far == cluster->chip_count)
            TT_TRY(add_tunnelled(cluster, chip, channel, record));
        const uint32_t far_channel = record->far_channel >> record_addresses[cluster->bus->arch].far_channel_shift;
        cluster->chips[chip].links[channel] = (tt_link){true, (uint8_t)far, (uint8_t)far_channel};
    }
    return TT_OK;
}

tt_status tt_cluster_discover(tt_cluster *cluster) {
    const tt_bus *bus = cluster->bus;
    cluster->chip_count = bus->devices;
    for (uint32_t chip = 0; chip < bus->devices; chip++)
        TT_TRY(read_id(cluster, chip));
    for (uint32_t chip = 0; chip < cluster->chip_count; chip++)
        TT_TRY(follow_links(cluster, chip));
    return TT_OK;
}
