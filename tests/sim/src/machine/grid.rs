//! A launch: blocks run one after another, and a block's threads take turns between barriers.

use super::memory::Memory;
use super::thread::{Stop, Thread};
use super::{Global, Program, StoreCounts};
use crate::error::{Error, LAUNCH_FAILED, Result, refuse};

pub const MAX_THREADS: u32 = 1024;
pub const MAX_BLOCK: [u32; 3] = [1024, 1024, 64];
pub const MAX_GRID: [u32; 3] = [i32::MAX as u32, 65535, 65535];
pub const MAX_SHARED_BYTES: u32 = 48 << 10;

/// The ops that one block may execute: some seconds' worth. Unit tests are not optimised.
const INSTRUCTION_LIMIT: u64 = if cfg!(test) { 1 << 20 } else { 1 << 31 };

pub struct Launch<'a> {
    pub program: &'a Program,
    pub global: &'a Global,
    pub grid: [u32; 3],
    pub block: [u32; 3],
}

impl Launch<'_> {
    /// Runs the kernel on the bytes of its arguments, adding its global stores to `stores`.
    pub fn run(&self, arguments: &[&[u8]], stores: &mut StoreCounts) -> Result {
        self.check_shape()?;
        let mut local = self.program.local.clone();
        for (&(address, size), argument) in self.program.parameters.iter().zip(arguments) {
            let parameter = local.at(address)?;
            parameter.write(address, size)?.copy_from_slice(argument);
            parameter.read_only = true;
        }
        let mut pool = Pool { model: Thread::new(self.program, local), idle: Vec::new() };
        for block in coordinates(self.grid) {
            let shared = self.program.shared.clone();
            self.run_block(block, &mut pool, &mut Memory { global: self.global, shared, stores })?;
        }
        Ok(())
    }

    fn check_shape(&self) -> Result {
        let within =
            |shape: [u32; 3], most: [u32; 3]| (0..3).all(|i| (1..=most[i]).contains(&shape[i]));
        if !within(self.grid, MAX_GRID)
            || !within(self.block, MAX_BLOCK)
            || u64::from(self.block.iter().product::<u32>()) > self.program.max_threads
        {
            refuse!(
                INVALID_VALUE,
                "bad launch shape: grid {:?}, block {:?}",
                self.grid,
                self.block
            );
        }
        Ok(())
    }

    fn run_block(&self, block: [u32; 3], pool: &mut Pool, memory: &mut Memory) -> Result {
        let mut fuel = INSTRUCTION_LIMIT;
        let mut resume = |mut thread: Thread, waiting: &mut Vec<Thread>, pool: &mut Pool| {
            match thread.run(self.program, memory, &mut fuel) {
                Ok(Stop::Barrier) => waiting.push(thread),
                Ok(Stop::Exit) => pool.idle.push(thread),
                Err(error) => return Err(self.blame(&thread, error)),
            }
            Ok(())
        };
        let mut waiting = Vec::new();
        for index in coordinates(self.block) {
            let mut thread = pool.idle.pop().unwrap_or_else(|| pool.model.clone());
            thread.restart([index, self.block, block, self.grid]);
            resume(thread, &mut waiting, pool)?;
        }
        while let [first, others @ ..] = &waiting[..] {
            if let Some(stray) = others.iter().find(|other| other.last_op() != first.last_op()) {
                let cause = format!("misses the barrier on line {}", self.line(first));
                return Err(self.blame(stray, Error::misuse(LAUNCH_FAILED, cause)));
            }
            for thread in std::mem::take(&mut waiting) {
                resume(thread, &mut waiting, pool)?;
            }
        }
        Ok(())
    }

    fn line(&self, thread: &Thread) -> u32 {
        self.program.lines[thread.last_op()]
    }

    fn blame(&self, thread: &Thread, error: Error) -> Error {
        error.at(thread.identity()).at(format_args!("line {}", self.line(thread)))
    }
}

/// Finished threads are reused, so a kernel with no barrier needs only one set of registers.
struct Pool {
    model: Thread,
    idle: Vec<Thread>,
}

fn coordinates([width, height, depth]: [u32; 3]) -> impl Iterator<Item = [u32; 3]> {
    (0..depth).flat_map(move |z| (0..height).flat_map(move |y| (0..width).map(move |x| [x, y, z])))
}
