//! A stream of any type, and the untyped memory that it fills.

#![allow(unsafe_code)]

use std::fmt;
use std::sync::Arc;

use isorand::array::{Part, Sample, ViewMut};
use isorand::gpu::SliceMut;
use isorand::internal::{Erased, Packed, RawView, fill_state_words, refuse_capture, write_any};
use isorand::like::numba::{self, StateWords};
use isorand::{DType, Device, Element, Stream};
use isorand_core::internal::AnyKey;

use crate::dtypes;
use crate::error::{Error, Result};
use crate::foreign::Foreign;
use crate::pieces::{self, FIRST, Lens, Piece, count};
use crate::selection::Selection;

/// A [`Stream`] whose type is known only at run time, or anything else that fills arrays. It is cheap to clone.
#[derive(Clone)]
pub struct AnyStream {
    dtype: DType,
    end: Option<u64>,
    filler: Filler,
}

#[derive(Clone)]
#[expect(clippy::large_enum_variant, reason = "holding a stream by value spares an allocation")]
enum Filler {
    Packed(Packed),
    /// A plain stream that owns more than its parameters.
    Owning(Arc<dyn Lends>),
    /// Numba's states, which the CPU makes far faster in turn than each from the first.
    States(StateWords),
    Arrays(Arc<Arrays>),
}

/// What lends a plain stream to a function.
pub(crate) trait Lends: Fn(Borrower) -> Result<()> + Send + Sync + 'static {}

impl<F: Fn(Borrower) -> Result<()> + Send + Sync + 'static> Lends for F {}

type Borrower<'a> = &'a mut dyn FnMut(Erased) -> Result<()>;

/// Fills a part of the array that starts at a position.
type Write = dyn Fn(u64, &Part, RawView, Writable) -> Result<()> + Send + Sync;

/// Vouches that the view beside it may be written, and has the stream's dtype. Only the unsafe [`AnyStream::write`] makes one.
pub(crate) struct Writable(());

/// What fills only whole arrays and their parts.
pub(crate) struct Arrays {
    /// The shape that its parameters give, and the length of any vector.
    pub shape: Vec<u64>,
    pub vector_len: Option<u64>,
    /// Whether it has copied a parameter for each element, to convert it.
    pub converts: bool,
    /// Refuses the first element whose parameters are bad.
    pub check: Box<dyn Fn() -> Result<()> + Send + Sync>,
    pub write: Box<Write>,
}

/// Where the values of one call go.
#[derive(Debug)]
pub enum Output<'a> {
    /// Host memory for a whole array of this shape, in row-major order.
    Whole(&'a [u64], &'a mut [u8]),
    /// A selection from an array, and memory with an axis for each of that array's.
    Part(&'a Selection, &'a Foreign),
}

impl Output<'_> {
    /// The number of values in the whole array.
    #[inline]
    pub fn whole_len(&self) -> u64 {
        match self {
            Self::Whole(shape, _) => count(shape),
            Self::Part(selection, _) => selection.part.whole_len(),
        }
    }

    /// Checks it for a call that advances a generator, which every replay of a CUDA graph would repeat.
    ///
    /// # Errors
    ///
    /// If its CUDA stream is being captured.
    #[inline]
    pub fn refuse_capture(&self) -> Result<()> {
        let gpu = if let Self::Part(_, out) = self { out.gpu() } else { None };
        Ok(gpu.map_or(Ok(()), |gpu| refuse_capture(gpu, "a call that advances a generator"))?)
    }

    /// The same memory as a selection and an array of `dtype`.
    ///
    /// # Safety
    ///
    /// The array is dropped before the borrow of this output ends.
    pub(crate) unsafe fn as_part(&mut self, dtype: DType) -> Result<(Selection, Foreign)> {
        let (shape, bytes) = match self {
            Self::Part(_, out) if out.dtype() != dtype => return Err(Error::Memory(dtype)),
            Self::Part(selection, out) => return Ok(((*selection).clone(), (*out).clone())),
            Self::Whole(shape, bytes) => (*shape, bytes),
        };
        if dtypes::count(dtype, bytes)? as u64 != count(shape) {
            return Err(Error::Memory(dtype));
        }
        let place = (dtype, None, bytes.as_mut_ptr().expose_provenance() as u64);
        // SAFETY: those are its elements, which are borrowed for as long as the array lives.
        Ok((Part::whole(shape)?.into(), unsafe { Foreign::new(place, shape.into(), None, ()) }?))
    }
}

impl AnyStream {
    /// Any typed stream, such as one of `isorand::like`.
    pub fn new<S: Stream + Send + Sync + 'static>(stream: S) -> Self {
        let (dtype, end) = (S::Value::DTYPE, Erased::new(&stream).end());
        Self { end, ..Self::owning(dtype, move |fill| fill(Erased::new(&stream))) }
    }

    /// A built-in one that reads no table, with no allocation.
    #[inline]
    pub(crate) fn packed(stream: Packed) -> Self {
        let (dtype, end) = (stream.erased().dtype(), stream.erased().end());
        Self { dtype, end, filler: Filler::Packed(stream) }
    }

    pub(crate) fn states(first: numba::State) -> Self {
        Self { dtype: DType::U64, end: None, filler: Filler::States(StateWords(first)) }
    }

    pub(crate) fn owning(dtype: DType, lend: impl Lends) -> Self {
        Self { dtype, end: None, filler: Filler::Owning(Arc::new(lend)) }
    }

    pub(crate) fn of_arrays(dtype: DType, arrays: Arrays) -> Self {
        Self { dtype, end: None, filler: Filler::Arrays(Arc::new(arrays)) }
    }

    /// The arrays that `write` fills, whose parameters give them this `shape`.
    pub(crate) fn arrays<T: Element>(
        (shape, vector_len): (Vec<u64>, Option<u64>),
        write: impl Fn(u64, &Part, ViewMut<T>) -> isorand::Result<()> + Send + Sync + 'static,
    ) -> Self {
        let write: Box<Write> = Box::new(move |start, part, out, _: Writable| {
            // SAFETY: the view may be written, and holds `T`s.
            Ok(write(start, part, unsafe { out.typed_mut() })?)
        });
        let check = Box::new(|| Ok(()));
        Self::of_arrays(T::DTYPE, Arrays { shape, vector_len, converts: false, check, write })
    }

    /// The arrays of `distribution` under `key`.
    pub(crate) fn sample<D: Sample + Send + Sync + 'static>(key: AnyKey, distribution: D) -> Self {
        let shape = (distribution.shape(), distribution.vector_len());
        Self::arrays(shape, move |start, part, out| write_any(&distribution, key, start, part, out))
    }

    #[inline]
    pub(crate) fn as_arrays(&self) -> Option<&Arrays> {
        if let Filler::Arrays(arrays) = &self.filler { Some(arrays) } else { None }
    }

    /// Refuses the first element whose parameters are bad, if there are some for each.
    pub(crate) fn check(&self) -> Result<()> {
        self.as_arrays().map_or(Ok(()), |arrays| (arrays.check)())
    }

    /// `None` if it is a plain stream, whose values may be filled in any number of consecutive pieces. Otherwise
    /// each fill is one array, and this is the shape that its parameters give that: empty for a choice, and ending
    /// with the length of any vector.
    #[inline]
    pub fn shape(&self) -> Option<&[u64]> {
        self.as_arrays().map(|arrays| &arrays.shape[..])
    }

    /// If it draws vectors, their length. An array then starts at a multiple of that.
    #[inline]
    pub fn vector_len(&self) -> Option<u64> {
        self.as_arrays()?.vector_len
    }

    /// The type of its values.
    #[inline]
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// The number of its values, if it has a size of its own as a permutation does.
    #[inline]
    pub fn end(&self) -> Option<u64> {
        self.end
    }

    /// Fills `bytes` with the values from position `start` on, in this machine's byte order. They
    /// are computed `on` that device.
    ///
    /// # Errors
    ///
    /// If the bytes do not suit the dtype, the values pass the stream's end, or the device fails.
    pub fn fill(&self, on: &Device, start: u64, bytes: &mut [u8]) -> Result<()> {
        dtypes::count(self.dtype, bytes)?;
        match (&self.filler, on) {
            (Filler::Arrays(_), _) => self.write_bytes(start, None, ViewMut::from(bytes).on(on)),
            (Filler::States(words), Device::Cpu(_)) => {
                dtypes::lend(bytes, &mut |out| Ok(fill_state_words(words.0, start, out)?))
            }
            _ => self.lend(&mut |stream| Ok(stream.fill(on, start, bytes)?)),
        }
    }

    /// Fills `bytes` with `part` of the array that starts at position `start`, in row-major order.
    ///
    /// # Errors
    ///
    /// Those of [`fill`](Self::fill), and if the bytes or an argument do not suit the part.
    pub fn fill_part(&self, on: &Device, start: u64, part: &Part, bytes: &mut [u8]) -> Result<()> {
        self.write_bytes(start, Some(part), ViewMut::from(bytes).on(on))
    }

    /// [`fill`](Self::fill) for device memory. It is queued on that memory's CUDA stream, and does not wait.
    ///
    /// # Errors
    ///
    /// Those of that.
    pub fn fill_on_gpu(&self, start: u64, bytes: &mut SliceMut<'_, u8>) -> Result<()> {
        if self.as_arrays().is_some() {
            return self.write_bytes(start, None, bytes.into());
        }
        self.values((&mut *bytes).into())?;
        self.lend(&mut |stream| Ok(stream.fill_on_gpu(start, bytes)?))
    }

    /// [`fill_part`](Self::fill_part) for device memory.
    ///
    /// # Errors
    ///
    /// Those of that.
    pub fn fill_part_on_gpu(&self, start: u64, part: &Part, out: &mut SliceMut<u8>) -> Result<()> {
        self.write_bytes(start, Some(part), out.into())
    }

    /// [`fill_part`](Self::fill_part) for another library's array, which has the part's shape. On a GPU it is queued
    /// on that array's CUDA stream, and otherwise it is computed on `device`.
    ///
    /// # Safety
    ///
    /// The owner of `out` lets it be written, and nothing else uses it meanwhile, not even as an argument of this stream.
    ///
    /// # Errors
    ///
    /// Those of `fill_part`, and if `out` has another dtype or two of its elements overlap.
    pub unsafe fn fill_foreign(
        &self,
        device: &Device,
        start: u64,
        part: &Part,
        out: &Foreign,
    ) -> Result<()> {
        let first = if out.gpu().is_some() { u64::MAX } else { FIRST };
        let job = Job { device, start, part, out };
        // SAFETY: the caller lets `out` be written.
        unsafe { job.run(first..=u64::MAX, self.vector_len(), &|_| Ok(self.clone())) }
    }

    /// Fills `out` from the array that starts at position `start`. A long fill may be interrupted.
    ///
    /// # Safety
    ///
    /// Any array of `out` is as for [`fill_foreign`](Self::fill_foreign).
    ///
    /// # Errors
    ///
    /// Those of that.
    #[inline]
    pub unsafe fn fill_output(&self, device: &Device, start: u64, mut out: Output) -> Result<()> {
        let (is_plain, len) = (self.as_arrays().is_none(), out.whole_len());
        if let (Output::Whole(_, bytes), true, ..=FIRST) = (&mut out, is_plain, len)
            && bytes.len() == len as usize * self.dtype.size()
        {
            return self.fill(device, start, bytes);
        }
        // SAFETY: the array ends with this call, and the caller lets it be written.
        unsafe {
            let (selection, out) = out.as_part(self.dtype)?;
            self.fill_foreign(device, start, &selection.part, &out)
        }
    }

    /// Calls `fill` with this plain stream.
    #[inline]
    fn lend(&self, fill: Borrower) -> Result<()> {
        match &self.filler {
            Filler::Packed(stream) => fill(stream.erased()),
            Filler::Owning(lend) => lend(fill),
            Filler::States(words) => fill(Erased::new(words)),
            Filler::Arrays(_) => unreachable!("only a plain stream is lent"),
        }
    }

    /// Flat `bytes`, as values of its dtype.
    fn values<'a>(&self, bytes: ViewMut<'a, u8>) -> Result<RawView<'a>> {
        RawView::of_bytes(bytes, self.dtype.size()).ok_or(Error::Memory(self.dtype))
    }

    fn write_bytes(&self, start: u64, part: Option<&Part>, bytes: ViewMut<u8>) -> Result<()> {
        let out = self.values(bytes)?;
        let (unit, one) = (self.shape().unwrap_or_default(), self.vector_len().unwrap_or(1));
        let part = part.map_or_else(|| out.whole(unit.into(), one), |part| Ok(part.clone()))?;
        // SAFETY: the bytes are borrowed mutably, and any value is valid in them.
        unsafe { self.write(start, &part, out) }
    }

    /// # Safety
    ///
    /// `out` may be written, and its elements all differ and have the stream's dtype.
    unsafe fn write(&self, start: u64, part: &Part, out: RawView) -> Result<()> {
        match self.as_arrays() {
            Some(arrays) => (arrays.write)(start, part, out, Writable(())),
            // SAFETY: the caller lets `out` be written, and it has that dtype.
            None => self.lend(&mut |stream| Ok(unsafe { stream.write(start, part, out.clone()) }?)),
        }
    }
}

/// The fill of `out` with `part` of the array that starts at position `start`.
pub(crate) struct Job<'a> {
    pub device: &'a Device,
    pub start: u64,
    pub part: &'a Part,
    pub out: &'a Foreign,
}

/// Gives the stream of a piece, or of the whole part if that is one piece.
type Streams<'a> = &'a dyn Fn(Option<&Piece>) -> Result<AnyStream>;

impl Job<'_> {
    /// Goes in pieces of `lens` values, which keep any vectors of this length whole.
    ///
    /// # Safety
    ///
    /// As for [`AnyStream::fill_foreign`].
    pub unsafe fn run(&self, lens: Lens, vector: Option<u64>, stream: Streams) -> Result<()> {
        let &Self { device, start, part, out } = self;
        let fill = |stream: AnyStream, part: &Part, out: &Foreign| {
            // `==` is slow on empty shapes, whose pointers dangle.
            let is_whole = out.shape().iter().eq(part.whole_shape())
                && out.shape().iter().eq(&part.shape())
                && !part.has_indices();
            // SAFETY: the caller lets `out` be written, and so any piece of it. Its dtype is checked.
            unsafe {
                match out.bytes_mut().filter(|_| is_whole && stream.as_arrays().is_none()) {
                    _ if out.dtype() != stream.dtype => Err(Error::Memory(stream.dtype)),
                    // This is the commonest call, and a plain fill has the least to set up.
                    Some(bytes) => stream.fill(device, start, bytes),
                    None => stream.write(start, part, out.raw()?.distinct()?.on(device)),
                }
            }
        };
        // A component that an index array picks may take a whole vector to make.
        let weight = vector.filter(|_| !part.keeps_last_axis()).unwrap_or(1);
        if count(out.shape()).saturating_mul(weight) <= *lens.start() || out.shape() != part.shape()
        {
            return fill(stream(None)?, part, out);
        }
        // Two different pieces may overlap, so the whole output is checked first.
        out.require_distinct()?;
        let batch = &out.shape()
            [..out.shape().len() - usize::from(vector.is_some() && part.keeps_last_axis())];
        let vectors = |len: &u64| (len / vector.unwrap_or(1)).max(1);
        pieces::for_each(batch, vectors(lens.start())..=vectors(lens.end()), &mut |piece| {
            fill(stream(Some(piece))?, &pieces::narrow(part, piece), &out.within(piece))
        })
    }
}

impl fmt::Debug for AnyStream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AnyStream").field("dtype", &self.dtype).field("end", &self.end).finish()
    }
}
