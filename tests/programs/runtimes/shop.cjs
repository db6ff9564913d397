function churn(n) {
  let sum = 0;
  while (n--) sum = (sum * 31 + n) | 0;
  return sum;
}

function main() {
  for (let i = 0; i < 4; i++) churn(4e7);
  process.stdout.write(`${process.pid}\n`);
}

main();
