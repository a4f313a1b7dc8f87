//! The kernels for arguments that differ from element to element, and for vectors.

use isorand_core::internal::each::MAX_ARGUMENTS;
use isorand_core::internal::kernel::{Operands, Work};
use isorand_core::internal::vectors::Addresses;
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
            |operands @ Operands { position, output: out, .. }| unsafe {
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
                let Operands {
                    position,
                    output: mut out,
                    arguments: [first, second, component, _],
                } = work.rows.start_of(row);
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
