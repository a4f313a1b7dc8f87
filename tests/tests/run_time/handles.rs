//! A call that has been resolved.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use isorand::distributions::{Gamma, Normal};
use isorand::{Checkpoint, DType, Device, Key, Rng};
use isorand_dynamic::{
    AnyRng, Argument, Call, Cause, Error, Family, Foreign, Generator, Kind, Output,
};

use crate::bytes;

thread_local!(static ALLOCATIONS: Cell<u64> = const { Cell::new(0) });

struct Counting;

// SAFETY: every call is passed on to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the two have the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: `alloc` had it from the system's allocator.
        unsafe { System.dealloc(memory, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn a_call_with_numbers_allocates_nothing() {
    let (cpu, mut counted) = (Device::cpu().unwrap(), 0);
    for family in Family::all() {
        let needed = Vec::from_iter(family.parameters().filter(|own| family.requires(own)));
        if family.parameters().any(|own| {
            own.kind.list_rank() > 0 || ["dimensions", "length", "x"].contains(&own.name)
        }) {
            continue;
        }
        let handle = family.resolve(&Vec::from_iter(needed.iter().map(|own| own.name))).unwrap();
        let value = |k: usize| match (needed[k].kind, needed[k].name) {
            (_, "p") => 0.25,
            (Kind::Real, _) => 3.0 + k as f64,
            _ => 40.0,
        };
        for (&dtype, generator) in
            family.dtypes.iter().flat_map(|dtype| Generator::ALL.map(|own| (dtype, own)))
        {
            let (rng, mut found, mut expected) =
                (AnyRng::at(generator, Key::new(5), 0), [0; 30], [0; 30]);
            let numbers = Vec::from_iter((0..needed.len()).map(|k| value(k).into()));
            let mut direct = [0; 30];
            let before = ALLOCATIONS.get();
            let arguments =
                &mut handle.signature.bind((0..needed.len()).map(|k| Argument::from(value(k))));
            let call = Call::new(&rng, &handle, dtype, arguments).unwrap();
            let out = Output::Whole(&[5, 6], bytes(&mut found, 30 * dtype.size()));
            // SAFETY: the output is a slice of our own.
            unsafe { call.fill(&cpu, out, false) }.unwrap().keep();
            let out = bytes(&mut direct, 30 * dtype.size());
            handle.fill((generator, Key::new(5), 0), &numbers, dtype, out).unwrap();
            assert_eq!(ALLOCATIONS.get(), before, "{family:?} in {dtype}");

            let named = Vec::from_iter(
                needed.iter().enumerate().map(|(k, own)| (own.name, value(k).into())),
            );
            assert!(named.is_empty() || ALLOCATIONS.get() > before, "the allocator does not count");
            let stream = family.stream(generator, Key::new(5), dtype, &named).unwrap();
            stream.fill(&cpu, 0, bytes(&mut expected, 30 * dtype.size())).unwrap();
            assert_eq!([found, direct], [expected; 2], "{family:?} in {dtype}");
            counted += 1;
        }
    }
    assert!(counted > 100);
}

#[test]
fn calls_move_a_generator_as_the_typed_ones_do() {
    let (cpu, mut typed) = (Device::cpu().unwrap(), Rng::new(9));
    let rng = AnyRng::restore(typed.save().as_ref()).unwrap();
    let draw = |name, parameters: &[&str], values: [f64; 2], len: u64| {
        let handle = Family::named(name).unwrap().resolve(parameters).unwrap();
        let (arguments, mut out) =
            (&mut handle.signature.bind(values.map(Argument::from)), vec![0; len as usize]);
        let call = Call::new(&rng, &handle, DType::F64, arguments).unwrap();
        // SAFETY: the output is a slice of our own.
        unsafe { call.fill(&cpu, Output::Whole(&[len], bytes(&mut out, 8 * len as usize)), false) }
            .unwrap()
            .keep();
        Vec::from_iter(out.into_iter().map(f64::from_bits))
    };
    assert_eq!(
        draw("normal", &["scale", "loc"], [2.0, 1.0], 7),
        typed.draw_vec(Normal::new(1.0, 2.0).unwrap(), 7).unwrap()
    );
    assert_eq!(
        draw("gamma", &["shape", "scale"], [2.5, 3.0], 9),
        typed.draw_vec(Gamma::new(2.5, 3.0).unwrap(), 9).unwrap()
    );
    assert_eq!(rng.save(), typed.save().as_ref());
}

#[test]
fn positions_go_back_unless_they_are_kept_or_followed() {
    let rng = AnyRng::at(Generator::Philox4x32, Key::new(1), 5);
    drop(rng.reserve(10, 4).unwrap());
    assert_eq!(rng.position(), 5);
    let first = rng.reserve(10, 4).unwrap();
    assert_eq!((first.start, rng.reserve(1, 1).unwrap().keep()), (8, 18));
    drop(first);
    assert_eq!(rng.position(), 19);
    assert!(rng.reserve(u64::MAX - 18, 1).is_err() && rng.position() == 19);
}

#[test]
fn memory_that_does_not_suit_the_shape_is_refused() {
    let (cpu, rng) = (Device::cpu().unwrap(), AnyRng::at(Generator::Philox4x32, Key::new(1), 0));
    let handle = Family::named("normal").unwrap().resolve(&[]).unwrap();
    for len in [1, 3, 100] {
        let (arguments, mut words) = (&mut handle.signature.bind(None::<Argument>), [0; 100]);
        let call = Call::new(&rng, &handle, DType::F64, arguments).unwrap();
        // SAFETY: the output is a slice of our own.
        let filled =
            unsafe { call.fill(&cpu, Output::Whole(&[2], bytes(&mut words, 8 * len)), false) };
        assert_eq!(filled.unwrap_err(), Error::Memory(DType::F64));
        assert_eq!((rng.position(), words), (0, [0; 100]));
    }
}

#[test]
fn a_broadcast_array_that_no_memory_holds_is_not_taken_for_an_empty_one() {
    let one = Box::new(1f64);
    let place = (DType::F64, None, std::ptr::from_ref(&*one).expose_provenance() as u64);
    // SAFETY: every element is the one that the box holds.
    let array = unsafe { Foreign::new(place, vec![1 << 61], Some(vec![0]), one) }.unwrap();
    assert_eq!(array.to_array().unwrap_err().cause(), Cause::Memory);
}
