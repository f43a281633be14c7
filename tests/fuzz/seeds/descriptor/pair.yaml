arch: {0: Wormhole, 1: wormhole_b0}
ethernet_connections: [[{chip: 0, chan: 8}, {chip: 1, chan: 0}], [{chip: 0, chan: 9}, {chip: 1, chan: 1}]]
harvesting: {0: &masks {harvest_mask: 0x21}, 1: *masks}
