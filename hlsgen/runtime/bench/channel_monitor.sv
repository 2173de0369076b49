// Checks one AXI channel: once valid, it holds a known payload until the transfer.
module hlsgen_channel_monitor #(
    parameter NAME = "",
    parameter WIDTH = 1
) (
    input clk,
    input rst,
    input valid,
    input ready,
    input [WIDTH-1:0] payload,
    output reg broken
);
  reg waiting;
  reg [WIDTH-1:0] offered;

  always @(posedge clk) begin
    waiting <= !rst && valid && !ready;
    if (valid && !ready) offered <= payload;
    if (rst) broken <= 0;
    else if (waiting) begin
      if (!valid || payload != offered) begin
        $display("AXI: the %0s channel changed while it waited for ready", NAME);
        broken <= 1;
      end
    end
`ifndef VERILATOR
    if (!rst && (valid ? ^payload : valid) === 1'bx) begin
      $display("AXI: the %0s channel has an unknown bit", NAME);
      broken <= 1;
    end
`endif
  end
endmodule
