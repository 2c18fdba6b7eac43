//! Writes a batch of tasks as one function of Cranelift's, which takes the state and the ports' values.

use std::collections::BTreeMap;

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{Function, InstBuilder, MemFlags, Signature, UserFuncName, Value};
use rustc_hash::FxHashMap;

use crate::graph::{Graph, Node, Op, Slot, Word};
use crate::netlist::{Place, Store};
use crate::schedule::{Schedule, Task};
use crate::state::{BATCH, Map};

pub(crate) struct Generator<'a> {
    pub graph: &'a Graph,
    pub schedule: &'a Schedule,
    pub map: &'a Map,
    /// An operation that is to be generated as another.
    pub fault: Option<(Op, Op)>,
}

impl Generator<'_> {
    pub(crate) fn function(&self, batch: usize, signature: Signature) -> Function {
        let mut function = Function::with_name_signature(UserFuncName::default(), signature);
        let entry = function.dfg.make_block();
        let [state, ports] = [I64; 2].map(|pointer| function.dfg.append_block_param(entry, pointer));
        let mut cursor = FuncCursor::new(&mut function);
        cursor.insert_block(entry);
        let (values, slots) = Default::default();
        let mut writer = Writer { design: self, cursor, state, ports, task: 0, due: state, values, slots };
        writer.batch(batch);
        writer.cursor.ins().return_(&[]);
        function
    }
}

struct Writer<'a> {
    design: &'a Generator<'a>,
    cursor: FuncCursor<'a>,
    state: Value,
    ports: Value,
    task: usize,
    /// The bits of this batch's tasks that are due.
    due: Value,
    /// What the task has computed so far, and what the slots that it has touched held when it began.
    values: FxHashMap<Word, Value>,
    slots: FxHashMap<Slot, Value>,
}

const TRUSTED: MemFlags = MemFlags::trusted();

impl Writer<'_> {
    /// Runs the tasks that are due. One test passes over eight that are not.
    fn batch(&mut self, batch: usize) {
        self.due = self.cursor.ins().load(I32, TRUSTED, self.state, 4 * batch as i32);
        let tasks: Vec<_> = self.design.schedule.order[batch * BATCH..].iter().take(BATCH).enumerate().collect();
        for eight in tasks.chunks(8) {
            let any = self.cursor.ins().band_imm(self.due, 0xff << eight[0].0);
            self.when(any, |this| {
                for &(bit, &task) in eight {
                    let own = this.cursor.ins().band_imm(this.due, 1 << bit);
                    this.task = task;
                    this.when(own, |this| this.start(bit));
                }
            });
        }
        self.cursor.ins().store(TRUSTED, self.due, self.state, 4 * batch as i32);
    }

    /// Writes `work` so that it runs if `condition` is not 0.
    fn when(&mut self, condition: Value, work: impl FnOnce(&mut Self)) {
        let [then, after] = [(); 2].map(|()| self.cursor.func.dfg.make_block());
        let due = self.cursor.func.dfg.append_block_param(after, I32);
        self.cursor.ins().brif(condition, then, &[], after, &[self.due.into()]);
        self.cursor.insert_block(then);
        work(self);
        self.cursor.ins().jump(after, &[self.due.into()]);
        self.cursor.insert_block(after);
        self.due = due;
    }

    /// A task's code lies apart, so that the tests of those that are not due run straight through.
    fn start(&mut self, bit: usize) {
        let (task, first) = (&self.design.schedule.tasks[self.task], self.cursor.current_block());
        if !task.reads_inputs {
            self.due = self.cursor.ins().band_imm(self.due, i64::from(!(1u32 << bit)));
        }
        if task.guard == Word::ONE {
            self.run(task);
        } else {
            let guard = self.value(task.guard);
            self.when(guard, |this| this.run(task));
        }
        let layout = &mut self.cursor.func.layout;
        let blocks: Vec<_> = std::iter::successors(first, |&block| layout.next_block(block)).collect();
        blocks.into_iter().for_each(|block| layout.set_cold(block));
        self.values.clear();
        self.slots.clear();
    }

    /// Stores the task's words, and makes the readers of those that changed due.
    fn run(&mut self, task: &Task) {
        let schedule = self.design.schedule;
        let own = self.design.map.positions[self.task] / BATCH;
        // Stores with the same readers go together, so that one test of their differences serves them all.
        let mut by_readers = BTreeMap::<_, Vec<_>>::new();
        for &store in &task.stores {
            by_readers.entry(store.source().map_or(&[][..], |it| schedule.readers(it))).or_default().push(store);
        }
        let mut woken = BTreeMap::new();
        for (readers, stores) in by_readers {
            let mut differences = None;
            for store in stores {
                let difference = self.store(store);
                differences = Some(self.or(differences, difference));
            }
            let Some(differences) = differences.filter(|_| !readers.is_empty()) else { continue };
            let mut masks = BTreeMap::<_, u32>::new();
            for position in readers.iter().map(|&reader| self.design.map.positions[reader]) {
                *masks.entry(position / BATCH).or_default() |= 1 << (position % BATCH);
            }
            let all = self.cursor.ins().bmask(I32, differences);
            for (batch, mask) in masks {
                let bits = self.cursor.ins().band_imm(all, i64::from(mask));
                let bits = self.or(woken.get(&batch).copied(), bits);
                woken.insert(batch, bits);
            }
        }
        woken.into_iter().for_each(|(batch, bits)| self.wake(own, batch, bits));
    }

    fn wake(&mut self, own: usize, batch: usize, bits: Value) {
        if batch == own {
            self.due = self.cursor.ins().bor(self.due, bits);
        } else {
            let due = self.cursor.ins().load(I32, TRUSTED, self.state, 4 * batch as i32);
            let due = self.cursor.ins().bor(due, bits);
            self.cursor.ins().store(TRUSTED, due, self.state, 4 * batch as i32);
        }
    }

    fn or(&mut self, so_far: Option<Value>, more: Value) -> Value {
        so_far.map_or(more, |so_far| self.cursor.ins().bor(so_far, more))
    }

    /// Returns something that is not 0 if the store may have changed what others read.
    fn store(&mut self, Store { place, value }: Store) -> Value {
        let new = self.value(value);
        match place {
            Place::Slot(slot) => {
                let (old, (offset, size)) = (self.slot(slot), self.design.map.slot(slot));
                let (difference, store) = (self.cursor.ins().bxor(old, new), self.cursor.ins());
                match size {
                    1 => store.istore8(TRUSTED, new, self.state, offset as i32),
                    2 => store.istore16(TRUSTED, new, self.state, offset as i32),
                    4 => store.istore32(TRUSTED, new, self.state, offset as i32),
                    _ => store.store(TRUSTED, new, self.state, offset as i32),
                };
                difference
            }
            Place::Entry { memory, word, offset } => {
                let (base, offset) = self.entry(memory, word, offset);
                self.cursor.ins().store(TRUSTED, new, base, offset);
                self.cursor.ins().iconst(I64, 1)
            }
            Place::Port(word) => {
                self.cursor.ins().store(TRUSTED, new, self.ports, 8 * word as i32);
                new
            }
        }
    }

    fn slot(&mut self, slot: Slot) -> Value {
        *self.slots.entry(slot).or_insert_with(|| match (self.design.map.slot(slot), self.cursor.ins()) {
            ((offset, 1), load) => load.uload8(I64, TRUSTED, self.state, offset as i32),
            ((offset, 2), load) => load.uload16(I64, TRUSTED, self.state, offset as i32),
            ((offset, 4), load) => load.uload32(TRUSTED, self.state, offset as i32),
            ((offset, _), load) => load.load(I64, TRUSTED, self.state, offset as i32),
        })
    }

    /// The address of a word of a memory, as a value and a constant.
    fn entry(&mut self, memory: u32, word: u32, offset: Word) -> (Value, i32) {
        let (start, offset) = (self.design.map.memories[memory as usize], self.value(offset));
        let (near, far) = (start % (1 << 30), start >> 30 << 30);
        let base = self.cursor.ins().iadd(self.state, offset);
        (if far == 0 { base } else { self.cursor.ins().iadd_imm(base, far as i64) }, (near + 8 * word as usize) as i32)
    }

    fn value(&mut self, word: Word) -> Value {
        if let Some(&known) = self.values.get(&word) {
            return known;
        }
        let value = match self.design.schedule.node(self.design.graph, self.task, word) {
            // A constant costs less to make again than to keep in a register.
            Node::Constant(value) => return self.cursor.ins().iconst(I64, value as i64),
            Node::Undefined(_) => unreachable!("what depends on it has been refused"),
            Node::Input(index) => {
                // The caller's word may be too wide, and checks of addresses rely on every width.
                let given = self.cursor.ins().load(I64, TRUSTED, self.ports, 8 * index as i32);
                self.cursor.ins().band_imm(given, self.design.graph.mask(word) as i64)
            }
            Node::Stored(slot) => self.slot(slot),
            Node::Load { memory, word, offset } => {
                let (base, offset) = self.entry(memory, word, offset);
                self.cursor.ins().load(I64, TRUSTED, base, offset)
            }
            Node::Binary(op, a, b) => {
                let (a, b) = (self.value(a), self.value(b));
                self.binary(op, a, b)
            }
            Node::CountOnes(a) => {
                let a = self.value(a);
                self.cursor.ins().popcnt(a)
            }
            Node::Select(test, yes, no) => {
                // The last is the rest of a chain of choices, which goes first so that few values wait.
                let (no, yes, test) = (self.value(no), self.value(yes), self.value(test));
                self.cursor.ins().select(test, yes, no)
            }
        };
        self.values.insert(word, value);
        value
    }

    fn binary(&mut self, op: Op, a: Value, b: Value) -> Value {
        let ins = self.cursor.ins();
        let condition = match self.design.fault.filter(|(right, _)| *right == op).map_or(op, |(_, wrong)| wrong) {
            Op::Add => return ins.iadd(a, b),
            Op::Sub => return ins.isub(a, b),
            Op::Mul => return ins.imul(a, b),
            Op::And => return ins.band(a, b),
            Op::Or => return ins.bor(a, b),
            Op::Xor => return ins.bxor(a, b),
            Op::Shl => return ins.ishl(a, b),
            Op::Shr => return ins.ushr(a, b),
            Op::Eq => IntCC::Equal,
            Op::Ne => IntCC::NotEqual,
            Op::Lt => IntCC::UnsignedLessThan,
            Op::Ge => IntCC::UnsignedGreaterThanOrEqual,
        };
        let holds = ins.icmp(condition, a, b);
        self.cursor.ins().uextend(I64, holds)
    }
}
