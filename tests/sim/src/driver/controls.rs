//! What tests use to watch the driver and make it fail.
//!
//! The `isorand_sim_*` functions act on the calling thread alone, so that parallel tests do not
//! disturb each other. A driver call may be named with or without its `_v2`. For a whole process,
//! `ISORAND_SIM_SPOIL=old=new` replaces that text in every module loaded.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::env;
use std::ffi::{c_char, c_void};
use std::mem::ManuallyDrop;

use super::capture::Mode;
use super::{Handle, read_c_string};
use crate::error::{SUCCESS, Status};
use crate::machine::Counts;

const DEFAULT_DRIVER_VERSION: i32 = 13000;
const DEFAULT_REGISTERS: u32 = 32;

/// The driver's record of one host thread.
#[derive(Default)]
pub(super) struct Caller {
    /// The stack of contexts; the last is current.
    pub contexts: Vec<Handle>,
    pub live: i64,
    pub misuses: u64,
    pub last_stream: Handle,
    pub last_blocks: u32,
    pub counts: Counts,
    pub capture_mode: Mode,
    identity: Option<Handle>,
    calls: u64,
    calls_by_name: BTreeMap<&'static str, u64>,
    /// The value of `calls` at which a call fails, and its status.
    failure: Option<(u64, Status)>,
    driver_version: Option<i32>,
    registers: Option<u32>,
    lacks_memory_pools: bool,
    wait_watcher: Option<Watcher>,
    flagged_waits: u64,
}

/// See [`isorand_sim_watch_waits`].
type Watcher = extern "C" fn() -> i32;

pub(super) fn with_caller<T>(access: impl FnOnce(&mut Caller) -> T) -> T {
    thread_local! {
        // Never dropped, because the destructors of other thread-locals may call the driver.
        static CALLER: ManuallyDrop<RefCell<Caller>> = ManuallyDrop::default();
    }
    CALLER.with(|caller| access(&mut caller.borrow_mut()))
}

/// A name for the calling thread, which its per-thread stream shares.
pub(super) fn identity() -> Handle {
    with_caller(|caller| *caller.identity.get_or_insert_with(Handle::fresh))
}

fn unversioned(name: &str) -> &str {
    name.strip_suffix("_v2").unwrap_or(name)
}

/// Counts a driver call, and returns the status to inject into it, if any.
pub(super) fn count_call(name: &'static str) -> Option<Status> {
    let name = unversioned(name);
    let armed = with_caller(|caller| {
        let failure = caller.failure.take_if(|(when, _)| *when == caller.calls);
        caller.calls += 1;
        *caller.calls_by_name.entry(name).or_default() += 1;
        failure.map(|(_, status)| status)
    });
    armed.filter(|&status| status != SUCCESS)
}

/// Tells any watcher that the host is about to wait.
pub(super) fn note_wait() {
    let is_flagged =
        with_caller(|caller| caller.wait_watcher).is_some_and(|watcher| watcher() != 0);
    with_caller(|caller| caller.flagged_waits += u64::from(is_flagged));
}

pub(super) fn driver_version() -> i32 {
    with_caller(|caller| caller.driver_version).unwrap_or(DEFAULT_DRIVER_VERSION)
}

pub(super) fn registers() -> u32 {
    with_caller(|caller| caller.registers).unwrap_or(DEFAULT_REGISTERS)
}

pub(super) fn has_memory_pools() -> bool {
    with_caller(|caller| !caller.lacks_memory_pools)
}

pub(super) fn spoil(text: String) -> String {
    match env::var("ISORAND_SIM_SPOIL").unwrap_or_default().split_once('=') {
        Some((old, new)) => text.replace(old, new),
        None => text,
    }
}

/// Makes the `nth` driver call from now, counted from 0, fail with `status`; status 0 disarms.
/// A call that frees, releases, pops, unloads, destroys or synchronises still takes effect.
#[unsafe(no_mangle)]
pub extern "C" fn isorand_sim_fail(nth: u64, status: Status) {
    with_caller(|caller| caller.failure = Some((caller.calls.saturating_add(nth), status)));
}

/// The driver calls made so far, not counting those that only name an error.
#[unsafe(no_mangle)]
pub extern "C" fn isorand_sim_calls() -> u64 {
    with_caller(|caller| caller.calls)
}

/// The calls made so far to the function `name`.
///
/// # Safety
///
/// `name` must be a C string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn isorand_sim_calls_named(name: *const c_char) -> u64 {
    // SAFETY: the caller passes a C string.
    let name = unsafe { read_c_string(name) }.unwrap_or_default();
    with_caller(|caller| caller.calls_by_name.get(unversioned(&name)).copied().unwrap_or(0))
}

/// Allocations, modules, streams, events, graphs, context references and context pushes, less
/// those given back. A module also goes with its context.
#[unsafe(no_mangle)]
pub extern "C" fn isorand_sim_live() -> i64 {
    with_caller(|caller| caller.live)
}

/// The calls that were refused as mistakes: one for each line on standard error.
#[unsafe(no_mangle)]
pub extern "C" fn isorand_sim_misuses() -> u64 {
    with_caller(|caller| caller.misuses)
}

/// Has `watcher` called whenever the host waits, as with `PyGILState_Check` to find waits that hold the GIL.
#[unsafe(no_mangle)]
pub extern "C" fn isorand_sim_watch_waits(watcher: Option<Watcher>) {
    with_caller(|caller| (caller.wait_watcher, caller.flagged_waits) = (watcher, 0));
}

/// The waits for which the watcher has given other than 0.
#[unsafe(no_mangle)]
pub extern "C" fn isorand_sim_flagged_waits() -> u64 {
    with_caller(|caller| caller.flagged_waits)
}

/// Poses as the driver of another CUDA version, such as 11040 for 11.4.
#[unsafe(no_mangle)]
pub extern "C" fn isorand_sim_set_driver_version(version: i32) {
    with_caller(|caller| caller.driver_version = Some(version));
}

/// Poses as a device with or without `cuMemAllocAsync` and `cuMemFreeAsync`.
#[unsafe(no_mangle)]
pub extern "C" fn isorand_sim_set_memory_pools(supported: bool) {
    with_caller(|caller| caller.lacks_memory_pools = !supported);
}

/// Sets the registers that each thread of every kernel is taken to need. They limit the occupancy,
/// and above 64 the size of a block.
#[unsafe(no_mangle)]
pub extern "C" fn isorand_sim_set_registers(registers: u32) {
    with_caller(|caller| caller.registers = Some(registers));
}

/// The number of blocks in the grid of the last launch.
#[unsafe(no_mangle)]
pub extern "C" fn isorand_sim_last_blocks() -> u32 {
    with_caller(|caller| caller.last_blocks)
}

/// The stream of the last launch.
#[unsafe(no_mangle)]
pub extern "C" fn isorand_sim_last_stream() -> *mut c_void {
    with_caller(|caller| caller.last_stream.as_pointer())
}

/// The global stores of `bytes` bytes that launches have executed; a vector store counts whole.
#[unsafe(no_mangle)]
pub extern "C" fn isorand_sim_stores(bytes: u32) -> u64 {
    with_caller(|caller| caller.counts.stores.get(bytes as usize).copied().unwrap_or(0))
}

/// Starts the count of [`isorand_sim_store_sectors`], which slows every global store.
#[unsafe(no_mangle)]
pub extern "C" fn isorand_sim_count_sectors() {
    with_caller(|caller| _ = caller.counts.sectors.get_or_insert(0));
}

/// The 32-byte sectors that global stores have touched. The `k`th execution of one instruction by
/// the threads of one warp counts each of its sectors once.
#[unsafe(no_mangle)]
pub extern "C" fn isorand_sim_store_sectors() -> u64 {
    with_caller(|caller| caller.counts.sectors.unwrap_or(0))
}

/// The instructions that threads have executed. A guard on anything but a branch counts as one, as
/// do a function's entry, each parameter of a call and each half of an unpacking.
#[unsafe(no_mangle)]
pub extern "C" fn isorand_sim_instructions() -> u64 {
    with_caller(|caller| caller.counts.ops)
}
