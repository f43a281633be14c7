arch:
  0: blackhole
  1: blackhole
  2: blackhole
  3: blackhole
ethernet_connections:
  - [{chip: 0, chan: 4}, {chip: 1, chan: 5}]
  - [{chip: 1, chan: 4}, {chip: 2, chan: 5}]
  - [{chip: 2, chan: 4}, {chip: 3, chan: 5}]
  - [{chip: 3, chan: 4}, {chip: 0, chan: 5}]
harvesting:
  2:
    harvest_mask: 192
    dram_harvesting_mask: 8
    eth_harvesting_mask: 288
