// The memory's bytes are the file memory.bin, so that its size is no part of a build.
`ifdef VERILATOR
import "DPI-C" function void open_storage(input longint unsigned size);
import "DPI-C" function void load_bytes(
  input int unsigned address, input int count, output bit [WIDTH-1:0] word
);
import "DPI-C" function void store_bytes(
  input int unsigned address, input int count, input bit [WIDTH-1:0] word,
  input longint unsigned strobes
);
`else
integer storage = 0;

task open_storage(input [63:0] size);
  if (storage != 0) $fclose(storage);
  storage = $fopen("memory.bin", "r+b");
endtask

task seek(input [31:0] address);
  integer status;
  status = $fseek(storage, address[30:0], 0);
  // An offset is a signed 32-bit number.
  if (address[31]) repeat (2) status = $fseek(storage, 1 << 30, 1);
endtask

task load_bytes(input [31:0] address, input integer count, output [WIDTH-1:0] word);
  integer status;
  seek(address);
  status = $fscanf(storage, "%u", word);
endtask

task store_bytes(
  input [31:0] address, input integer count, input [WIDTH-1:0] word, input [63:0] strobes
);
  reg [WIDTH-1:0] merged;
  merged = word;
  if (!(&strobes[BYTES-1:0])) begin
    load_bytes(address, count, merged);
    for (integer i = 0; i < count; i++) if (strobes[i]) merged[8*i+:8] = word[8*i+:8];
  end
  seek(address);
  $fwrite(storage, "%u", merged);
  $fflush(storage);
endtask
`endif
