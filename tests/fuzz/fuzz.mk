# `make fuzz` runs every tests/fuzz/fuzz_*.c under libFuzzer, ASan and UBSan for FUZZ_SECONDS each,
# and keeps what it learns in $(FUZZED)/corpus. `make test-fuzz` is a short run from a fixed seed.
FUZZ_SECONDS ?= 60
FUZZ_SHORT_RUNS := 10000
FUZZED := $(BUILD)/fuzz
FUZZERS := $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ_SUPPORT := $(BUILD)/obj/tests/fuzz/viewing.o $(BUILD)/tests/unit/support.a $(BUILD)/reader.a
.PHONY: fuzz test-fuzz fuzzers

$(BUILD)/fuzz_%: $(BUILD)/obj/tests/fuzz/fuzz_%.o $(FUZZ_SUPPORT)
	$(call step,LINK) $(CC) $(CFLAGS) $(LDFLAGS) -fsanitize=fuzzer -Wl,--as-needed $(filter %.o,$^) $(filter %.a,$^) \
		$(CLI_LIBS) $(READER_LIBS) -o $@

$(BUILD)/fuzz_options: $(filter-out %/cli/main.o,$(CLI_OBJECTS))

fuzzers:
	$(MAKE) --no-print-directory BUILD=$(FUZZED) CC=clang $(FUZZERS:%=$(FUZZED)/fuzz_%) \
		CFLAGS='-O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all'

# Addresses steer a fuzzer, so a run repeats only if they do, and the environment moves the stack.
# Some containers forbid setarch.
FIXED_ADDRESSES = $(shell setarch -R true 2>/dev/null && echo setarch -R) env -i PATH=/usr/bin:/bin

# $1 is the folder for what is learned, $2 says how long to go on, and $3 is env or the like. A fuzzer
# without seeds of its own starts from the fixtures.
run_fuzzers = for name in $(FUZZERS); do \
	mkdir -p $1/$$name; log=$(FUZZED)/$$name.log; \
	$3 G_SLICE=always-malloc G_DEBUG=fatal-criticals $(FUZZED)/fuzz_$$name $2 \
		-timeout=20 -malloc_limit_mb=512 -artifact_prefix=$(FUZZED)/$$name- $1/$$name \
		$$(ls -d tests/fuzz/seeds/$$name 2>/dev/null || echo tests/fixtures) >$$log 2>&1 || \
		{ tail -n 80 $$log; exit 1; }; \
	echo "$$name: $$(grep DONE $$log)"; \
	done

fuzz: fuzzers
	@$(call run_fuzzers,$(FUZZED)/corpus,-max_total_time=$(FUZZ_SECONDS),env)

test-fuzz: fuzzers
	@rm -rf $(FUZZED)/short
	@$(call run_fuzzers,$(FUZZED)/short,-seed=1 -reload=0 -runs=$(FUZZ_SHORT_RUNS),$(FIXED_ADDRESSES))
