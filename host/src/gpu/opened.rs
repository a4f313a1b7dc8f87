//! What all the handles of one GPU share: its context, its compiled kernels, and the CUDA
//! streams and memory that calls borrow.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use isorand_core::internal::kernel::Entry;

use super::GpuError;
use super::driver::{self, Allocation, Context, Function, Module, Origin, Queue};
use super::embedded::Embedded;
use super::link::{self, Roles};
use crate::Result;

/// A GPU that some handle has open. No lock of it is held across a call to the driver, so threads
/// that need one module at the same moment may each compile it. The first to finish is kept.
#[derive(Debug)]
pub struct Opened {
    pub context: Arc<Context>,
    modules: Mutex<HashMap<&'static str, Arc<Module>>>,
    functions: Mutex<HashMap<&'static str, HashMap<String, Function>>>,
    fills: Mutex<HashMap<(Entry, bool), Function>>,
    rendered: Mutex<HashMap<String, Function>>,
    copiers: Mutex<Vec<Queue>>,
    /// The memory of [`Workspace`](super::workspace::Workspace)s that are done.
    pub(super) spares: Mutex<Vec<Allocation>>,
    is_kept: AtomicBool,
}

impl Opened {
    /// GPU number `ordinal`, as any other handle has it.
    #[inline]
    pub fn get(ordinal: u32) -> Result<Arc<Self>> {
        static ALL: Mutex<Vec<Weak<Opened>>> = Mutex::new(Vec::new());
        let count = driver::device_count()?;
        if ordinal >= count {
            return Err(GpuError::NoDevice { ordinal, count }.into());
        }
        if let Some(opened) = lock(&ALL)?.get(ordinal as usize).and_then(Weak::upgrade) {
            return Ok(opened);
        }
        let context = Arc::new(Context::retain(ordinal)?);
        let (modules, functions, fills, rendered, copiers, spares, is_kept) = Default::default();
        let new = Arc::new(Self {
            context,
            modules,
            functions,
            fills,
            rendered,
            copiers,
            spares,
            is_kept,
        });
        let mut all = lock(&ALL)?;
        let len = all.len().max(count as usize);
        all.resize(len, Weak::new());
        let first = all[ordinal as usize].upgrade().unwrap_or_else(|| new.clone());
        all[ordinal as usize] = Arc::downgrade(&first);
        // Our modules last as long as the context. If another library keeps that, each opening would load them again.
        if first.context.was_active {
            first.keep_for_ever();
        }
        Ok(first)
    }

    /// The kernel `symbol` of an embedded module, which is compiled on its first use.
    #[inline]
    pub fn function(&self, ptx: &Embedded, symbol: &str) -> Result<Function> {
        if let Some(function) = lock(&self.functions)?.get(ptx.name).and_then(|all| all.get(symbol))
        {
            return Ok(function.clone());
        }
        let known = lock(&self.modules)?.get(ptx.name).cloned();
        let module = match known {
            Some(module) => module,
            None => {
                let new = Arc::new(Module::load(&self.context, &ptx.kernels(), Origin::Ours)?);
                lock(&self.modules)?.entry(ptx.name).or_insert(new).clone()
            }
        };
        let function = module.function(symbol)?;
        lock(&self.functions)?.entry(ptx.name).or_default().insert(symbol.into(), function.clone());
        Ok(function)
    }

    /// The fill kernel `entry`, which is in `ptx`, or its form for whole chunks.
    #[inline]
    pub fn fill(&self, ptx: &Embedded, entry: Entry, is_whole: bool) -> Result<Function> {
        if let Some(function) = lock(&self.fills)?.get(&(entry, is_whole)) {
            return Ok(function.clone());
        }
        let symbol =
            format!("{}_{}{}", entry.name, entry.dtype, if is_whole { "_whole" } else { "" });
        ptx.check_layout(&symbol, entry)?;
        let function = self.function(ptx, &symbol)?;
        lock(&self.fills)?.insert((entry, is_whole), function.clone());
        Ok(function)
    }

    /// The `kernel` of `arrays.ptx` with these routines.
    #[inline]
    pub fn linked(&self, kernel: &str, roles: Roles) -> Result<Function> {
        let parts = roles.iter().flat_map(|(_, routine)| [routine.module.name, &routine.symbol]);
        let key = parts.chain([kernel]).collect::<Vec<_>>().join(" ");
        if let Some(function) = lock(&self.functions)?.get("arrays").and_then(|all| all.get(&key)) {
            return Ok(function.clone());
        }
        let module = Module::load(&self.context, &link::module(kernel, roles), Origin::Ours)?;
        let new = Arc::new(module).function(kernel)?;
        Ok(lock(&self.functions)?.entry("arrays").or_default().entry(key).or_insert(new).clone())
    }

    /// The kernel `symbol` of the module that `text` makes, and that `key` tells from all others.
    pub fn rendered(&self, key: &str, symbol: &str, text: impl Fn() -> String) -> Result<Function> {
        if let Some(function) = lock(&self.rendered)?.get(key) {
            return Ok(function.clone());
        }
        let function =
            Arc::new(Module::load(&self.context, &text(), Origin::Ours)?).function(symbol)?;
        Ok(lock(&self.rendered)?.entry(key.into()).or_insert(function).clone())
    }

    /// Lends `work` a CUDA stream that has no other work and no order with any, and then waits for it.
    #[inline]
    pub fn with_copier(&self, work: &mut dyn FnMut(&Queue) -> Result<()>) -> Result<()> {
        let kept = lock(&self.copiers)?.pop();
        let copier = kept.map_or_else(|| Queue::new(&self.context, false), Ok)?;
        let mut outcome = Ok(());
        copier.waiting(&mut || outcome = work(&copier))?;
        lock(&self.copiers)?.push(copier);
        outcome
    }

    /// New memory, for which the spare memory is given up if need be.
    pub fn allocate(&self, queue: &Queue, bytes: usize) -> Result<Allocation> {
        match Allocation::new(queue, bytes) {
            Err(GpuError::OutOfMemory { .. }) => {
                let spares = std::mem::take(&mut *lock(&self.spares)?);
                drop(spares);
                Ok(Allocation::new(queue, bytes)?)
            }
            outcome => Ok(outcome?),
        }
    }

    /// Keeps this GPU open, and its kernels loaded, until the process ends.
    pub fn keep_for_ever(self: &Arc<Self>) {
        if !self.is_kept.swap(true, Relaxed) {
            std::mem::forget(self.clone());
        }
    }
}

/// Locks `mutex`, unless this is a forked child, where it may be held for ever.
pub fn lock<T>(mutex: &Mutex<T>) -> Result<MutexGuard<'_, T>> {
    driver::refuse_forked()?;
    Ok(mutex.lock().unwrap_or_else(PoisonError::into_inner))
}
