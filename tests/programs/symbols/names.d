module shop;

pragma(inline, false) int rank(int price) { return price * 7 / 9; }

int main(string[] arguments) { return rank(cast(int) arguments.length); }
