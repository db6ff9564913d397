BENCH_PACKAGES += hyperfine time heaptrack
