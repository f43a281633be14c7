<?xml version="1.0" encoding="UTF-8"?>
<graph version="1" machine="t3k" description="Several recv nodes on one send make a multicast; disasm shows its routes">
  <input name="x" shape="1 1 128 128" dtype="bfloat16" layout="TILE" chip="4"/>
  <node name="out" op="send" inputs="x"/>
  <node name="near" op="recv" inputs="out" chip="0"/>
  <node name="farther" op="recv" inputs="out" chip="2"/>
  <node name="farthest" op="recv" inputs="out" chip="7"/>
  <output name="near"/>
  <output name="farther"/>
  <output name="farthest"/>
</graph>
