//! The program's allocator, and what keeps its resident memory close to what is in use.

use std::{
    ffi::{c_int, c_long},
    hint::black_box,
    thread,
    time::Duration,
};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// `mi_option_purge_delay`
const PURGE_DELAY: c_int = 15;
const PURGE_DELAY_MILLISECONDS: c_long = 10;
const RELEASE_INTERVAL: Duration = Duration::from_secs(3);

// SAFETY: these are mimalloc's own signatures, and both check their arguments.
#[expect(unsafe_code, reason = "the mimalloc crate does not wrap them")]
unsafe extern "C" {
    safe fn mi_collect(force: bool);
    safe fn mi_option_set(option: c_int, value: c_long);
}

pub fn keep_small() {
    // Short-lived download buffers would be spread over many 2 MiB pages, which adds half to the
    // resident memory of a busy gateway.
    #[cfg(target_os = "linux")]
    rustix::thread::disable_transparent_huge_pages(true).ok();

    // With the default delay of a second, long-lived data is placed in freed blocks that are still
    // resident, and pins those whole blocks. That adds a third to the threat index's memory.
    mi_option_set(PURGE_DELAY, PURGE_DELAY_MILLISECONDS);

    // mimalloc returns freed memory only during later allocations, so an idle gateway would keep
    // the memory that it used to load a feed.
    thread::spawn(|| {
        // `mi_collect` does nothing on a thread that has never allocated.
        drop(black_box(Box::new(0)));
        loop {
            thread::sleep(RELEASE_INTERVAL);
            mi_collect(true);
        }
    });
}
