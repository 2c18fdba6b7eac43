//! Verilog identifiers.

use std::collections::HashSet;
use std::sync::LazyLock;

/// SystemVerilog's keywords, since tools read `.v` files as either language, and the C++ words that Verilator minds.
static RESERVED: LazyLock<HashSet<&str>> = LazyLock::new(|| {
    "accept_on alias always always_comb always_ff always_latch and assert assign assume automatic before begin bind bins
     binsof bit break buf bufif0 bufif1 byte case casex casez cell chandle checker class clocking cmos config const
     constraint context continue cover covergroup coverpoint cross deassign default defparam design disable dist do edge
     else end endcase endchecker endclass endclocking endconfig endfunction endgenerate endgroup endinterface endmodule
     endpackage endprimitive endprogram endproperty endsequence endspecify endtable endtask enum event eventually expect
     export extends extern final first_match for force foreach forever fork forkjoin function generate genvar global
     highz0 highz1 if iff ifnone ignore_bins illegal_bins implements implies import incdir include initial inout input
     inside instance int integer interconnect interface intersect join join_any join_none large let liblist library
     local localparam logic longint macromodule mailbox matches medium modport module nand negedge nettype new nexttime
     nmos nor noshowcancelled not notif0 notif1 null or output package packed parameter pmos posedge primitive priority
     process program property protected pull0 pull1 pulldown pullup pulsestyle_ondetect pulsestyle_onevent pure rand
     randc randcase randomize randsequence rcmos real realtime ref reg reject_on release repeat restrict return rnmos
     rpmos rtran rtranif0 rtranif1 s_always s_eventually s_nexttime s_until s_until_with scalared semaphore sequence
     shortint shortreal showcancelled signed small soft solve specify specparam static std string strong strong0 strong1
     struct super supply0 supply1 sync_accept_on sync_reject_on table tagged task this throughout time timeprecision
     timeunit tran tranif0 tranif1 tri tri0 tri1 triand trior trireg type typedef union unique unique0 unsigned until
     until_with untyped use uwire var vectored virtual void wait wait_order wand weak weak0 weak1 while wildcard wire
     with within wone wor wreal xnor xor
     auto bool catch char delete double explicit float friend goto inline long mutable namespace operator private public
     register short sizeof switch template throw try using volatile"
        .split_whitespace()
        .collect()
});

pub(crate) fn is_identifier(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_alphabetic())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
        && !RESERVED.contains(name)
}

/// A path with its parts joined by `_`.
pub(crate) fn flat(path: &str) -> String {
    path.replace("r#", "").replace(|letter: char| !letter.is_ascii_alphanumeric(), "_")
}

/// A path as an identifier. A reserved word gains a trailing `_`.
pub(crate) fn verilog(path: &str) -> String {
    let name = flat(path);
    if RESERVED.contains(name.as_str()) { name + "_" } else { name }
}

/// A path as the Rust source spells it, for messages.
pub(crate) fn rust(path: &str) -> String {
    let part = |part: &str| if is_index(part) { format!("[{part}]") } else { format!(".{part}") };
    path.split('$').map(part).collect::<String>().trim_start_matches('.').into()
}

pub(crate) fn is_index(part: &str) -> bool {
    part.parse::<usize>().is_ok()
}

/// The prefix keeps an instance's name apart from every signal inside it.
pub(crate) fn instance(path: &str) -> String {
    format!("u_{}", flat(path))
}

/// `RxState::WaitLast` as `RX_STATE_WAIT_LAST`.
pub(crate) fn constant(path: &str) -> String {
    let mut name = String::new();
    let mut after_lowercase = false;
    for letter in flat(&path.replace("::", "_")).chars() {
        if after_lowercase && letter.is_ascii_uppercase() {
            name.push('_');
        }
        after_lowercase = letter.is_ascii_lowercase() || letter.is_ascii_digit();
        name.push(letter.to_ascii_uppercase());
    }
    name
}

/// The names in use in one scope.
#[derive(Default)]
pub(crate) struct Names(HashSet<String>);

impl Names {
    /// Takes exactly this name, if it is free.
    pub(crate) fn take(&mut self, name: &str) -> bool {
        self.0.insert(name.into())
    }

    /// Takes this name, or else the first free one that adds a number to it.
    pub(crate) fn take_like(&mut self, wanted: &str) -> String {
        let mut name = wanted.to_string();
        let mut number = 1;
        while !self.take(&name) {
            number += 1;
            name = format!("{wanted}_{number}");
        }
        name
    }
}
