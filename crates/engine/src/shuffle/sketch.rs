//! Estimates how many different hashes it has seen, to within a few percent (HyperLogLog).

const REGISTERS: usize = 1 << 10;

pub struct Sketch(Box<[u8; REGISTERS]>);

impl Default for Sketch {
    fn default() -> Self {
        Self(Box::new([0; REGISTERS]))
    }
}

impl Sketch {
    #[inline(always)]
    pub fn add(&mut self, hash: u32) {
        let register = &mut self.0[hash as usize % REGISTERS];
        *register = (*register).max((hash | (REGISTERS as u32 - 1)).leading_zeros() as u8 + 1);
    }

    /// Sound from a few times as many hashes as there are registers.
    pub fn estimate(&self) -> usize {
        let sum: f64 = self.0.iter().map(|&rank| 1.0 / f64::from(1 << rank)).sum();
        (0.7205 * (REGISTERS * REGISTERS) as f64 / sum) as usize
    }
}
