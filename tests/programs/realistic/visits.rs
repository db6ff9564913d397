//! Counts a web log's visits by page. The line marked SLOW clones each record only to read it;
//! `--cfg fixed` borrows it instead. The argument is the number of passes over the log.
use std::collections::HashMap;

#[derive(Clone)]
struct Visit {
    page: String,
    agent: String,
    headers: Vec<String>,
    milliseconds: u64,
}

fn invent(count: u64) -> Vec<Visit> {
    (0..count)
        .map(|n| Visit {
            page: format!("/articles/{}", n * n % 97),
            agent: format!("Browser/{} (X11; Linux x86_64)", n % 7),
            headers: (0..10).map(|h| format!("X-Header-{}: {}", h, n)).collect(),
            milliseconds: n * 2654435761 % 1000,
        })
        .collect()
}

#[inline(never)]
fn weight(visit: &Visit) -> u64 {
    visit.milliseconds + (visit.agent.len() + visit.headers.len()) as u64
}

#[inline(never)]
fn tally(log: &[Visit]) -> HashMap<&str, u64> {
    let mut totals = HashMap::new();
    for entry in log {
        #[cfg(fixed)]
        let cost = weight(entry);
        #[cfg(not(fixed))]
        let cost = weight(&entry.clone()); // SLOW
        *totals.entry(entry.page.as_str()).or_insert(0) += cost;
    }
    totals
}

#[inline(never)]
fn median_time(log: &[Visit]) -> u64 {
    let mut order: Vec<&Visit> = log.iter().collect();
    order.sort_by(|a, b| a.milliseconds.cmp(&b.milliseconds));
    order[order.len() / 2].milliseconds
}

fn main() {
    let passes = std::env::args().nth(1).map_or(2000, |text| text.parse().unwrap());
    let log = invent(5000);
    let mut checksum = 0;
    for _ in 0..passes {
        checksum += tally(&log).values().max().unwrap();
        checksum += median_time(&log);
    }
    println!("{}", checksum);
}
