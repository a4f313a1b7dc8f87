//! One group of a [`Sampler`] at a time, at any key and position.

use isorand_core::internal::each::MAX_ARGUMENTS;
use isorand_core::internal::group_at;
use isorand_core::internal::kernel::{Entry, Plain};

use super::sampler::Sampler;
use crate::gpu::parts::ParameterBytes;
use crate::{Distribution, Key, ParameterError};

/// The code for single groups of one distribution. It is no part of a [`Sampler`], so that only the programs that use
/// it compile it.
#[derive(Clone, Copy, Debug)]
pub struct Groups {
    entry: Entry,
    group: unsafe fn(&ParameterBytes, Key, u64, &mut [u64; 4]),
    words: unsafe fn(&ParameterBytes) -> Vec<u64>,
}

impl Groups {
    /// That of the built-in distribution `D`.
    pub const fn of<D: Distribution + Plain>() -> Self {
        assert!(size_of::<D>() <= size_of::<ParameterBytes>() && align_of::<D>() <= 8);
        Self {
            entry: D::KERNEL.expect("it is built in").entry(),
            group: |bytes, key, at, out| {
                // SAFETY: `Prepared` passes aligned bytes that hold a `D`.
                group_at(unsafe { &*bytes.0.as_ptr().cast::<D>() }, key, at, out)
            },
            // SAFETY: as above.
            words: |bytes| words(unsafe { &*bytes.0.as_ptr().cast::<D>() }),
        }
    }
}

/// The parameters of `distribution`, as a GPU reads them.
pub(crate) fn words<D: Plain>(distribution: &D) -> Vec<u64> {
    let mut bytes = vec![[0; 8]; size_of::<D>().div_ceil(8)];
    distribution.write(bytes.as_flattened_mut());
    bytes.into_iter().map(u64::from_le_bytes).collect()
}

/// A [`Sampler`], with the code for its single groups.
#[derive(Clone, Copy)]
pub struct Keyed {
    pub(crate) sampler: &'static Sampler,
    groups: &'static Groups,
}

impl Keyed {
    /// `sampler` with whichever of `all` is its own. Types that have one routine on a GPU have one layout, and the same
    /// low bits in each value.
    #[inline]
    pub fn find(
        sampler: &'static Sampler,
        all: impl IntoIterator<Item = &'static Groups>,
    ) -> Option<Self> {
        let routine = |entry: Entry| (entry.module, entry.dtype, entry.size);
        let is_own = |groups: &&Groups| routine(groups.entry) == routine(sampler.form.sampler);
        all.into_iter().find(is_own).map(|groups| Self { sampler, groups })
    }

    /// The number of values in a group.
    #[inline]
    pub fn group_len(self) -> usize {
        self.sampler.form.group
    }
}

/// Room for a distribution, which keeps the last one that was made.
#[repr(C)]
pub struct Prepared {
    bytes: ParameterBytes,
    /// The code of that distribution, unless it was refused.
    groups: Option<&'static Groups>,
    aligned: [u64; 0],
}

impl Prepared {
    /// It holds none.
    pub const NONE: Self = Self { bytes: ParameterBytes::UNSET, groups: None, aligned: [] };

    /// Makes the distribution from the bits of its arguments, in the caller's floating-point environment.
    ///
    /// # Errors
    ///
    /// If it refuses them. This then holds none.
    #[inline]
    pub fn make(
        &mut self,
        of: Keyed,
        arguments: [u64; MAX_ARGUMENTS],
    ) -> Result<(), ParameterError> {
        self.groups = None;
        (of.sampler.form.make)(arguments, &mut self.bytes).map(|()| self.groups = Some(of.groups))
    }

    /// Sets the low bits of `out` to the values of the group that holds `position`, unless this holds no distribution. It
    /// computes in the caller's floating-point environment.
    #[inline]
    pub fn group(&self, key: Key, position: u64, out: &mut [u64; 4]) {
        if let Some(groups) = self.groups {
            // SAFETY: `make` has left a distribution of that layout in the bytes, which are aligned.
            unsafe { (groups.group)(&self.bytes, key, position, out) };
        }
    }

    /// The parameters, as a GPU reads them.
    #[inline]
    pub(crate) fn words(&self) -> Vec<u64> {
        // SAFETY: `make` has left a distribution of that layout in the bytes, which are aligned.
        self.groups.map_or(Vec::new(), |groups| unsafe { (groups.words)(&self.bytes) })
    }
}
