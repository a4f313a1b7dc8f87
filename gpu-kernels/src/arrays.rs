//! The kernels for arguments that differ from element to element, and for vectors.

use isorand_core::each::MAX_ARGUMENTS;
use isorand_core::kernel::{OPERANDS, Work};
use isorand_core::unroll;
use isorand_core::vectors::Addresses;

use crate::routine::{self, Words};
use crate::{memory, thread};

// Draws each element from the distribution that its own arguments make.
kernel!(
    "arrays",
    fn each(_words: Words, work: Work) {
        routine::declare_words();
        let Work { key: [seed, stream], group, sizes: [made, size], .. } = work;
        // SAFETY: the host passes arrays that it has borrowed, whose arguments it has checked.
        elements(
            &work,
            #[inline(always)]
            |operands @ [position, out, ..]| unsafe {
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

// Raises the word at operand 1 to the complement of the least position whose arguments are refused.
kernel!(
    "arrays",
    fn check(_words: Words, work: Work) {
        routine::declare_words();
        // SAFETY: the host passes arrays that it has borrowed, and a word of its own.
        elements(
            &work,
            #[inline(always)]
            |operands @ [position, verdict, ..]| unsafe {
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
    fn copy(_words: Words, work: Work) {
        // SAFETY: the host passes arrays that it has borrowed.
        elements(
            &work,
            #[inline(always)]
            |operands @ [_, out, ..]| unsafe {
                memory::write(out, work.sizes[1], arguments(&work, operands)[0]);
            },
        );
    }
);

// Makes a vector for each row, and stores the components that the row has. Operands 2 and 3 are the
// addresses of its tables' rows, and operand 4 is the number of its first component. Each thread has
// `room` bytes of slots.
kernel!(
    "arrays",
    fn vectors(_words: Words, work: Work, addresses: Addresses, room: u64) {
        routine::declare_words();
        let Work { key: [seed, stream], sizes: [made, size], .. } = work;
        let Addresses { len, rows: [[_, first_width], [_, second_width]], slots } = addresses;
        let slots = slots + u64::from(thread::index()) * room;
        thread::stride(
            work.items[1],
            #[inline(always)]
            |row| {
                let [position, mut out, first, second, component, _] = work.rows.start_of(row);
                let rows = [[first, first_width], [second, second_width]];
                routine::set_parameters(&Addresses { len, rows, slots });
                // SAFETY: the host passes its own tables and slots, and an output that it holds mutably.
                unsafe {
                    routine::sampler([seed, stream, position - component, 0]);
                    for j in component..component + work.rows.row.len {
                        memory::write(out, size, memory::read(slots + j * u64::from(made), made));
                        out = out.wrapping_add(work.rows.row.steps[1]);
                    }
                }
            },
        );
    }
);

/// Calls `visit` with the operands of each of this thread's elements.
#[inline(always)]
fn elements(work: &Work, visit: impl Fn([u64; OPERANDS])) {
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
unsafe fn arguments(
    work: &Work,
    [_, _, mut arguments @ ..]: [u64; OPERANDS],
) -> [u64; MAX_ARGUMENTS] {
    unroll!(k < MAX_ARGUMENTS => {
        if work.argument_sizes[k] > 0 {
            // SAFETY: the caller's promise is the one needed.
            arguments[k] = unsafe { memory::read(arguments[k], work.argument_sizes[k]) };
        }
    });
    arguments
}
