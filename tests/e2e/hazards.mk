TEST_PACKAGES += gcc-multilib libjemalloc2 libmimalloc-dev libtcmalloc-minimal4 lld mold sqlite3 strace musl-tools systemd valgrind
SOAK_MINUTES ?= 5

.PHONY: soak
soak: all
	@set -e; end=$$(($$(date +%s) + 60 * $(SOAK_MINUTES))); rounds=0; \
	while [ $$(date +%s) -lt $$end ]; do \
		for round in 20000: 10000:--heap 10000: 20000:--heap-interval=1; do \
			SOAK_RATE=$${round%:*} SOAK_HEAP=$${round#*:} $(PYTEST) -x -m hazard --durations=1 tests/e2e; \
		done; \
		rounds=$$((rounds + 4)); \
	done; echo "soak: $$rounds clean rounds"
