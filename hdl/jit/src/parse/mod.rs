//! Reads the part of Verilog-2005 that describes synchronous logic.

mod expression;
mod tokens;

use rustc_hash::FxHashMap;

use self::tokens::Tokens;
use crate::Error;
use crate::evaluate::{Constants, Outcome};
use crate::syntax::{Direction, Expr, Instance, Kind, Module, Net, Operator, Process, Statement, Trigger};

/// The widest vector, as in Verilator.
const MOST_BITS: u64 = 1 << 16;

/// Words that begin something that is not supported, and would otherwise pass for a module's name.
const UNSUPPORTED: [&str; 7] = ["integer", "real", "genvar", "generate", "function", "task", "defparam"];

pub(crate) fn modules(text: &str) -> Result<Vec<Module>, Error> {
    let (module, names, constants) = Default::default();
    let mut parser = Parser { tokens: Tokens::new(text), module, names, constants };
    let mut modules = Vec::new();
    while !parser.tokens.next.is_empty() {
        if let Err(cause) = parser.module() {
            let cause = format!("{cause}, in `{}`", parser.tokens.line());
            return Err(Error::Unsupported { module: parser.module.name, cause });
        }
        parser.names.clear();
        modules.push(std::mem::take(&mut parser.module));
    }
    Ok(modules)
}

struct Parser<'a> {
    tokens: Tokens<'a>,
    module: Module,
    /// Each net and parameter so far.
    names: FxHashMap<&'a str, Expr>,
    constants: Constants,
}

impl<'a> Parser<'a> {
    fn module(&mut self) -> Outcome<()> {
        self.tokens.expect("module")?;
        self.module.name = self.tokens.name()?.into();
        self.tokens.expect("(")?;
        self.list(")", Self::port)?;
        self.tokens.expect(";")?;
        while !self.tokens.accept("endmodule") {
            self.item()?;
        }
        Ok(())
    }

    /// Items with commas between them, and then `end`.
    fn list<T>(&mut self, end: &str, mut item: impl FnMut(&mut Self) -> Outcome<T>) -> Outcome<Vec<T>> {
        let mut items = Vec::new();
        while !self.tokens.accept(end) {
            if !items.is_empty() {
                self.tokens.expect(",")?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn port(&mut self) -> Outcome<()> {
        let direction = if self.tokens.accept("input") { Direction::Input } else { Direction::Output };
        if direction == Direction::Output {
            self.tokens.expect("output")?;
        }
        let _ = self.tokens.accept("wire") || self.tokens.accept("reg");
        let bits = self.bits()?;
        self.declare(bits, Some(direction)).map(drop)
    }

    fn item(&mut self) -> Outcome<()> {
        if self.tokens.accept(";") {
            return Ok(());
        } else if UNSUPPORTED.contains(&self.tokens.next) {
            return Err(self.tokens.unexpected());
        }
        match self.tokens.name()? {
            keyword @ ("wire" | "reg") => {
                let bits = self.bits()?;
                self.list(";", |this| {
                    let target = this.declare(bits, None)?;
                    if this.tokens.next == "=" {
                        let trigger = if keyword == "wire" { Trigger::Change } else { Trigger::Initial };
                        let body = this.assignment(target)?;
                        this.module.processes.push(Process { trigger, body });
                    }
                    Ok(())
                })?;
            }
            "localparam" | "parameter" => {
                let (is_integer, bits) = (self.tokens.accept("integer"), self.bits()?);
                self.list(";", |this| this.parameter(is_integer, bits))?;
            }
            keyword @ ("assign" | "always" | "initial") => {
                let trigger = match keyword {
                    "assign" => Trigger::Change,
                    "always" => {
                        self.trigger().map_err(|_| "only `always @*` and `always @(posedge clock)` are supported")?
                    }
                    _ => Trigger::Initial,
                };
                let body = self.statement()?;
                self.module.processes.push(Process { trigger, body });
            }
            module => self.instance(module)?,
        }
        Ok(())
    }

    /// `[a:b]`, if it comes next.
    fn range(&mut self) -> Outcome<Option<(u64, u64)>> {
        if !self.tokens.accept("[") {
            return Ok(None);
        }
        let (left, (), right, ()) =
            (self.number()?, self.tokens.expect(":")?, self.number()?, self.tokens.expect("]")?);
        Ok(Some((left, right)))
    }

    /// A vector's lowest index and width, if a range comes next.
    fn bits(&mut self) -> Outcome<Option<(u64, usize)>> {
        self.range()?.map(|(high, low)| Ok((low, span(high, low)?))).transpose()
    }

    fn declare(&mut self, bits: Option<(u64, usize)>, direction: Option<Direction>) -> Outcome<Expr> {
        let (name, (first_bit, width)) = (self.tokens.name()?, bits.unwrap_or((0, 1)));
        let entries = self.range()?.map(|(a, b)| (a.min(b), a.abs_diff(b) + 1));
        let net = Expr::unsigned(width, Kind::Net(self.module.nets.len()));
        self.module.nets.push(Net { name: name.into(), width, first_bit, entries, direction });
        self.define(name, net.clone()).map(|()| net)
    }

    fn parameter(&mut self, is_integer: bool, bits: Option<(u64, usize)>) -> Outcome<()> {
        let (name, (), value) = (self.tokens.name()?, self.tokens.expect("=")?, self.expression()?);
        let (width, is_signed) = match bits {
            Some((0, width)) => (width, false),
            Some(_) => return Err("a parameter's range must end at 0".into()),
            None if is_integer => (32, true),
            None => (value.width, value.is_signed),
        };
        let number = Expr { is_signed, ..Expr::number(width, self.constants.number(&value, width)?) };
        if is_signed {
            self.require_natural(&number)?;
        }
        self.define(name, number)
    }

    fn define(&mut self, name: &'a str, meaning: Expr) -> Outcome<()> {
        self.names.insert(name, meaning).map_or(Ok(()), |_| Err(format!("`{name}` is declared twice")))
    }

    fn trigger(&mut self) -> Outcome<Trigger> {
        self.tokens.expect("@")?;
        if self.tokens.accept("*") {
            return Ok(Trigger::Change);
        }
        self.tokens.expect("(")?;
        let trigger = if self.tokens.accept("*") {
            Trigger::Change
        } else {
            self.tokens.expect("posedge")?;
            Trigger::RisingEdge(self.expression()?)
        };
        self.tokens.expect(")").map(|()| trigger)
    }

    fn instance(&mut self, module: &str) -> Outcome<()> {
        let name = self.tokens.name()?.into();
        self.tokens.expect("(")?;
        let connections = self.list(")", |this| {
            this.tokens.expect(".")?;
            Ok((this.tokens.name()?.into(), this.bracketed()?))
        })?;
        self.module.instances.push(Instance { module: module.into(), name, connections });
        self.tokens.expect(";")
    }

    fn statement(&mut self) -> Outcome<Statement> {
        if self.tokens.accept(";") {
            Ok(Statement::NONE)
        } else if self.tokens.accept("begin") {
            if self.tokens.accept(":") {
                self.tokens.name()?;
            }
            let mut statements = Vec::new();
            while !self.tokens.accept("end") {
                statements.push(self.statement()?);
            }
            Ok(Statement::Block(statements))
        } else if self.tokens.accept("if") {
            let arms = vec![(self.bracketed()?, self.statement()?)];
            let otherwise = if self.tokens.accept("else") { self.statement()? } else { Statement::NONE };
            Ok(Statement::Branch { arms, otherwise: Box::new(otherwise) })
        } else if self.tokens.accept("case") {
            self.case()
        } else {
            let target = self.primary()?;
            let assignment = self.assignment(target)?;
            self.tokens.expect(";").map(|()| assignment)
        }
    }

    fn assignment(&mut self, target: Expr) -> Outcome<Statement> {
        let is_blocking = !self.tokens.accept("<=");
        if is_blocking {
            self.tokens.expect("=")?;
        }
        Ok(Statement::Assign { target, value: self.value()?, is_blocking })
    }

    fn case(&mut self) -> Outcome<Statement> {
        let (subject, mut cases, mut otherwise) = (self.bracketed()?, Vec::new(), Statement::NONE);
        while !self.tokens.accept("endcase") {
            if self.tokens.accept("default") {
                self.tokens.accept(":");
                otherwise = self.statement()?;
            } else {
                cases.push((self.list(":", Self::expression)?, self.statement()?));
            }
        }
        // The subject and all the labels are as wide as the widest of them.
        let widest = cases.iter().flat_map(|(labels, _)| labels).fold(subject.width, |most, it| most.max(it.width));
        let subject = subject.binary(Operator::Or, Expr::number(widest, 0u8));
        let matches = |any: Expr, label| any.binary(Operator::Or, subject.clone().binary(Operator::Eq, label));
        let arms = cases.into_iter().map(|(labels, arm)| (labels.into_iter().fold(Expr::number(1, 0u8), matches), arm));
        Ok(Statement::Branch { arms: arms.collect(), otherwise: Box::new(otherwise) })
    }
}

/// The width of `[high:low]`.
fn span(high: u64, low: u64) -> Outcome<usize> {
    width(high.checked_sub(low).ok_or("a range of bits must descend")? + 1)
}

fn width(bits: u64) -> Outcome<usize> {
    if (1..=MOST_BITS).contains(&bits) { Ok(bits as usize) } else { Err(format!("a vector has 1 to {MOST_BITS} bits")) }
}
