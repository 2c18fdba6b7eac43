//! `#[kernel]`: rust-hdl's `#[hdl_gen]`, for logic that names its values.
//!
//! The simulator runs `update` as it is written. `#[hdl_gen]` gets a copy in which the names are spelt out.

mod expand;

use proc_macro::{Delimiter, Group, TokenStream, TokenTree};

/// Goes on an `impl Logic` whose one function is `update`. That may hold all that `#[hdl_gen]` takes, and also:
///
/// - an integer `const` below 2^32 - 1, wherever a literal may stand;
/// - `let name = self.signal.val();`, outside any `if` or loop, for a signal that the kernel does not write;
/// - `swap_bytes::<N>(value)`, where `N` is a literal, and `placed_at::<N>(value, offset)`, which `weir-cores` has.
#[proc_macro_attribute]
pub fn kernel(_: TokenStream, item: TokenStream) -> TokenStream {
    let (header, update) = split_body(item);
    let (signature, body) = split_body(update.clone());
    let body = expand::body(body);
    let constants: String =
        expand::constants(body.clone()).iter().map(|path| format!("({path:?}, {path} as u64),")).collect();

    let mut spelt_out = parse("#[hdl_gen] #[weir_kernel::discard]");
    spelt_out.extend(signature.into_iter().chain([braces(body)]));
    let is_of_the_trait = |token: &TokenTree| matches!(token.to_string().as_str(), "Logic" | "for");
    let inherent = header.iter().filter(|token| !is_of_the_trait(token)).cloned().chain([braces(spelt_out)]);

    // The syntax tree has no place for a constant, so each becomes the variable of a loop of one step.
    let mut logic = update;
    logic.extend(parse(&format!(
        "fn connect(&mut self) {{ Self::connect(self) }}
         fn hdl(&self) -> Verilog {{
             let Verilog::Combinatorial(block) = Self::hdl(self) else {{ unreachable!() }};
             let constants: &[(&str, u64)] = &[{constants}];
             Verilog::Combinatorial(constants.iter().fold(block, |block, &(path, value)| {{
                 let (index, from, to) = (path.replace(\"::\", \"$\"), value.into(), (value + 1).into());
                 vec![ast::VerilogStatement::Loop(ast::VerilogLoop {{ index, from, to, block }})]
             }}))
         }}"
    )));
    inherent.chain(header.iter().cloned()).chain([braces(logic)]).collect()
}

/// Drops the copy of `update` once `#[hdl_gen]` has read it.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn discard(_: TokenStream, _: TokenStream) -> TokenStream {
    TokenStream::new()
}

/// What comes before an item's last braces, and what is in them.
fn split_body(item: TokenStream) -> (Vec<TokenTree>, TokenStream) {
    let mut tokens: Vec<_> = item.into_iter().collect();
    let Some(TokenTree::Group(body)) = tokens.pop() else { panic!("a kernel is an `impl Logic` with an `update`") };
    (tokens, body.stream())
}

fn braces(inner: TokenStream) -> TokenTree {
    Group::new(Delimiter::Brace, inner).into()
}

fn parse(text: &str) -> TokenStream {
    text.parse().expect("the text is Rust")
}
