//! A distribution of single values in one dtype, as data: its constructor, its stream, and its form for arrays.

use isorand_core::internal::AnyKey;
use isorand_core::internal::each::{MAX_ARGUMENTS, Parametric};

use super::Part;
use super::arguments::{Arrays, Draw, Form, draw_of};
use super::erased::{Erased, Packed, Room};
use super::view::{RawView, ViewMut};
use crate::gpu::parts::ParameterBytes;
use crate::{DType, Element, ParameterError, Result};

/// A [`Parametric`] without its type.
pub struct Sampler {
    pub(crate) form: Form,
    stream: Erased<'static>,
    draw: Draw,
}

impl Sampler {
    /// The sampler of `P`, which reuses the compiled code of `Twin`. The two have one layout and one routine on a GPU, and
    /// may differ only in the sign of their integers, or the dtype of their counts.
    pub const fn of<P: Parametric, Twin: Parametric<Made: Sync>>() -> Self {
        let (form, twin) = (Form::of::<P>(), Form::of::<Twin>());
        assert!(
            P::NAME.eq_ignore_ascii_case(Twin::NAME)
                && form.sampler.dtype as u8 == twin.sampler.dtype as u8
        );
        assert!(size_of::<P::Made>() == size_of::<Twin::Made>() && align_of::<Twin::Made>() <= 8);
        assert!(
            size_of::<P::Argument>() == size_of::<Twin::Argument>()
                && P::NAMES.len() == Twin::NAMES.len()
        );
        // SAFETY: `stream` packs it with a distribution before it is used.
        let stream = unsafe { Erased::of_distribution::<Twin::Made>() };
        Self { form, stream, draw: draw_of::<Twin>() }
    }

    /// The type of its values.
    #[inline]
    pub fn dtype(&self) -> DType {
        self.form.value
    }

    /// The name of each parameter.
    #[inline]
    pub fn names(&self) -> &'static [&'static str] {
        self.form.names
    }

    /// The dtype that each parameter is given in.
    #[inline]
    pub fn dtypes(&self) -> &'static [DType] {
        self.form.dtypes
    }

    /// Its stream under `key`, from the bits of each argument. It computes in the caller's floating-point environment.
    ///
    /// # Errors
    ///
    /// If the distribution refuses them.
    #[inline]
    pub fn stream(
        &self,
        key: AnyKey,
        arguments: [u64; MAX_ARGUMENTS],
    ) -> Result<Packed, ParameterError> {
        let mut room = Room(key.key, ParameterBytes::NONE);
        (self.form.make)(arguments, &mut room.1)?;
        // SAFETY: a native stream is its key and then its distribution, and the twin's has the same layout. Neither has a table.
        Ok(unsafe { Packed::from_parts(self.stream, key.generator, room) }
            .converted(self.form.value))
    }

    /// Refuses the first element whose `arguments` are bad.
    ///
    /// # Errors
    ///
    /// Those of [`Each::check`](super::Each::check).
    #[inline]
    pub fn check(&'static self, arguments: Vec<RawView>) -> Result<()> {
        Arrays::new(arguments, &self.form).check()
    }

    /// [`write`](Self::write) into unsigned integers of the size of its values.
    pub(crate) fn fill<T: Element>(
        &'static self,
        (key, arguments): (AnyKey, Vec<RawView>),
        (start, part): (u64, &Part),
        out: ViewMut<T>,
    ) -> Result<()> {
        assert!(T::DTYPE != DType::Bool && size_of::<T>() == self.dtype().size());
        // SAFETY: a `ViewMut` is borrowed mutably and its elements all differ. Any bits of that size are valid in them.
        unsafe { self.write((key, arguments), start, part, out.0) }
    }

    /// Fills `out` with `part` of the array that starts at position `start` of `key`, with `arguments` for each element.
    ///
    /// # Safety
    ///
    /// `out` is borrowed mutably, its elements all differ, and it has the dtype of the values.
    ///
    /// # Errors
    ///
    /// Those of [`Sample::write`](super::Sample::write).
    #[inline]
    pub unsafe fn write(
        &'static self,
        (key, arguments): (AnyKey, Vec<RawView>),
        start: u64,
        part: &Part,
        out: RawView,
    ) -> Result<()> {
        // SAFETY: the caller lets `out` be written, and `draw` is the twin's.
        unsafe { Arrays::new(arguments, &self.form).write(self.draw, key, start, part, out) }
    }
}
