#[inline(never)]
fn lose(count: usize) {
    for _ in 0..count {
        std::hint::black_box(Box::leak(vec![1u8; 1000].into_boxed_slice()));
    }
}

fn main() {
    lose(std::hint::black_box(30));
    let worker = std::thread::spawn(|| (0..100).map(|n| n.to_string().len()).sum::<usize>());
    println!("{}", worker.join().unwrap());
}
