"""hlsgen compiles Python kernels to pipelined Verilog."""
