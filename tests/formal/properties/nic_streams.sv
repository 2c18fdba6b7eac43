// AXI-Stream's handshake at the NIC's outputs. `m_axis_rx` has no `tready`.
`include "clearing.sv"

handshake #(577) frames (clock, `RESET, m_axis_tx_tvalid, m_axis_tx_tready,
    {m_axis_tx_tdata, m_axis_tx_tkeep, m_axis_tx_tlast});
handshake #(42) grants (clock, `RESET, m_axis_grant_tvalid, m_axis_grant_tready,
    {m_axis_grant_tid, m_axis_grant_tdata, m_axis_grant_tuser});

wire was_reset;
delay resetting (clock, 1'b0, `RESET, was_reset);
always @* begin
    if (was_reset) passes_nothing_after_reset: assert (!m_axis_rx_tvalid);
    if (clearing && !`RESET) lemma_quiet: assert (!m_axis_tx_tvalid && !m_axis_grant_tvalid);
end
