//! The program's allocator, and what keeps its resident memory close to what is in use.

use std::{hint::black_box, thread, time::Duration};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const RELEASE_INTERVAL: Duration = Duration::from_secs(3);

// SAFETY: this is mimalloc's own signature, and any thread may call it at any time.
#[expect(unsafe_code, reason = "the mimalloc crate does not wrap it")]
unsafe extern "C" {
    safe fn mi_collect(force: bool);
}

pub fn keep_small() {
    // Short-lived download buffers would be spread over many 2 MiB pages, which adds half to the
    // resident memory of a busy gateway.
    #[cfg(target_os = "linux")]
    rustix::thread::disable_transparent_huge_pages(true).ok();

    // Freed memory goes back to the system only in the course of later allocations, so a quiet
    // gateway would keep all that loading a feed took.
    thread::spawn(|| {
        // It does nothing on a thread that has never allocated.
        drop(black_box(Box::new(0)));
        loop {
            thread::sleep(RELEASE_INTERVAL);
            mi_collect(true);
        }
    });
}
