// What all hosts agree on, in place of connection set-up.
`ifndef EXAMPLE_VH
`define EXAMPLE_VH

// Hosts are numbered from 1 to 3. Host a's QP b is connected to host b's QP a, and both start at PSN 0.
`define MAC_HIGH 16'h0200
`define MAC_LOW(host) {30'd0, host}
`define IP(host) {8'd10, 22'd0, host}
`define QPN(qp) {22'h40, qp}
`define MTU 13'd1024

// The switch takes the upper three bits of the DSCP for the priority. The control priority is the cores' default.
`define DATA_PRIORITY 3'd3
`define CONTROL_PRIORITY 3'd6

`define IPV4 16'h0800
`define UDP 8'd17
`define ROCE_PORT 16'd4791

`define WRITE_FIRST 8'h06
`define WRITE_MIDDLE 8'h07
`define WRITE_LAST 8'h08
`define WRITE_ONLY 8'h0a
`define READ_REQUEST 8'h0c
`define RESPONSE_FIRST 8'h0d
`define RESPONSE_MIDDLE 8'h0e
`define RESPONSE_LAST 8'h0f
`define RESPONSE_ONLY 8'h10
`define ACKNOWLEDGE 8'h11

`define IS_REQUEST(opcode) (opcode <= `READ_REQUEST)
`define HAS_RETH(opcode) (opcode == `WRITE_FIRST || opcode == `WRITE_ONLY || opcode == `READ_REQUEST)
`define HAS_AETH(opcode) (!`IS_REQUEST(opcode) && opcode != `RESPONSE_MIDDLE)

// Ethernet, IPv4, UDP and BTH, and then a RETH, an AETH or neither.
`define HEADER_BYTES(opcode) (`HAS_RETH(opcode) ? 16'd70 : `HAS_AETH(opcode) ? 16'd58 : 16'd54)

`endif
