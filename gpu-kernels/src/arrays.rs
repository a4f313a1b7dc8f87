//! The kernels for arguments that differ from element to element, for vectors, for index arrays and for rounding.

use isorand_core::internal::each::MAX_ARGUMENTS;
use isorand_core::internal::kernel::{Indices, Operands, Work};
use isorand_core::internal::rounding::{PER_GROUP, Rounding};
use isorand_core::internal::vectors::Addresses;
use isorand_core::internal::{Keys, Linked, source};
use isorand_core::lanes::Scalar;
use isorand_core::stream::Index;
use isorand_core::unroll;

use crate::routine::{self, ParameterWords};
use crate::{memory, thread};

// Draws each element from the distribution that its own arguments make.
kernel!(
    "arrays",
    fn each(_words: ParameterWords, work: Work) {
        routine::declare_words();
        let Work { key: [seed, stream], group, sizes: [made, size], .. } = work;
        // SAFETY: the host passes arrays that it has borrowed, whose arguments it has checked.
        elements(
            &work,
            #[inline(always)]
            |operands| unsafe {
                let Operands { position, output: out, .. } = memory::located(operands);
                routine::constructor(arguments(&work, operands));
                let packed = routine::sampler([seed, stream, position, 0]);
                memory::write(
                    out,
                    size,
                    routine::unpack(packed, position as u32 & (group - 1), made),
                );
            },
        );
    }
);

// Raises the output, which is one word, to the complement of the least position whose arguments are refused.
kernel!(
    "arrays",
    fn check(_words: ParameterWords, work: Work) {
        routine::declare_words();
        // SAFETY: the host passes arrays that it has borrowed, and a word of its own.
        elements(
            &work,
            #[inline(always)]
            |operands @ Operands { position, output: verdict, .. }| unsafe {
                if routine::constructor(arguments(&work, operands))[0] == 0 {
                    thread::atomic_max(verdict as *mut u64, !position);
                }
            },
        );
    }
);

// Copies the first argument to the output.
kernel!(
    "arrays",
    fn copy(_words: ParameterWords, work: Work) {
        // SAFETY: the host passes arrays that it has borrowed.
        elements(
            &work,
            #[inline(always)]
            |operands @ Operands { output: out, .. }| unsafe {
                memory::write(out, work.sizes[1], arguments(&work, operands)[0]);
            },
        );
    }
);

// Makes a vector for each row, and stores the components that the row has. The operands' arguments are
// the addresses of its two tables' rows, and the number of its first component. Each thread has `room` bytes of slots.
kernel!(
    "arrays",
    fn vectors(_words: ParameterWords, work: Work, addresses: Addresses, room: u64) {
        routine::declare_words();
        let Work { key: [seed, stream], sizes: [made, size], .. } = work;
        let Addresses { len, rows: [[_, first_width], [_, second_width]], slots } = addresses;
        let slots = slots + u64::from(thread::index()) * room;
        thread::stride(
            work.items[1],
            #[inline(always)]
            |row| {
                // SAFETY: the host passes its own offsets, if any.
                let Operands {
                    position,
                    output: mut out,
                    arguments: [first, second, mut component, _],
                    offset,
                } = unsafe { memory::located(work.rows.start_of(row)) };
                if offset != 0 {
                    component = position % len.max(1);
                }
                let rows = [[first, first_width], [second, second_width]];
                routine::set_parameters(&Addresses { len, rows, slots });
                // SAFETY: the host passes its own tables and slots, and an output that it holds mutably.
                unsafe {
                    routine::sampler([seed, stream, position - component, 0]);
                    for j in component..component + work.rows.row.len {
                        memory::write(out, size, memory::read(slots + j * u64::from(made), made));
                        out = out.wrapping_add(work.rows.row.steps.output);
                    }
                }
            },
        );
    }
);

// Adds what each index picks to the output. If one is bad, it raises `verdict` to the complement of its position.
kernel!(
    "arrays",
    fn offsets(_words: ParameterWords, work: Work, rule: Indices, verdict: *mut u64) {
        // SAFETY: the host passes indices that it has borrowed, and offsets and a word of its own.
        elements(
            &work,
            #[inline(always)]
            |operands @ Operands { position, output: out, .. }| unsafe {
                let place = rule.place(arguments(&work, operands)[0]);
                if place >= rule.len {
                    thread::atomic_max(verdict, !position);
                }
                memory::write(
                    out,
                    8,
                    memory::read(out, 8).wrapping_add(place.wrapping_mul(rule.step)),
                );
            },
        );
    }
);

// Fills a part that has index arrays, from the routine of any stream.
kernel!(
    "arrays",
    fn picked(_words: ParameterWords, work: Work) {
        routine::declare_words();
        let Work { key: [seed, stream], sizes: [made, size], .. } = work;
        // SAFETY: the host links the routine whose words it passes, has its own offsets, and holds the output mutably.
        unsafe {
            groups(
                &work,
                #[inline(always)]
                |first| routine::sampler([seed, stream, first, 0]),
                #[inline(always)]
                |&packed, slot, operands| {
                    memory::write(operands.output, size, routine::unpack(packed, slot, made))
                },
            );
        }
    }
);

// Rounds the first argument at random.
kernel!(
    "arrays",
    fn round(_words: ParameterWords, work: Work, rule: Rounding) {
        let Work { key: [seed, stream], sizes: [_, size], .. } = work;
        // SAFETY: the host passes arrays that it has borrowed, and its own offsets if any.
        unsafe {
            groups(
                &work,
                #[inline(always)]
                |first| {
                    let words = source::<Linked, Scalar>(
                        Keys { seed, stream },
                        Index::splat(first / PER_GROUP as u64),
                    );
                    (words, words.group(rule.plane, 0))
                },
                #[inline(always)]
                |(words, group), slot, operands| {
                    let x = arguments(&work, operands)[0];
                    memory::write(operands.output, size, rule.round(x, slot, *group, words));
                },
            );
        }
    }
);

/// For each of this thread's groups, calls `make` with its first position, and then `visit` with what that gave, and the slot and
/// the operands of each element that a row has there.
///
/// # Safety
///
/// Any offsets are readable.
#[inline(always)]
unsafe fn groups<T>(work: &Work, make: impl Fn(u64) -> T, visit: impl Fn(&T, u32, Operands)) {
    let ([per_row, items], group, row) = (work.items, u64::from(work.group), &work.rows.row);
    thread::stride(
        items,
        #[inline(always)]
        |item| {
            let number = item / per_row.max(1);
            // SAFETY: the offsets are readable.
            let start = unsafe { memory::located(work.rows.start_of(number)) };
            // Elements are counted from the start of the row's first group.
            let (skip, first) = (start.position & (group - 1), (item - number * per_row) * group);
            let (mut n, end) = (first.max(skip), (first + group).min(skip + row.len));
            if n < end {
                let made = make(start.position - skip + first);
                while n < end {
                    visit(&made, (n - first) as u32, row.advance(start, n - skip));
                    n += 1;
                }
            }
        },
    );
}

/// Calls `visit` with the operands of each of this thread's elements.
#[inline(always)]
fn elements(work: &Work, visit: impl Fn(Operands)) {
    let ([per_row, items], first_row) = (work.items, work.rows.start_of(0));
    thread::stride(
        items,
        #[inline(always)]
        |item| {
            // Contiguous arrays are one row, and need none of the divisions that find another.
            let (mut start, mut column) = (first_row, item);
            if item >= per_row {
                let row = item / per_row.max(1);
                (start, column) = (work.rows.start_of(row), item - row * per_row);
            }
            visit(work.rows.row.advance(start, column));
        },
    );
}

/// The bit patterns of an element's arguments.
///
/// # Safety
///
/// Each that is in memory is readable.
#[inline(always)]
unsafe fn arguments(work: &Work, Operands { mut arguments, .. }: Operands) -> [u64; MAX_ARGUMENTS] {
    unroll!(k < MAX_ARGUMENTS => {
        if work.argument_sizes[k] > 0 {
            // SAFETY: an argument that has a size is an address, which the caller knows to be readable.
            arguments[k] = unsafe { memory::read(arguments[k], work.argument_sizes[k]) };
        }
    });
    arguments
}
