// Three functions that line tables know only as `new`.
use std::hint::black_box;

struct Row(u64);
struct Index(u64);
struct Table(Row, Index);

impl Row {
    fn new(n: u64) -> Row {
        Row((0..n).fold(1, |sum, i| black_box(sum * 31 ^ i)) + black_box(n))
    }
}

impl Index {
    fn new(n: u64) -> Index {
        Index((0..n).fold(1, |sum, i| black_box(sum * 33 ^ i)) + black_box(n))
    }
}

impl Table {
    fn new() -> Table {
        let row = Row::new(black_box(40_000_000));
        Table(row, Index::new(black_box(40_000_000)))
    }
}

fn main() {
    let table = Table::new();
    black_box((table.0 .0, table.1 .0));
}
