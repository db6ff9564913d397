// Derived methods and drop glue, beside methods and closures that a person wrote.
#[derive(Clone, PartialEq)]
pub struct Order {
    customer: String,
    prices: Vec<u64>,
}

pub struct Receipt(String);

impl Clone for Receipt {
    #[inline(never)]
    fn clone(&self) -> Self {
        Receipt(self.0.to_uppercase())
    }
}

#[inline(never)]
fn total(orders: &[Order]) -> u64 {
    orders.iter().map(|order| order.prices[0] * 7 / 9).sum()
}

fn main() {
    let customer = std::env::args().next().unwrap();
    let order = Order { prices: vec![customer.len() as u64], customer };
    let orders = vec![order.clone(); 100];
    let receipt = Receipt(order.customer.clone()).clone();
    println!("{} {} {}", total(&orders), orders[1] == order, receipt.0);
}
