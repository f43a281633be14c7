<?xml version="1.0" encoding="UTF-8"?>
<graph version="1" machine="n150" description="Turn height shards on one row of cores into block shards on a square">
  <input name="x" shape="256 256" dtype="bfloat16" layout="TILE">
    <memory_config memory_layout="HEIGHT_SHARDED" buffer_type="L1">
      <shard_spec grid="0 0 7 0" shape="32 256"/>
    </memory_config>
  </input>
  <node name="blocks" op="to_memory_config" inputs="x">
    <memory_config memory_layout="BLOCK_SHARDED" buffer_type="L1">
      <shard_spec grid="0 0 3 3" shape="64 64" orientation="COL_MAJOR"/>
    </memory_config>
  </node>
  <output name="blocks"/>
</graph>
