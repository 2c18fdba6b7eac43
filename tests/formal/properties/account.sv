// A class's account holds just the bytes that were admitted and not released, and no part of it goes below zero.
`define ACCOUNT u_accounts_0

wire arrives;
wire [31:0] arrived, released;
delay #(33) charging (clock, reset, {`ACCOUNT.arrives, `ACCOUNT.released}, {arrives, released});
delay #(32) sizing (clock, 1'b0, `ACCOUNT.bytes, arrived);
wire is_charged = arrives && `ACCOUNT.fits && `ACCOUNT.storable;
wire [31:0] change = is_charged ? arrived - released : -released;

reg [31:0] stored = 0;
always @(posedge clock) stored <= reset ? 0 : stored + change;
always @* begin
    // Only stored bytes leave, and a class has no more than its storage and the windows hold.
    assume (released <= stored && stored + arrived <= `ACCOUNT.USED_BITS);

    is_exact: assert (`ACCOUNT.balance_total == stored);
    never_underflows: assert (`ACCOUNT.balance_held <= stored && `ACCOUNT.balance_headroom <= stored && shares_0 <= `ACCOUNT.USED_BITS);
    adds_up: assert (`ACCOUNT.balance_held + `ACCOUNT.balance_headroom == `ACCOUNT.balance_total);
    drains_past_headroom: cover (`ACCOUNT.balance_headroom != 0 && released > `ACCOUNT.balance_headroom);
end
