//! Scans the cores' source for what rust-hdl's macro drops before the export can see it.

use std::fs;
use std::path::Path;

use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{BinOp, Expr};

#[derive(Default)]
struct Scan {
    kernels: usize,
    in_kernel: bool,
    /// Whether the export treats arithmetic here as that of `usize`.
    in_offset: bool,
    faults: Vec<String>,
}

impl Scan {
    fn of(source: &str) -> Self {
        let mut scan = Self::default();
        scan.visit_file(&syn::parse_file(source).unwrap());
        scan
    }

    fn fault(&mut self, place: &impl Spanned, what: &str) {
        if self.in_kernel {
            self.faults.push(format!("{}: {what}", place.span().start().line));
        }
    }
}

fn is_index(expression: &Expr) -> bool {
    match expression {
        Expr::Paren(inner) => is_index(&inner.expr),
        Expr::Binary(binary) => is_index(&binary.left) || is_index(&binary.right),
        Expr::MethodCall(call) => call.method == "index",
        _ => false,
    }
}

impl Visit<'_> for Scan {
    fn visit_item_impl(&mut self, logic: &syn::ItemImpl) {
        self.in_kernel = logic.attrs.iter().any(|attribute| attribute.path().is_ident("kernel"));
        self.kernels += usize::from(self.in_kernel);
        visit::visit_item_impl(self, logic);
        self.in_kernel = false;
    }

    fn visit_arm(&mut self, arm: &syn::Arm) {
        if arm.guard.is_some() {
            self.fault(arm, "a match guard");
        }
        visit::visit_arm(self, arm);
    }

    fn visit_expr_for_loop(&mut self, repeat: &syn::ExprForLoop) {
        if matches!(&*repeat.expr, Expr::Range(range) if matches!(range.limits, syn::RangeLimits::Closed(_))) {
            self.fault(repeat, "an inclusive range");
        }
        self.visit_block(&repeat.body);
    }

    fn visit_macro(&mut self, invocation: &syn::Macro) {
        if invocation.path.is_ident("assert") {
            self.fault(invocation, "an assertion");
        }
    }

    fn visit_expr_binary(&mut self, binary: &syn::ExprBinary) {
        let may_carry = matches!(binary.op, BinOp::Add(_) | BinOp::Sub(_) | BinOp::Shl(_));
        let on_index = is_index(&binary.left) || is_index(&binary.right) && !matches!(binary.op, BinOp::Shl(_));
        if may_carry && on_index && !self.in_offset {
            self.fault(binary, "arithmetic on an index");
        }
        visit::visit_expr_binary(self, binary);
    }

    fn visit_expr_method_call(&mut self, call: &syn::ExprMethodCall) {
        let outer = std::mem::replace(&mut self.in_offset, false);
        self.visit_expr(&call.receiver);
        for (place, argument) in call.args.iter().enumerate() {
            self.in_offset = place == 0 && !matches!(argument, Expr::Paren(_));
            self.visit_expr(argument);
        }
        self.in_offset = outer;
    }
}

/// Asserts that the Rust files under `path` are free of faults, and returns how many kernels they hold.
fn check(path: &Path) -> usize {
    if path.is_dir() {
        return fs::read_dir(path).unwrap().map(|entry| check(&entry.unwrap().path())).sum();
    }
    if path.extension().is_none_or(|extension| extension != "rs") {
        return 0;
    }
    let scan = Scan::of(&fs::read_to_string(path).unwrap());
    assert!(scan.faults.is_empty(), "{} has what the Verilog would lose, at lines {:?}", path.display(), scan.faults);
    scan.kernels
}

#[test]
fn the_cores_use_nothing_that_the_syntax_tree_loses() {
    assert!(check(&Path::new(env!("CARGO_MANIFEST_DIR")).join("hdl/cores/src")) > 0, "no kernel was found");
}

#[test]
fn the_scan_finds_each_loss_and_only_in_kernels() {
    let body = "fn update(&mut self) {
        match self.a.val() { Kind::A if self.b.val() => {} _ => {} }
        for i in 0..=3 { assert!(self.b.val()); }
        self.y.next = self.c.val().index() + 1 == 4;
        self.y.next = self.d.val().get_bit(self.c.val().index() * 8 + 1);
    }";
    assert_eq!(
        Scan::of(&format!("#[kernel] impl Logic for A {{ {body} }} impl Logic for B {{ {body} }}")).faults,
        ["2: a match guard", "3: an inclusive range", "3: an assertion", "4: arithmetic on an index"]
    );
}
