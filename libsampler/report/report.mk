TEST_PACKAGES += g++ gfortran libomp-dev rustc sqlite3
BENCH_PACKAGES += python3-dbg
