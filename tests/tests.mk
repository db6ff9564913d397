# `make test` runs every TEST_GOALS target, and `make lint` every LINT_GOALS target.
TEST_PACKAGES += libcmocka-dev python3-pytest clang libclang-rt-dev
LINT_PACKAGES += clang-format clang-tidy flake8 shellcheck
TEST_GOALS += test-unit test-e2e
LINT_GOALS += lint-folders lint-format lint-tidy lint-python lint-shell
.PHONY: test test-unit test-e2e test-sanitized bench lint $(LINT_GOALS)

UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/test_*.c))
UNIT_SUPPORT := $(call objects_in,tests/unit/support)
PYTEST = SPROF_BUILD=$(abspath $(BUILD)) $(PYTHON) -B -m pytest -c tests/pytest.ini

$(BUILD)/tests/unit/support.a: $(UNIT_SUPPORT)
	@mkdir -p $(@D) && rm -f $@
	$(call step,AR) $(AR) qcs $@ $^

$(BUILD)/tests/unit/%: $(BUILD)/obj/tests/unit/%.o $(BUILD)/tests/unit/support.a $(BUILD)/reader.a
	$(call step,LINK) $(CC) $(CFLAGS) $(LDFLAGS) $(filter %.o,$^) $(filter %.a,$^) $(READER_LIBS) -lcmocka -o $@

test-unit: $(UNIT_TESTS)
	@set -e; for test in $^; do timeout 300 $$test; done

test-e2e test-sanitized bench: $(BUILD)/tests/unit/write_random_profile

test-e2e: all
	$(PYTEST) tests/e2e

# The reading side under ASan and UBSan. The sampler itself is the ordinary one.
SANITIZED := $(BUILD)/sanitized
test-sanitized: all
	$(MAKE) BUILD=$(SANITIZED) CFLAGS='-O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all' \
		$(SANITIZED)/sprof $(SANITIZED)/libsampler-reader.so test-unit
	cp -P $(BUILD)/libsampler.so* $(BUILD)/libsampler-heap.so* $(SANITIZED)
	SPROF_BINARY=$(abspath $(SANITIZED))/sprof G_SLICE=always-malloc $(PYTEST) -m reading tests/e2e

# One goal at a time, even under -j: tests of true time need the cores to themselves.
test: all $(UNIT_TESTS)
	@set -e; for goal in $(TEST_GOALS); do $(MAKE) --no-print-directory $$goal; done

bench: all
	SPROF_BUILD=$(abspath $(BUILD)) $(PYTHON) -B tests/bench/run.py $(ONLY)

tracked = $(shell find include libsampler cli tests docs .ci -name node_modules -prune -o -name '$1' -print)
lint: $(BUILD)/headers-found
	$(MAKE) --no-print-directory $(LINT_GOALS)

lint-folders:
	$(PYTHON) -B tests/lint_folders.py

lint-format:
	clang-format --dry-run --Werror $(call tracked,*.[ch]) $(call tracked,*.cpp)

lint-tidy: $(patsubst %,$(BUILD)/tidy/%.ok,$(call tracked,*.c))
$(BUILD)/tidy/%.ok: % .clang-tidy | all
	$(call step,TIDY,$<) clang-tidy --quiet $< -- $(SOURCE_FLAGS) 2>/dev/null
	@mkdir -p $(@D) && touch $@

lint-python:
	$(PYTHON) -m flake8 --max-line-length 100 --exclude node_modules tests docs

lint-shell:
	shellcheck .ci/run $(call tracked,*.sh)
