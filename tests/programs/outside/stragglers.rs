// Three threads at a barrier that the main thread is too busy to reach.
use std::sync::{Arc, Barrier};
use std::time::{Duration, Instant};

fn main() {
    let barrier = Arc::new(Barrier::new(4));
    for _ in 0..3 {
        let barrier = barrier.clone();
        std::thread::spawn(move || barrier.wait());
    }
    let start = Instant::now();
    while start.elapsed() < Duration::from_millis(200) {}
    barrier.wait();
}
