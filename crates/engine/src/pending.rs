use anyhow::Result;

use crate::destination::Destination;

/// Lines that are waiting to be written.
#[derive(Clone, Default)]
pub struct Pending {
    pub bytes: Vec<u8>,
    /// With several part files: each key's part, and where its bytes start.
    pub stretches: Vec<(usize, usize)>,
}

impl Pending {
    #[inline]
    pub fn size(&self) -> usize {
        self.bytes.len() + size_of_val(&self.stretches[..])
    }

    /// Writes each part's share in one call.
    pub fn write_to(&self, destination: &mut dyn Destination) -> Result<()> {
        let Self { bytes, stretches } = self;
        if destination.parts() == 1 {
            return destination.write(0, bytes);
        }
        let mut shares = vec![vec![]; destination.parts()];
        let ends = stretches.iter().skip(1).map(|&(_, start)| start).chain([bytes.len()]);
        for (&(part, start), end) in stretches.iter().zip(ends) {
            shares[part].extend_from_slice(&bytes[start..end]);
        }
        let mut shares = shares.iter().enumerate().filter(|(_, share)| !share.is_empty());
        shares.try_for_each(|(part, share)| destination.write(part, share))
    }
}
