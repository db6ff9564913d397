BENCH_PACKAGES += hyperfine time
