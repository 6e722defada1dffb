//! Memory for a large body, straight from the kernel. The allocator would keep it, for each thread, once it is freed.

use std::io;
use std::ops::Range;

use memmap2::MmapMut;

/// A page costs nothing until it is written.
pub struct Pages {
    pub all: MmapMut,
    pub used: Range<usize>,
}

impl Pages {
    /// Holds `start`, with `headroom` before it, and can grow to `capacity`.
    pub fn new(headroom: usize, start: &[u8], capacity: usize) -> io::Result<Self> {
        let mut pages = Self { all: MmapMut::map_anon(headroom + capacity)?, used: headroom..headroom };
        pages.push(start);
        Ok(pages)
    }

    pub fn push(&mut self, bytes: &[u8]) {
        self.all[self.used.end..][..bytes.len()].copy_from_slice(bytes);
        self.used.end += bytes.len();
    }
}

impl AsRef<[u8]> for Pages {
    fn as_ref(&self) -> &[u8] {
        &self.all[self.used.clone()]
    }
}
