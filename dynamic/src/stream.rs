//! A stream of any type, and the untyped memory that it fills.

#![allow(unsafe_code)]

use std::fmt;
use std::ops::RangeInclusive;
use std::sync::Arc;

use bytemuck::{CheckedBitPattern, NoUninit};
use isorand::array::{self, Part, Sample, ViewMut};
use isorand::distributions::{Categorical, Categoricals, Counts, SobolPoints, WordSized};
use isorand::gpu::SliceMut;
use isorand::internal::allocate;
use isorand::native::Native;
use isorand::{
    DType, Destination, Device, Element, Ieee, Key, OnDevice, ParameterError, RangeError, Stream,
};

use crate::column::Column;
use crate::each::Unchecked;
use crate::error::{Error, Result};
use crate::foreign::Foreign;
use crate::generator::{Generator, with_generator};
use crate::pieces::{self, FIRST, Piece, count};

/// A [`Stream`] whose type is known only at run time, or anything else that fills arrays. It is cheap to clone.
#[derive(Clone)]
pub struct AnyStream {
    dtype: DType,
    end: Option<u64>,
    /// Unless it is a plain stream: the shape that its parameters give, and the length of any vector.
    array: Option<(Vec<u64>, Option<u64>)>,
    /// Its parameters, if there are some for each element.
    each: Option<Arc<dyn Unchecked>>,
    fill: Arc<Fill>,
}

/// Fills a part of the array that starts at a position, or else consecutive values.
type Fill = dyn Fn(u64, Option<&Part>, Memory) -> Result<()> + Send + Sync;

/// Memory that is known to be aligned for the dtype, and to be a whole number of values.
enum Memory<'a, 'b> {
    Host(&'a Device, &'a mut [u8]),
    Gpu(&'a mut SliceMut<'b, u8>),
    /// An array that may be written, and the device that computes it if it is in host memory.
    Foreign(&'a Device, &'a Foreign),
}

/// The output that [`AnyStream::of_call`] lends. It has no memory, and keeps what it was to be filled from.
#[derive(Debug)]
pub struct Later {
    len: u64,
    fill: Option<(AnyStream, u64)>,
}

impl<S: Stream<Value: Bytes> + Clone + Send + Sync + 'static> Destination<S> for Later {
    fn count(&self) -> u64 {
        self.len
    }

    fn write(&mut self, stream: &S, start: u64) -> isorand::Result<()> {
        RangeError::check(start, self.len, stream.end())?;
        self.fill = Some((AnyStream::new(stream.clone()), start));
        Ok(())
    }
}

/// A dtype whose memory can be given as bytes.
pub trait Bytes: Element + NoUninit + CheckedBitPattern {}

impl<T: Element + NoUninit + CheckedBitPattern> Bytes for T {}

impl AnyStream {
    /// Any typed stream, such as one of `isorand::like`.
    pub fn new<S>(stream: S) -> Self
    where
        S: Stream<Value: NoUninit + CheckedBitPattern> + Send + Sync + 'static,
    {
        let end = (S::IS_ARRAY || stream.end() < u64::MAX).then(|| stream.end());
        let fill =
            move |start, part: Option<&Part>, memory: Memory| memory.fill(&stream, start, part);
        Self { dtype: S::Value::DTYPE, end, array: None, each: None, fill: Arc::new(fill) }
    }

    /// The stream and the start that a framework's generator would fill `len` values from. It moves on as if it had.
    ///
    /// # Errors
    ///
    /// Those of `call`.
    ///
    /// # Panics
    ///
    /// If `call` fills nothing.
    pub fn of_call(
        len: u64,
        call: impl FnOnce(&mut Later) -> isorand::Result<()>,
    ) -> Result<(Self, u64)> {
        let mut later = Later { len, fill: None };
        call(&mut later)?;
        Ok(later.fill.expect("the call fills its output"))
    }

    /// The arrays of `distribution` under `key`.
    pub(crate) fn sample<D>(generator: Generator, key: Key, distribution: D) -> Self
    where
        D: Sample<Value: Bytes> + Send + Sync + 'static,
    {
        let array = Some((distribution.shape(), distribution.vector_len()));
        let fill = move |start, part: Option<&Part>, memory: Memory| {
            memory.lend(&|out| {
                let out = out.into_view();
                let part = part.cloned().map_or_else(|| out.whole(&distribution), Ok)?;
                with_generator!(generator, G => distribution.write::<G>(key, start, &part, out))
            })
        };
        Self { dtype: D::Value::DTYPE, end: None, array, each: None, fill: Arc::new(fill) }
    }

    /// The same, for a distribution with parameters for each element.
    pub(crate) fn each<D>(generator: Generator, key: Key, distribution: D) -> Self
    where
        D: Sample<Value: Bytes> + Unchecked + Clone + 'static,
    {
        let each = Arc::new(distribution.clone());
        Self { each: Some(each), ..Self::sample(generator, key, distribution) }
    }

    /// Refuses the first element whose parameters are bad, if there are some for each.
    pub(crate) fn check(&self) -> Result<()> {
        self.each.as_ref().map_or(Ok(()), |each| each.check())
    }

    /// Whether it has copied a parameter for each element, to convert it.
    pub(crate) fn converts(&self) -> bool {
        self.each.as_ref().is_some_and(|each| each.is_converted())
    }

    /// Sobol points end to end, under the `scramble` that a key has at one position of its own, or else plain.
    pub(crate) fn sobol<T: Ieee + Bytes, const NORMAL: bool>(
        points: SobolPoints<T, NORMAL>,
        scramble: Option<(Generator, Key, u64)>,
    ) -> Self {
        let len = points.dimensions();
        let fill = move |start: u64, part: Option<&Part>, memory: Memory| {
            let expected = "a multiple of the number of dimensions";
            ParameterError::require(start.is_multiple_of(len), "the start", start, expected)?;
            let points = points.clone().starting_at(start / len);
            memory.lend(&|out| {
                let out = out.into_view();
                let part = part.cloned().map_or_else(|| out.whole(&points), Ok)?;
                match scramble {
                    Some((generator, key, position)) => {
                        with_generator!(generator, G => points.write::<G>(key, position, &part, out))
                    }
                    None => points.fill_plain_part(&part, out),
                }
            })
        };
        let array = Some((vec![len], Some(len)));
        Self { dtype: T::DTYPE, end: None, array, each: None, fill: Arc::new(fill) }
    }

    /// A categorical's stream, which owns its table and lends it to each fill.
    pub(crate) fn categorical<T: WordSized + Bytes>(
        generator: Generator,
        key: Key,
        weights: Column<f64>,
    ) -> Result<Self> {
        if !weights.is_list() {
            return Ok(Self::sample(generator, key, Categoricals::<T>::new(weights.view())?));
        }
        let weights = weights.into_values()?;
        let mut table = allocate(Categorical::table_len(weights.len()), || 0)?;
        // The form for arrays refuses the same weights, and can say which is to blame.
        Categorical::new(&weights, &mut table)
            .map_err(|error| Categoricals::<T>::new(&weights).err().unwrap_or(error.into()))?;
        let fill = move |start, part: Option<&Part>, memory: Memory| {
            let categorical = Counts::<_, T>::new(Categorical::from_table(&table[..]))?;
            with_generator!(generator, G => memory.fill(&Native::<G, _>::new(key, categorical), start, part))
        };
        Ok(Self { dtype: T::DTYPE, end: None, array: None, each: None, fill: Arc::new(fill) })
    }

    /// `None` if it is a plain stream, whose values may be filled in any number of consecutive pieces. Otherwise
    /// each fill is one array, and this is the shape that its parameters give that: empty for a choice, and ending
    /// with the length of any vector.
    pub fn shape(&self) -> Option<&[u64]> {
        self.array.as_ref().map(|(shape, _)| &shape[..])
    }

    /// If it draws vectors, their length. An array then starts at a multiple of that.
    pub fn vector_len(&self) -> Option<u64> {
        self.array.as_ref()?.1
    }

    /// The type of its values.
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// The number of its values, if it has a size of its own as a permutation does.
    pub fn end(&self) -> Option<u64> {
        self.end
    }

    /// Fills `bytes` with the values from position `start` on, in this machine's byte order. They
    /// are computed on `device`.
    ///
    /// # Errors
    ///
    /// If the bytes do not suit the dtype, the values pass the stream's end, or the device fails.
    pub fn fill(&self, device: &Device, start: u64, bytes: &mut [u8]) -> Result<()> {
        self.require_room(start, bytes.as_ptr().addr() as u64, bytes.len())?;
        (self.fill)(start, None, Memory::Host(device, bytes))
    }

    /// Fills `bytes` with `part` of the array that starts at position `start`, in row-major order.
    ///
    /// # Errors
    ///
    /// Those of [`fill`](Self::fill), and if the bytes or an argument do not suit the part.
    pub fn fill_part(
        &self,
        device: &Device,
        start: u64,
        part: &Part,
        bytes: &mut [u8],
    ) -> Result<()> {
        self.require_room(0, bytes.as_ptr().addr() as u64, bytes.len())?;
        (self.fill)(start, Some(part), Memory::Host(device, bytes))
    }

    /// The same for device memory. It is queued on that memory's CUDA stream, and does not wait.
    ///
    /// # Errors
    ///
    /// If the bytes do not suit the dtype, the values pass the stream's end, or the device fails.
    pub fn fill_on_gpu(&self, start: u64, bytes: &mut SliceMut<'_, u8>) -> Result<()> {
        // Asking for the address would hand it out, so the fill checks its alignment.
        self.require_room(start, 0, bytes.as_slice().len())?;
        (self.fill)(start, None, Memory::Gpu(bytes))
    }

    /// [`fill_part`](Self::fill_part) for device memory.
    ///
    /// # Errors
    ///
    /// Those of [`fill`](Self::fill), and if the bytes or an argument do not suit the part.
    pub fn fill_part_on_gpu(
        &self,
        start: u64,
        part: &Part,
        bytes: &mut SliceMut<'_, u8>,
    ) -> Result<()> {
        self.require_room(0, 0, bytes.as_slice().len())?;
        (self.fill)(start, Some(part), Memory::Gpu(bytes))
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
    /// Those of `fill_part`, and if `out` has another dtype or two of its elements are one.
    pub unsafe fn fill_foreign(
        &self,
        device: &Device,
        start: u64,
        part: &Part,
        out: &Foreign,
    ) -> Result<()> {
        let lens =
            (if out.gpu().is_some() { u64::MAX } else { FIRST }..=u64::MAX, self.vector_len());
        // SAFETY: the caller lets `out` be written.
        unsafe { Self::fill_pieces(&mut |_| Ok(self.clone()), lens, device, start, part, out) }
    }

    /// [`fill_foreign`](Self::fill_foreign), in pieces of `lens` values that keep any vectors of `vector_len` whole.
    /// `stream` gives the stream of each piece, or of the whole part if that is one.
    ///
    /// # Safety
    ///
    /// As for `fill_foreign`.
    pub(crate) unsafe fn fill_pieces(
        stream: &mut dyn FnMut(Option<&Piece>) -> Result<Self>,
        (lens, vector_len): (RangeInclusive<u64>, Option<u64>),
        device: &Device,
        start: u64,
        part: &Part,
        out: &Foreign,
    ) -> Result<()> {
        if count(out.shape()) <= *lens.start() || out.shape() != part.shape() {
            // SAFETY: the caller lets `out` be written.
            return unsafe { stream(None)?.fill_piece(device, start, part, out) };
        }
        // No piece alone might show that the whole overlaps itself.
        out.require_distinct()?;
        let batch = &out.shape()[..out.shape().len() - usize::from(vector_len.is_some())];
        let vectors = |len: &u64| (len / vector_len.unwrap_or(1)).max(1);
        pieces::for_each(batch, vectors(lens.start())..=vectors(lens.end()), &mut |piece| {
            let mut own = part.clone();
            for (axis, (range, whole)) in piece.iter().zip(part.ranges()).enumerate() {
                own = own.along(axis, whole.start + range.start..whole.start + range.end)?;
            }
            // SAFETY: the caller lets `out` be written, and so any piece of it.
            unsafe { stream(Some(piece))?.fill_piece(device, start, &own, &out.within(piece)) }
        })
    }

    /// # Safety
    ///
    /// As for [`fill_foreign`](Self::fill_foreign).
    unsafe fn fill_piece(
        &self,
        device: &Device,
        start: u64,
        part: &Part,
        out: &Foreign,
    ) -> Result<()> {
        if out.dtype() != self.dtype {
            return Err(Error::Memory(self.dtype));
        }
        let (len, is_plain) = (count(out.shape()), self.array.is_none() && out.gpu().is_none());
        let is_whole = part.ranges().iter().cloned().eq(out.shape().iter().map(|&len| 0..len));
        if is_plain && len > 0 && out.is_dense() && is_whole && out.shape() == part.whole_shape() {
            // This is the commonest call, and a plain fill has the least to set up.
            let first = std::ptr::with_exposed_provenance_mut(out.address() as usize);
            // SAFETY: those are the bytes of its elements, which the caller lets us write.
            let bytes =
                unsafe { std::slice::from_raw_parts_mut(first, len as usize * self.dtype.size()) };
            return self.fill(device, start, bytes);
        }
        (self.fill)(start, Some(part), Memory::Foreign(device, out))
    }

    fn require_room(&self, start: u64, address: u64, len: usize) -> Result<()> {
        let (size, len) = (self.dtype.size() as u64, len as u64);
        if len > 0 && !(address | len).is_multiple_of(size) {
            return Err(Error::Memory(self.dtype));
        }
        let in_range = RangeError::check(start, len / size, self.end.unwrap_or(u64::MAX));
        Ok(in_range.map(drop).map_err(isorand::Error::from)?)
    }
}

/// The same memory, as values.
enum Typed<'a, T> {
    Host(OnDevice<'a, T>),
    Gpu(SliceMut<'a, T>),
    Strided(ViewMut<'a, T>),
}

impl<'a, T: Element> Typed<'a, T> {
    #[inline(never)]
    fn into_view(self) -> ViewMut<'a, T> {
        match self {
            Self::Host(values) => values.into(),
            Self::Gpu(values) => values.into(),
            Self::Strided(view) => view,
        }
    }
}

impl Memory<'_, '_> {
    fn fill<S: Stream<Value: Bytes> + Sync>(
        self,
        stream: &S,
        start: u64,
        part: Option<&Part>,
    ) -> Result<()> {
        self.lend(&|out| match (out, part) {
            (out, Some(part)) => array::fill(stream, start, part, out.into_view()),
            (Typed::Host(mut out), None) => isorand::fill(stream, start, &mut out),
            (Typed::Gpu(mut out), None) => isorand::fill(stream, start, &mut out),
            (Typed::Strided(_), None) => unreachable!("an array comes with its part"),
        })
    }

    /// Lends it to `fill`, which only writes it.
    #[inline(never)]
    fn lend<T: Bytes>(self, fill: &dyn Fn(Typed<T>) -> isorand::Result<()>) -> Result<()> {
        let cpu = Device::Cpu(isorand::cpu::Cpu::SCALAR);
        Ok(match self {
            Self::Foreign(device, array) => {
                // SAFETY: whoever made this has promised that it may be written.
                fill(Typed::Strided(unsafe { array.view_mut() }?.on(device)))
            }
            // An empty slice need not be aligned.
            Self::Host(_, []) => fill(Typed::Host(cpu.output(&mut []))),
            Self::Gpu(bytes) if bytes.as_slice().is_empty() => {
                fill(Typed::Host(cpu.output(&mut [])))
            }
            Self::Host(device, bytes) => {
                // Bytes can be seen as bools only if each is 0 or 1.
                if T::DTYPE == DType::Bool && bytes.iter().fold(0, |all, byte| all | byte) > 1 {
                    let mut values = allocate(bytes.len(), T::default)?;
                    fill(Typed::Host(device.output(&mut values)))?;
                    bytes.copy_from_slice(bytemuck::cast_slice(&values));
                    return Ok(());
                }
                fill(Typed::Host(device.output(bytemuck::checked::cast_slice_mut(bytes))))
            }
            Self::Gpu(bytes) => {
                // SAFETY: it is only written.
                fill(Typed::Gpu(unsafe { bytes.cast() }.map_err(|_| Error::Memory(T::DTYPE))?))
            }
        }?)
    }
}

impl fmt::Debug for AnyStream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AnyStream").field("dtype", &self.dtype).field("end", &self.end).finish()
    }
}
