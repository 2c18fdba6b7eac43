//! A module of Verilog, with its names resolved and each expression's own width known.

use num_bigint::BigUint;

/// A net's place in [`Module::nets`].
pub(crate) type NetId = usize;

#[derive(Default)]
pub(crate) struct Module {
    pub name: String,
    pub nets: Vec<Net>,
    pub processes: Vec<Process>,
    pub instances: Vec<Instance>,
}

impl Module {
    pub(crate) fn net(&self, name: &str) -> Option<NetId> {
        self.nets.iter().position(|net| net.name == name)
    }
}

/// A wire, a register or a memory.
pub(crate) struct Net {
    pub name: String,
    pub width: usize,
    /// The index of its lowest bit.
    pub first_bit: u64,
    /// A memory's first address, and its number of entries.
    pub entries: Option<(u64, u64)>,
    pub direction: Option<Direction>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Direction {
    Input,
    Output,
}

pub(crate) struct Process {
    pub trigger: Trigger,
    pub body: Statement,
}

pub(crate) enum Trigger {
    Initial,
    /// `assign` and `always @*`.
    Change,
    RisingEdge(Expr),
}

pub(crate) struct Instance {
    pub module: String,
    pub name: String,
    pub connections: Vec<(String, Expr)>,
}

pub(crate) enum Statement {
    Block(Vec<Statement>),
    Assign {
        target: Expr,
        value: Expr,
        is_blocking: bool,
    },
    /// Runs the first arm whose condition holds.
    Branch {
        arms: Vec<(Expr, Statement)>,
        otherwise: Box<Statement>,
    },
}

impl Statement {
    pub(crate) const NONE: Self = Self::Block(Vec::new());

    pub(crate) fn for_each_target(&self, visit: &mut impl FnMut(NetId)) {
        match self {
            Self::Block(statements) => statements.iter().for_each(|statement| statement.for_each_target(visit)),
            Self::Assign { target, .. } => target.for_each_target(visit),
            Self::Branch { arms, otherwise } => {
                arms.iter().for_each(|(_, arm)| arm.for_each_target(visit));
                otherwise.for_each_target(visit);
            }
        }
    }
}

#[derive(Clone)]
pub(crate) struct Expr {
    /// The width that it has by itself. Its context may widen it.
    pub width: usize,
    /// It is made of plain decimals alone.
    pub is_signed: bool,
    pub kind: Kind,
}

#[derive(Clone)]
pub(crate) enum Kind {
    Number(BigUint),
    Net(NetId),
    /// A memory's entry, counted from its first.
    Entry(NetId, Box<Expr>),
    /// The bits from an offset up.
    Part(Box<[Expr; 2]>),
    /// Lowest bits first.
    Concat(Vec<Expr>),
    Not(Box<Expr>),
    /// `And`, `Or` or `Xor` over all bits.
    Reduce(Operator, Box<Expr>),
    Binary(Operator, Box<[Expr; 2]>),
    /// The condition, the value if true, and the value if false.
    Choice(Box<[Expr; 3]>),
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Operator {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    And,
    Or,
    Xor,
    Shl,
    Shr,
    Eq,
    Lt,
}

impl Expr {
    pub(crate) fn unsigned(width: usize, kind: Kind) -> Self {
        Self { width, is_signed: false, kind }
    }

    pub(crate) fn number(width: usize, value: impl Into<BigUint>) -> Self {
        Self::unsigned(width, Kind::Number(value.into()))
    }

    pub(crate) fn binary(self, operator: Operator, right: Self) -> Self {
        let (width, is_signed) = match operator {
            Operator::Eq | Operator::Lt => (1, false),
            Operator::Shl | Operator::Shr => (self.width, self.is_signed),
            _ => (self.width.max(right.width), self.is_signed && right.is_signed),
        };
        Self { width, is_signed, kind: Kind::Binary(operator, Box::new([self, right])) }
    }

    pub(crate) fn reduce(self, operator: Operator) -> Self {
        Self::unsigned(1, Kind::Reduce(operator, Box::new(self)))
    }

    pub(crate) fn not(self) -> Self {
        Self { width: self.width, is_signed: self.is_signed, kind: Kind::Not(Box::new(self)) }
    }

    /// `!self`, which no context widens.
    pub(crate) fn negate(self) -> Self {
        self.binary(Operator::Eq, Self::number(1, 0u8))
    }

    pub(crate) fn part(self, offset: Self, width: usize) -> Self {
        Self::unsigned(width, Kind::Part(Box::new([self, offset])))
    }

    /// Visits the nets that an assignment to this sets.
    pub(crate) fn for_each_target(&self, visit: &mut impl FnMut(NetId)) {
        match &self.kind {
            Kind::Net(net) | Kind::Entry(net, _) => visit(*net),
            Kind::Part(operands) => operands[0].for_each_target(visit),
            Kind::Concat(parts) => parts.iter().for_each(|part| part.for_each_target(visit)),
            _ => {}
        }
    }
}
