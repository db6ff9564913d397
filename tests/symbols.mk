TEST_PACKAGES += debuginfod dwz libc6-dbg lld llvm mold python3-dbg xz-utils \
	$(call unless_found,ld.gold,binutils-gold)
# Ceph's common library is the smallest download with over 200 MB of debug data.
BENCH_PACKAGES += google-perftools librados2-dbg

# Builds and tests against the current libdwarf and libunwind, which micromamba fetches.
CURRENT_LIBRARIES := $(abspath $(BUILD))/current-libraries
.PHONY: test-current-libraries

$(CURRENT_LIBRARIES)/include/libdwarf.h:
	@command -v micromamba >/dev/null || \
		{ echo "This needs micromamba on PATH, to fetch libraries from conda-forge." >&2; exit 1; }
	micromamba create --yes --quiet --prefix $(CURRENT_LIBRARIES) --channel conda-forge \
		'libdwarf-dev>=2' 'libunwind>=1.8'
	@touch $@

test-current-libraries: $(CURRENT_LIBRARIES)/include/libdwarf.h
	$(MAKE) BUILD=$(BUILD)/current CPPFLAGS='-isystem $(CURRENT_LIBRARIES)/include' \
		LDFLAGS='-L$(CURRENT_LIBRARIES)/lib -Wl,-rpath,$(CURRENT_LIBRARIES)/lib' test
