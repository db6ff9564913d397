TEST_PACKAGES += g++ gfortran rustc sqlite3
BENCH_PACKAGES += python3-dbg
