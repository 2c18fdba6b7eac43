//! A block's signals, children and syntax tree, as a `Probe` finds them.

use num_bigint::BigUint;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::{DFF, DFFWithInit};

use crate::about::About;
use crate::error::{Refusal, unsupported};

/// One block. Paths join fields and indices with `$`, as rust-hdl does.
pub(crate) struct Scope {
    pub path: String,
    pub signals: Vec<Declared>,
    pub children: Vec<Scope>,
    pub hdl: Verilog,
    pub about: About,
}

/// A signal or a constant.
pub(crate) struct Declared {
    pub path: String,
    pub kind: AtomKind,
    pub shape: TypeDescriptor,
    /// A constant's value.
    pub value: Option<BigUint>,
}

/// A part of a signal that has no fields.
pub(crate) struct Leaf<'a> {
    /// The fields that lead to it, each after a `$`.
    pub suffix: String,
    pub low: usize,
    pub shape: &'a TypeDescriptor,
}

impl Scope {
    pub(crate) fn of(block: &dyn Block) -> Option<Self> {
        let mut reader = Reader::default();
        block.accept("", &mut reader);
        reader.top
    }

    pub(crate) fn ports(&self) -> impl Iterator<Item = &Declared> {
        self.signals.iter().filter(|signal| signal.kind.is_parameter())
    }

    /// Turns the outputs that `is_left_out` picks by their paths into locals.
    pub(crate) fn leave_out(&mut self, is_left_out: impl Fn(&str) -> bool) {
        let outputs = self.signals.iter_mut().filter(|signal| signal.kind == AtomKind::OutputParameter);
        for output in outputs.filter(|output| is_left_out(&crate::names::rust(&output.path))) {
            output.kind = AtomKind::LocalSignal;
        }
    }

    /// The children that stay modules.
    pub(crate) fn instances(&self) -> impl Iterator<Item = &Self> {
        self.children.iter().filter(|child| child.register_init().is_none())
    }

    /// Whether the block brings its own Verilog, whose ports are therefore not split into fields.
    pub(crate) fn is_primitive(&self) -> bool {
        matches!(self.hdl, Verilog::Custom(_))
    }

    /// The initial value, if this is one of rust-hdl-widgets' registers.
    pub(crate) fn register_init(&self) -> Option<BigUint> {
        let paths: Vec<_> = self.signals.iter().map(|signal| signal.path.as_str()).collect();
        match (paths.as_slice(), &self.hdl) {
            (["d", "q", "clock"], Verilog::Custom(body)) => {
                let Verilog::Custom(model) = DFF::<bool>::default().hdl() else { return None };
                let (before, after) = model.split_once("1'h0")?;
                sized_hex(body.strip_prefix(before)?.strip_suffix(after)?)
            }
            (["d", "q", "clock", "init"], hdl)
                if format!("{hdl:?}") == format!("{:?}", DFFWithInit::new(false).hdl()) =>
            {
                Some(self.signals[3].value.as_ref()? ^ self.children.first()?.register_init()?)
            }
            _ => None,
        }
    }
}

impl Declared {
    /// The signal's fields, lowest bits first, or the whole of it if it stays `packed`.
    pub(crate) fn leaves(&self, packed: bool) -> Vec<Leaf<'_>> {
        let whole = Leaf { suffix: String::new(), low: 0, shape: &self.shape };
        if packed { vec![whole] } else { whole.split() }
    }

    pub(crate) fn check(&self) -> Result<(), Refusal> {
        let path = crate::names::rust(&self.path);
        if self.kind == AtomKind::InOutParameter {
            return unsupported(format!("the InOut signal `{path}`"));
        }
        self.leaves(false).iter().try_for_each(|leaf| match leaf.shape.kind {
            TypeKind::Signed(_) => unsupported(format!("`Signed`, in `{path}`,")),
            _ if width(leaf.shape) == 0 => unsupported(format!("a value of no bits, in `{path}`,")),
            _ => Ok(()),
        })
    }
}

impl<'a> Leaf<'a> {
    /// The fields one level down, each with its name.
    pub(crate) fn fields(&self) -> Vec<(&'a str, Leaf<'a>)> {
        let TypeKind::Composite(fields) = &self.shape.kind else { return Vec::new() };
        let mut low = self.low;
        let place = |field: &'a TypeField| {
            let leaf = Leaf { suffix: format!("{}${}", self.suffix, field.fieldname), low, shape: &field.kind };
            low += width(&field.kind);
            (field.fieldname.as_str(), leaf)
        };
        fields.iter().map(AsRef::as_ref).map(place).collect()
    }

    pub(crate) fn split(self) -> Vec<Self> {
        let fields = self.fields();
        if fields.is_empty() { vec![self] } else { fields.into_iter().flat_map(|(_, leaf)| leaf.split()).collect() }
    }
}

pub(crate) fn width(shape: &TypeDescriptor) -> usize {
    match &shape.kind {
        TypeKind::Bits(width) | TypeKind::Signed(width) => *width,
        TypeKind::Enum(variants) => clog2(variants.len()),
        TypeKind::Composite(fields) => fields.iter().map(|field| width(&field.kind)).sum(),
    }
}

/// A literal's value, unless it is negative. rust-hdl shows it only as text.
pub(crate) fn literal_value(literal: &VerilogLiteral) -> Option<BigUint> {
    sized_hex(&format!("{literal:x}"))
}

fn sized_hex(text: &str) -> Option<BigUint> {
    BigUint::parse_bytes(text.split_once("'h")?.1.as_bytes(), 16)
}

#[derive(Default)]
struct Reader {
    /// The open blocks, each with the interfaces that are open in it.
    open: Vec<(Scope, Vec<String>)>,
    top: Option<Scope>,
}

impl Reader {
    fn path(&self, name: &str) -> String {
        let interfaces = self.open.last().into_iter().flat_map(|(_, interfaces)| interfaces);
        interfaces.map(String::as_str).chain([name]).collect::<Vec<_>>().join("$")
    }
}

impl Probe for Reader {
    fn visit_start_scope(&mut self, name: &str, block: &dyn Block) {
        let (hdl, about) = (block.hdl(), About::of(block));
        let scope = Scope { path: self.path(name), signals: Vec::new(), children: Vec::new(), hdl, about };
        self.open.push((scope, Vec::new()));
    }

    fn visit_start_namespace(&mut self, name: &str, _: &dyn Block) {
        if let Some((_, interfaces)) = self.open.last_mut() {
            interfaces.push(name.into());
        }
    }

    fn visit_atom(&mut self, name: &str, atom: &dyn Atom) {
        let value = (atom.kind() == AtomKind::Constant).then(|| literal_value(&atom.verilog())).flatten();
        let signal = Declared { path: self.path(name), kind: atom.kind(), shape: atom.descriptor(), value };
        if let Some((scope, _)) = self.open.last_mut() {
            scope.signals.push(signal);
        }
    }

    fn visit_end_namespace(&mut self, _: &str, _: &dyn Block) {
        if let Some((_, interfaces)) = self.open.last_mut() {
            interfaces.pop();
        }
    }

    fn visit_end_scope(&mut self, _: &str, _: &dyn Block) {
        let closed = self.open.pop().map(|(scope, _)| scope);
        match self.open.last_mut() {
            Some((parent, _)) => parent.children.extend(closed),
            None => self.top = closed,
        }
    }
}
