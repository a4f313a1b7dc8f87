//! Index arrays. They are checked once, when the part is made, and become a table of *offsets* that the part owns.

use std::ptr::with_exposed_provenance;
use std::slice::from_raw_parts;

use isorand_core::distributions::Integer;
use isorand_core::internal::kernel::{Indices, Operands, Work};
use isorand_core::lanes::Lanes;

use super::output::{by_size, gather};
use super::part::{Offsets, broadcast, count};
use super::view::{Location, RawView};
use super::{ArrayError, Part, View};
use crate::cpu::{Cpu, Vectorized};
use crate::error::unravel;
use crate::gpu::Argument;
use crate::gpu::parts::{Linked, ParameterBytes};
use crate::gpu::workspace::Workspace;
use crate::interrupt::check_interrupt;
use crate::memory::reserve;
use crate::walk::{Operand, Walk};
use crate::{DType, Element, ParameterError, Result};

/// The axis that some indices name, their dtype, and where they are.
pub type Named<'a> = (usize, DType, RawView<'a>);

const INDEX: Operand = Operand::Argument(0);

/// The indices that the CPU takes at a time.
const RUN: usize = 2048;

impl Part {
    /// The same, with `axis` and the axes after it named by one of `arrays` each, as in NumPy's `whole[first, second]`.
    ///
    /// The arrays broadcast together, and that shape takes the place of their axes. An index may repeat, and a negative
    /// one counts from the end. The part keeps 8 bytes for each element of that shape, on the GPU of any array that is on one.
    ///
    /// ```
    /// use isorand::{Key, Rng, array::Part, distributions::Normal};
    ///
    /// // Three normals for each particle, whichever process holds it.
    /// let (normal, tags, mut kicks) = (Normal::<f32>::standard(), [907_u64, 5, 1 << 39], [0.0; 9]);
    /// Rng::new(42).fill_part(normal, &Part::whole(&[1 << 40, 3])?.at(0, [&tags])?, &mut kicks)?;
    /// assert_eq!(kicks[3 + 2], Key::new(42).draw(normal, 5 * 3 + 2));
    /// # Ok::<(), isorand::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If it has index arrays already, there are no such axes, the arrays do not broadcast, an index is out of range, or
    /// the device fails. A GPU is waited for.
    pub fn at<'a, I: Integer>(
        self,
        axis: usize,
        arrays: impl IntoIterator<Item = impl Into<View<'a, I>>>,
    ) -> Result<Self> {
        let arrays = arrays
            .into_iter()
            .enumerate()
            .map(|(k, array)| (axis.saturating_add(k), I::DTYPE, array.into().0));
        pick(self, &Vec::from_iter(arrays), axis)
    }
}

/// [`Part::at`] for any axes, in rising order. The arrays' shape goes before the axis number `place` among the others.
///
/// # Errors
///
/// Those of that.
///
/// # Panics
///
/// If the axes are out of order, there is no such place, or an array's elements do not have the size of its dtype.
#[inline]
pub fn pick(part: Part, arrays: &[Named], place: usize) -> Result<Part> {
    let (whole, axes) = (part.whole_shape(), Vec::from_iter(arrays.iter().map(|own| own.0)));
    assert!(
        axes.is_sorted_by(|a, b| a < b || *a == usize::MAX)
            && arrays.iter().all(|own| own.1.size() as u64 == own.2.size)
    );
    ParameterError::require(
        !part.has_indices(),
        "the number of calls of `at` on one part",
        2,
        "at most 1",
    )?;
    let Some(&last) = axes.last() else { return Ok(part) };
    if last >= whole.len() {
        return Err(ArrayError::Axis { axis: last, shape: whole.into() }.into());
    }
    let shape = broadcast(arrays.iter().map(|own| ("an array of indices", &own.2.shape[..])))?;
    let (len, steps) =
        (usize::try_from(count(&shape)?).unwrap_or(usize::MAX), Walk::counting(whole).axes);
    let gpu = arrays
        .iter()
        .find_map(|own| if let Location::Gpu(gpu, _) = own.2.location { Some(gpu) } else { None });
    let mut offsets = match gpu {
        Some(gpu) => Offsets::Gpu(gpu.zeros(len)?),
        None => Offsets::Host(reserve(len)?),
    };
    for &(axis, dtype, ref array) in arrays {
        let rule =
            Indices { len: whole[axis], step: steps[axis].steps.position, sign: dtype.sign_bit() };
        // SAFETY: the array broadcasts to that shape, for which there are as many offsets.
        let Some(n) = (unsafe { add(&rule, array, &shape, &mut offsets) })? else { continue };
        let (mut index, first) =
            (unravel(&shape, n), array.join(Walk::counting(&shape), INDEX).at(n)[INDEX]);
        let bits = RawView { first, shape: Vec::new(), strides: Vec::new(), ..array.clone() }
            .only_pattern()?;
        let found = i128::from(bits ^ rule.sign) - i128::from(rule.sign);
        index.drain(..shape.len() - array.shape.len());
        return Err(ArrayError::Index { axis, index, found, len: rule.len }.into());
    }
    part.with_offsets(&axes, place, &shape, offsets)
}

/// Adds what `array` picks to the `offsets`. If an index is bad, it gives the number of the first.
///
/// # Safety
///
/// The array broadcasts to `shape`. The offsets are as many as that has elements, or are empty and have room for them.
#[inline]
unsafe fn add(
    rule: &Indices,
    array: &RawView,
    shape: &[u64],
    offsets: &mut Offsets,
) -> Result<Option<u64>> {
    match offsets {
        Offsets::Host(all) => {
            // SAFETY: the offsets are on a GPU unless every array is in host memory, and a `T` is as large as an index.
            by_size!(array.size, T => unsafe { add_on_cpu::<T>(rule, array, shape, all) })
        }
        Offsets::Gpu(all) => {
            let (all, mut room) = (all.as_slice(), None);
            let (gpu, mut verdict, mut workspace) = (all.gpu(), [0u64], Workspace::default());
            let array = array.reachable(gpu, &mut room)?;
            let walk = Walk::counting(shape).with_dense(Operand::Output, all.private_address(), 8);
            let (walk, word) = (array.join(walk, INDEX).merged(), workspace.mirror(&mut verdict));
            workspace.uses(array.owners().into_iter().chain([all.owner()]));
            let size = if let Location::Value = array.location { 0 } else { array.size as u32 };
            let work = Work { argument_sizes: [size, 0, 0, 0], ..Work::default() };
            let kernel = Linked {
                kernel: "offsets".into(),
                roles: Vec::new(),
                words: ParameterBytes::NONE,
                work,
            };
            // SAFETY: the walk is through the array and the offsets, which are ours alone, and those are the kernel's parameters.
            unsafe {
                workspace.run(gpu, &mut |base| {
                    kernel.launch_items(
                        gpu,
                        &walk,
                        &|walk| walk.row().len,
                        &[Argument::new(rule), Argument::new(&word.at(base))],
                    )
                })?;
            }
            Ok(Some(!verdict[0]).filter(|&n| n < u64::MAX))
        }
    }
}

/// # Safety
///
/// As for [`add`]. The array is in host memory or is a single value, and its elements are as large as a `T`.
#[inline(never)]
unsafe fn add_on_cpu<T: Element>(
    rule: &Indices,
    array: &RawView,
    shape: &[u64],
    offsets: &mut Vec<u64>,
) -> Result<Option<u64>> {
    let (cpu, walk, mut room) =
        (Cpu::new()?, array.join(Walk::counting(shape), INDEX).merged(), [T::default(); RUN]);
    let (len, row) = (walk.len(), walk.row());
    let is_dense = matches!(array.location, Location::Host(_)) && row.steps[INDEX] == array.size;
    for (firsts, len) in walk.runs(0..len) {
        for done in (0..len).step_by(RUN) {
            let (Operands { position: n, arguments: [address, ..], .. }, len) =
                (row.advance(firsts, done), (len - done).min(RUN as u64) as usize);
            if (n / RUN as u64).is_multiple_of(1 << 10) {
                check_interrupt()?;
            }
            // SAFETY: those are some of its elements, in which any bits are a valid `T`.
            let indices = unsafe {
                match array.location {
                    Location::Value => room.fill(T::from_pattern(address)),
                    _ if is_dense => {}
                    _ => gather(address, row.steps[INDEX], &mut room[..len]),
                }
                if is_dense {
                    from_raw_parts(with_exposed_provenance(address as usize), len)
                } else {
                    &room[..len]
                }
            };
            if !cpu.dispatch(Add(*rule, indices, offsets, n as usize)) {
                let is_bad = |index: &T| rule.place(index.to_pattern()) >= rule.len;
                return Ok(indices.iter().position(is_bad).map(|i| n + i as u64));
            }
        }
    }
    Ok(None)
}

/// Adds what some indices pick to the offsets from some number on, or appends it if there are none yet. It tells whether all were good.
struct Add<'a, T>(Indices, &'a [T], &'a mut Vec<u64>, usize);

impl<T: Element> Vectorized for Add<'_, T> {
    type Output = bool;

    #[inline(always)]
    fn run<L: Lanes>(self) -> bool {
        let (Self(rule, indices, offsets, first), mut largest) = (self, 0);
        let mut offset = |index: &T| {
            let place = rule.place(index.to_pattern());
            largest = largest.max(place);
            place.wrapping_mul(rule.step)
        };
        if offsets.len() == first {
            // A loop that is inlined here has this width's vectors, which `extend` might not.
            for (to, index) in offsets.spare_capacity_mut()[..indices.len()].iter_mut().zip(indices)
            {
                to.write(offset(index));
            }
            // SAFETY: those have just been written.
            unsafe { offsets.set_len(first + indices.len()) };
        } else {
            for (to, index) in offsets[first..].iter_mut().zip(indices) {
                *to = to.wrapping_add(offset(index));
            }
        }
        largest < rule.len
    }
}
