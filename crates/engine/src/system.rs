//! The few calls that have no safe form. All are questions or hints: none changes a result.
#![allow(unsafe_code)]

/// Starts fetching `value` into the cache.
#[inline(always)]
pub fn prefetch<T>(value: *const T) {
    // SAFETY: a prefetch never faults, whatever the address.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::x86_64::_mm_prefetch(value.cast(), std::arch::x86_64::_MM_HINT_T0);
    }
    // SAFETY: as above.
    #[cfg(target_arch = "aarch64")]
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) value, options(nostack, readonly, preserves_flags));
    }
    _ = value;
}

/// Starts fetching every cache line that a value touches.
#[inline(always)]
pub fn prefetch_whole<T>(value: *const T) {
    (0..size_of::<T>())
        .step_by(64)
        .for_each(|offset| prefetch(value.cast::<u8>().wrapping_add(offset)));
    prefetch(value.wrapping_add(1).cast::<u8>().wrapping_sub(1));
}

/// Asks for huge pages behind a large vector, which saves most page faults and TLB misses.
pub fn prefer_huge_pages<T>(vector: &Vec<T>) {
    const HUGE_PAGE: usize = 2 << 20;
    let start = vector.as_ptr().addr();
    let end = (start + vector.capacity() * size_of::<T>()) / HUGE_PAGE * HUGE_PAGE;
    let start = start.next_multiple_of(HUGE_PAGE);
    if start < end {
        // SAFETY: the range lies within the vector, and this advice leaves its contents alone.
        #[cfg(target_os = "linux")]
        unsafe {
            libc::madvise(start as *mut _, end - start, libc::MADV_HUGEPAGE);
        }
    }
}

/// Has large blocks go back to the system when freed. Left alone, glibc starts to keep them, and
/// the process outgrows its budget.
pub fn release_large_blocks() {
    // SAFETY: this only sets one of the allocator's parameters, under its lock.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 1 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 2 << 20);
    }
}

/// If `file` is a pipe, lets its writer run on while we are busy with a block.
pub fn widen_pipe(file: &std::fs::File) {
    // SAFETY: the descriptor is open, and this request takes no pointer.
    #[cfg(target_os = "linux")]
    unsafe {
        libc::fcntl(std::os::fd::AsRawFd::as_raw_fd(file), libc::F_SETPIPE_SZ, 512 << 10);
    }
    _ = file;
}

pub fn physical_memory() -> usize {
    // SAFETY: sysconf takes no pointers.
    let (pages, size) =
        unsafe { (libc::sysconf(libc::_SC_PHYS_PAGES), libc::sysconf(libc::_SC_PAGESIZE)) };
    usize::try_from(pages).map_or(1 << 30, |pages| pages.saturating_mul(size as usize))
}

/// Whether our parent had us ignore `signal`, as `nohup` does.
pub fn is_ignored(signal: libc::c_int) -> bool {
    // SAFETY: all zeros is a valid sigaction, and a null action only asks for the current one.
    unsafe {
        let mut current: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut current) == 0
            && current.sa_sigaction == libc::SIG_IGN
    }
}
