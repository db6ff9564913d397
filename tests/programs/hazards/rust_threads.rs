//! Threads with Rust's small alternate stacks, which sleep, work and panic.
use std::time::{Duration, Instant};

#[inline(never)]
fn crunch(mut state: u64) -> u64 {
    for _ in 0..1_000_000 {
        state = state.wrapping_mul(6364136223846793005) ^ (state >> 33);
    }
    state
}

#[inline(never)]
fn overflow(depth: u64) -> u64 {
    let frame = [depth; 64];
    let kept = unsafe { std::ptr::read_volatile(&frame) };
    if depth == u64::MAX {
        return 0;
    }
    overflow(depth + 1) ^ unsafe { std::ptr::read_volatile(&kept[depth as usize % 64]) }
}

fn main() {
    std::panic::set_hook(Box::new(|_| {}));
    let threads: Vec<_> = (1..5)
        .map(|seed| {
            std::thread::spawn(move || {
                let mut state = seed;
                for _ in 0..50 {
                    state = crunch(state);
                    let start = Instant::now();
                    std::thread::sleep(Duration::from_millis(1));
                    assert!(start.elapsed() >= Duration::from_millis(1));
                    assert!(std::panic::catch_unwind(|| panic!("caught")).is_err());
                }
                state
            })
        })
        .collect();
    for thread in threads {
        println!("{}", thread.join().unwrap());
    }
    if std::env::args().count() > 1 {
        std::thread::spawn(|| overflow(0)).join().unwrap();
    }
}
