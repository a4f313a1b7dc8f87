//! Primary contexts, which own every other resource, and each thread's stack of them.

use std::collections::HashMap;
use std::ffi::c_int;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::capture::{Capture, spoil_all};
use super::device::{self, DEVICE_COUNT, check_initialised};
use super::event::Event;
use super::graph::Graphs;
use super::memory::Heap;
use super::module::Modules;
use super::{Handle, Out, acquiring_call, call, give, releasing_call, waiting_call, with_caller};
use crate::error::{Result, STREAM_CAPTURE_UNSUPPORTED, Status, refuse};
use crate::order::{Order, Stream};

#[derive(Default)]
pub(super) struct Context {
    pub handle: Handle,
    references: u64,
    pub heap: Heap,
    pub modules: Modules,
    pub streams: HashMap<Handle, Stream>,
    pub events: HashMap<Handle, Event>,
    pub order: Order,
    pub captures: Vec<Capture>,
    pub graphs: Graphs,
}

/// Each device's primary context, while anyone holds a reference to it.
pub(super) fn primaries() -> MutexGuard<'static, [Option<Context>; DEVICE_COUNT]> {
    static PRIMARIES: Mutex<[Option<Context>; DEVICE_COUNT]> = Mutex::new([None, None]);
    PRIMARIES.lock().unwrap_or_else(PoisonError::into_inner)
}

fn with_context<T>(handle: Handle, access: impl FnOnce(&mut Context) -> Result<T>) -> Result<T> {
    check_initialised()?;
    match primaries().iter_mut().flatten().find(|context| context.handle == handle) {
        Some(context) => access(context),
        None => refuse!(CONTEXT_IS_DESTROYED, "context {:#x} has been released", handle.0),
    }
}

/// The first device in whose context `find` finds something, and what it found.
pub(super) fn owner<T>(find: impl Fn(&Context) -> Option<T>) -> Option<(usize, T)> {
    let found =
        |(device, context): (usize, &Option<Context>)| Some((device, find(context.as_ref()?)?));
    primaries().iter().enumerate().find_map(found)
}

fn current() -> Option<Handle> {
    with_caller(|caller| caller.contexts.last().copied())
}

/// Runs `access` on the current context. This holds the lock that all threads share, so slow work
/// belongs outside it.
pub(super) fn with_current<T>(access: impl FnOnce(&mut Context) -> Result<T>) -> Result<T> {
    let Some(handle) = current() else { refuse!(INVALID_CONTEXT, "no context is current") };
    with_context(handle, access)
}

#[unsafe(no_mangle)]
pub extern "C" fn cuDevicePrimaryCtxRetain(context: Out<Handle>, device: c_int) -> Status {
    acquiring_call("cuDevicePrimaryCtxRetain", || {
        give(context, || {
            let primary = &mut primaries()[device::index(device)?];
            let context = primary
                .get_or_insert_with(|| Context { handle: Handle::fresh(), ..Context::default() });
            context.references += 1;
            Ok(context.handle)
        })
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn cuDevicePrimaryCtxGetState(
    device: c_int,
    flags: Out<u32>,
    active: Out<c_int>,
) -> Status {
    call("cuDevicePrimaryCtxGetState", || {
        give(flags, || Ok(0))?;
        give(active, || Ok(primaries()[device::index(device)?].is_some().into()))
    })
}

/// Releasing the last reference destroys the context and all that it owns.
#[unsafe(no_mangle)]
pub extern "C" fn cuDevicePrimaryCtxRelease_v2(device: c_int) -> Status {
    releasing_call("cuDevicePrimaryCtxRelease_v2", || {
        let primary = &mut primaries()[device::index(device)?];
        let Some(context) = primary else {
            refuse!(INVALID_CONTEXT, "the context is not retained")
        };
        context.references -= 1;
        if let Some(destroyed) = primary.take_if(|context| context.references == 0) {
            with_caller(|caller| caller.live -= destroyed.modules.len() as i64);
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn cuCtxPushCurrent_v2(context: Handle) -> Status {
    acquiring_call("cuCtxPushCurrent_v2", || {
        with_context(context, |_| Ok(()))?;
        with_caller(|caller| caller.contexts.push(context));
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn cuCtxPopCurrent_v2(context: Out<Handle>) -> Status {
    releasing_call("cuCtxPopCurrent_v2", || {
        let Some(popped) = with_caller(|caller| caller.contexts.pop()) else {
            refuse!(INVALID_CONTEXT, "no context is current");
        };
        if let Some(out) = context {
            out.write(popped);
        }
        Ok(())
    })
}

/// Replaces the top of the stack. A null context pops it.
#[unsafe(no_mangle)]
pub extern "C" fn cuCtxSetCurrent(context: Handle) -> Status {
    call("cuCtxSetCurrent", || {
        let context =
            (context.0 != 0).then(|| with_context(context, |_| Ok(context))).transpose()?;
        with_caller(|caller| {
            caller.contexts.pop();
            caller.contexts.extend(context);
        });
        Ok(())
    })
}

/// The flags say how a thread waits, and here none does.
#[unsafe(no_mangle)]
pub extern "C" fn cuDevicePrimaryCtxSetFlags_v2(device: c_int, _flags: u32) -> Status {
    call("cuDevicePrimaryCtxSetFlags_v2", || device::index(device).map(drop))
}

#[unsafe(no_mangle)]
pub extern "C" fn cuCtxGetCurrent(context: Out<Handle>) -> Status {
    call("cuCtxGetCurrent", || {
        check_initialised()?;
        give(context, || Ok(current().unwrap_or_default()))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn cuCtxGetDevice(device: Out<c_int>) -> Status {
    call("cuCtxGetDevice", || {
        let handle = with_current(|context| Ok(context.handle))?;
        let found = owner(|context| (context.handle == handle).then_some(()));
        give(device, || Ok(found.map_or(0, |(index, ())| index as c_int)))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn cuCtxSynchronize() -> Status {
    waiting_call("cuCtxSynchronize", || {
        with_current(|context| {
            let cause = "a context cannot be waited for while one of its streams is capturing";
            spoil_all(context.captures.iter_mut(), STREAM_CAPTURE_UNSUPPORTED, cause)?;
            context.order.wait_for_all();
            Ok(())
        })
    })
}
