"""Spends its time in a function of its own, and in the standard library."""
import fractions
import os


def churn(n):
    return n if n < 2 else churn(n - 1) + churn(n - 2)


def tally():
    return sum(fractions.Fraction(1, i % 50 + 1) for i in range(20000))


def main():
    churn(29)
    tally()
    print(os.getpid())


main()
