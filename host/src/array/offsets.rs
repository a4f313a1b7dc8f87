//! How a fill reads the offsets of a part that has index arrays.

use isorand_core::internal::kernel::Operands;

use super::part::{Offsets, Part};
use crate::Result;
use crate::gpu::Gpu;
use crate::gpu::order::Owner;
use crate::walk::Walk;

/// The offsets of a part where one device can read them, for the length of a fill.
#[derive(Default)]
pub struct Reach<'a> {
    own: Option<&'a Offsets>,
    /// A copy of those that the fill needs, if the part's own are on another device.
    copy: Option<Offsets>,
}

impl<'a> Reach<'a> {
    /// Gives `walk`, which is that of `part`, the addresses of the offsets on `gpu` or else in host memory.
    #[inline]
    pub fn new(part: &'a Part, walk: &mut Walk, gpu: Option<&Gpu>) -> Result<Self> {
        match &part.picks {
            Some(picks) if walk.len() > 0 => Self::of(&picks.offsets, walk, gpu),
            _ => Ok(Self::default()),
        }
    }

    #[inline(never)]
    fn of(own: &'a Offsets, walk: &mut Walk, gpu: Option<&Gpu>) -> Result<Self> {
        gpu.map_or(Ok(()), |gpu| gpu.refuse_capture("a fill of a part that has index arrays"))?;
        let span =
            (walk.firsts.offset / 8) as usize..(walk.at(walk.len() - 1).offset / 8) as usize + 1;
        let copy = match (own, gpu) {
            (Offsets::Host(_), None) => None,
            (Offsets::Gpu(all), Some(gpu)) if all.gpu().ordinal() == gpu.ordinal() => None,
            (Offsets::Host(all), Some(gpu)) => Some(Offsets::Gpu(gpu.upload(&all[span])?)),
            (Offsets::Gpu(all), None) => Some(Offsets::Host(all.slice(span)?.to_vec()?)),
            (Offsets::Gpu(all), Some(gpu)) => {
                Some(Offsets::Gpu(gpu.upload(&all.slice(span)?.to_vec()?)?))
            }
        };
        walk.firsts.offset = match copy.as_ref().unwrap_or(own) {
            Offsets::Host(all) => all.as_ptr().expose_provenance() as u64,
            Offsets::Gpu(all) => all.as_slice().private_address(),
        } + if copy.is_some() { 0 } else { walk.firsts.offset };
        Ok(Self { own: Some(own), copy })
    }

    /// What a kernel that reads them must be in order with.
    #[inline]
    pub fn owner(&self) -> Option<Owner<'_>> {
        match self.copy.as_ref().or(self.own)? {
            Offsets::Gpu(all) => Some(all.as_slice().owner()),
            Offsets::Host(_) => None,
        }
    }
}

/// The position of a place of a walk, with its offset if it has one.
///
/// # Safety
///
/// The walk's [`Reach`] lives, and is in host memory.
#[inline(always)]
pub unsafe fn position(Operands { position, offset, .. }: Operands) -> u64 {
    if offset == 0 {
        return position;
    }
    // SAFETY: an address other than 0 is that of one of those offsets.
    position + unsafe { *std::ptr::with_exposed_provenance::<u64>(offset as usize) }
}
