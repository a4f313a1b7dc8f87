//! From syntax to a [`Program`]: resolves names, checks types and lowers instructions to ops.

mod arithmetic;
mod control;
mod image;
mod memory;
mod operands;
mod scope;

use std::collections::HashMap;

pub use image::Image;
use operands::Registers;
use scope::{Scopes, Symbol};

use crate::error::{Result, refuse};
use crate::isa;
use crate::machine::{Frame, Label, MAX_SHARED_BYTES, MAX_THREADS, Op, Program};
use crate::ptx::{Function, Instruction, Space, Statement, Variable};

/// A variable, once it has an address.
#[derive(Clone, Copy)]
struct Place {
    space: Space,
    address: u64,
    size: usize,
}

/// Where a function starts, and where its parameters are.
#[derive(Clone)]
struct Linkage {
    entry: Label,
    results: Vec<Place>,
    parameters: Vec<Place>,
}

/// Decodes one kernel, and then each function that it can reach.
struct Decoder<'a> {
    image: &'a Image,
    program: Program,
    scopes: Scopes<'a>,
    registers: Registers,
    linked: HashMap<&'a str, Linkage>,
    /// Functions that are called but not yet decoded.
    pending: Vec<&'a str>,
    /// The local variables of the current function.
    locals: Vec<u64>,
    line: u32,
}

/// Decodes the kernel `name`, which `image` must have.
fn kernel<'a>(image: &'a Image, name: &'a str) -> Result<Program> {
    let mut decoder = Decoder {
        image,
        program: Program::default(),
        scopes: Scopes::default(),
        registers: Registers::new(),
        linked: HashMap::new(),
        pending: Vec::new(),
        locals: Vec::new(),
        line: 0,
    };
    for variable in &image.module.variables {
        let place = match image.places.get(&variable.name) {
            Some(&place) => place,
            None => decoder.allocate(variable)?,
        };
        decoder.scopes.declare(variable.name.as_str(), Symbol::Variable(place))?;
    }
    let kernel = &image.module.functions[name];
    let parameters = decoder.link(name, kernel)?.parameters;
    while let Some(name) = decoder.pending.pop() {
        decoder.function(name)?;
    }
    if decoder.program.shared.size() > MAX_SHARED_BYTES as usize {
        refuse!(
            INVALID_PTX,
            "uses too much shared memory: {} bytes",
            decoder.program.shared.size()
        );
    }
    Ok(Program {
        name: name.to_owned(),
        registers: decoder.registers.into_values(),
        parameters: parameters.iter().map(|place| (place.address, place.size)).collect(),
        max_threads: kernel.max_threads.unwrap_or(u64::MAX).min(MAX_THREADS.into()),
        ..decoder.program
    })
}

impl<'a> Decoder<'a> {
    /// Gives a function its linkage, and queues its body, on first mention.
    fn link(&mut self, name: &'a str, function: &Function) -> Result<Linkage> {
        if !self.linked.contains_key(name) {
            let mut allocate = |list: &[Variable]| -> Result<Vec<Place>> {
                list.iter().map(|variable| self.allocate(variable)).collect()
            };
            let results = allocate(&function.results)?;
            let parameters = allocate(&function.parameters)?;
            let entry = self.new_label();
            self.linked.insert(name, Linkage { entry, results, parameters });
            self.pending.push(name);
        }
        Ok(self.linked[name].clone())
    }

    fn function(&mut self, name: &str) -> Result {
        let module = &self.image.module;
        let (function, linkage) = (&module.functions[name], self.linked[name].clone());
        self.scopes.open();
        let formals = function.results.iter().chain(&function.parameters);
        for (variable, &place) in formals.zip(linkage.results.iter().chain(&linkage.parameters)) {
            self.scopes.declare(variable.name.as_str(), Symbol::Variable(place))?;
        }

        self.line = function.line;
        self.place_label(linkage.entry);
        let prologue = self.program.ops.len();
        self.emit(Op::Enter(Box::default()));
        self.block(&module.body(name)?)?;
        self.emit(Op::Return);
        self.scopes.close();

        let (registers, variables) =
            (self.registers.take_exposed(), std::mem::take(&mut self.locals));
        self.program.ops[prologue] = Op::Enter(Box::new(Frame { registers, variables }));
        Ok(())
    }

    fn block(&mut self, statements: &[(u32, Statement<'a>)]) -> Result {
        self.scopes.open();
        // Unlike other names, a label is visible above its definition.
        for (line, statement) in statements {
            if let Statement::Label(name) = statement {
                let label = Symbol::Label(self.new_label());
                self.scopes.declare(*name, label).map_err(|e| e.at(format_args!("line {line}")))?;
            }
        }
        for (line, statement) in statements {
            self.line = *line;
            self.statement(statement).map_err(|error| match statement {
                Statement::Block(_) => error,
                _ => error.at(format_args!("line {line}")),
            })?;
        }
        self.scopes.close();
        Ok(())
    }

    fn statement(&mut self, statement: &Statement<'a>) -> Result {
        match statement {
            Statement::Registers(ty, names) => names
                .iter()
                .try_for_each(|&(name, count)| self.scopes.declare_registers(name, count, *ty)),
            Statement::Variable(variable) => {
                let place = self.allocate(variable)?;
                if place.space == Space::Local {
                    self.locals.push(place.address);
                }
                self.scopes.declare(variable.name.clone(), Symbol::Variable(place))
            }
            Statement::Label(name) => self.label(name).map(|label| self.place_label(label)),
            Statement::Targets(name, labels) => {
                let labels = labels.iter().map(|label| self.label(label)).collect::<Result<_>>()?;
                self.scopes.declare(*name, Symbol::Targets(labels))
            }
            Statement::Block(statements) => self.block(statements),
            Statement::Instruction(instruction) => self
                .guarded(instruction)
                .map_err(|error| error.at(format_args!("`{}`", instruction.mnemonic()))),
        }
    }

    /// Lowers an instruction, apart from its guard.
    fn instruction(&mut self, instruction: &Instruction<'a>) -> Result {
        let Instruction { name, modifiers, types, operands, .. } = instruction;
        isa::check_reproducible(name, modifiers, types)?;
        match (*name, &modifiers[..], &types[..]) {
            ("ld" | "st", _, &[ty]) => self.load_or_store(name, modifiers, ty, operands),
            ("red" | "atom", _, &[ty]) => self.atomic(name, modifiers, ty, operands),
            ("shfl", ["sync", mode], &[ty]) => self.shuffle(mode, ty, operands),
            ("cvta", _, &[ty]) => self.convert_address(modifiers, ty, operands),
            ("add" | "sub", ["cc"], &[ty]) | ("addc" | "subc", [] | ["cc"], &[ty]) => {
                self.extended(name, !modifiers.is_empty(), ty, operands)
            }
            ("bfi", [], &[ty]) => self.insert_field(ty, operands),
            ("mov", [], &[ty]) => self.mov(ty, operands),
            (_, _, []) => self.control(name, modifiers, operands),
            _ => self.arithmetic(instruction),
        }
    }

    fn allocate(&mut self, variable: &Variable) -> Result<Place> {
        let address = match variable.space {
            Space::Shared => self.program.shared.declare(variable)?.base,
            Space::Local | Space::Param => {
                let buffer = self.program.local.declare(variable)?;
                buffer.scramble();
                buffer.base
            }
            _ => refuse!(INVALID_PTX, "`{}` must be declared at module scope", variable.name),
        };
        Ok(Place { space: variable.space, address, size: variable.size })
    }

    fn emit(&mut self, op: Op) {
        self.program.ops.push(op);
        self.program.lines.push(self.line);
    }

    fn new_label(&mut self) -> Label {
        self.program.labels.push(0);
        self.program.labels.len() as Label - 1
    }

    /// Puts `label` at the next op.
    fn place_label(&mut self, label: Label) {
        self.program.labels[label as usize] = self.program.ops.len();
        self.registers.forget_writes();
    }
}

/// The error for a form that is in no table.
fn unknown<T>() -> Result<T> {
    refuse!(INVALID_PTX, "unknown instruction")
}

/// The error for operands of the wrong number or shape.
fn mismatch<T>() -> Result<T> {
    refuse!(INVALID_PTX, "the operands do not match the instruction")
}
