# `make test-aarch64` cross-builds, and runs tests on Debian's arm64 kernel under qemu.
# With SHORT=1 it runs the part that CI does.
ARM := $(abspath $(BUILD))/aarch64
ARM_CFLAGS ?= -O2 -Werror
ARM_PACKAGES := libc6-dev libcmocka-dev linux-image-arm64 busybox-static python3-pytest \
	bash binutils coreutils dash libgomp1 libjemalloc2 strace util-linux
BUILD_PACKAGES += $(call wanted,test-aarch64,cpio qemu-system-arm)
.PHONY: build-aarch64 test-aarch64

$(ARM)/unpacked: tests/aarch64/unpack.sh | $(filter deps,$(MAKECMDGOALS))
	$(call step,FETCH,cross-compiler) $< $(ARM)/cross "$$(dpkg --print-architecture)" g++-12-aarch64-linux-gnu
	$(call step,FETCH,arm64-packages) $< $(ARM)/root arm64 $(ARM_PACKAGES) \
		$(foreach need,$(NEEDED_HEADERS),$(lastword $(subst :, ,$(need))))
	@touch $@

$(ARM)/bin/%: tests/aarch64/cross_tool.sh $(ARM)/unpacked
	@mkdir -p $(@D) && cp $< $@

build-aarch64: $(addprefix $(ARM)/bin/,gcc g++ clang ar objcopy pkg-config)
	$(MAKE) --no-print-directory BUILD=$(BUILD)/aarch64/build CFLAGS='$(ARM_CFLAGS)' CC=$(ARM)/bin/gcc \
		AR=$(ARM)/bin/ar OBJCOPY=$(ARM)/bin/objcopy PKG_CONFIG=$(ARM)/bin/pkg-config \
		CPPFLAGS='-idirafter $(ARM)/root/usr/include/libdwarf' all $(ARM_GOALS)

test-aarch64: all build-aarch64
	SPROF_BUILD=$(abspath $(BUILD)) $(PYTHON) -B tests/aarch64/run.py $(if $(SHORT),--short) $(ONLY)

LINT_PACKAGES += libc6-dev-arm64-cross
$(BUILD)/tidy/libsampler/arch/aarch64/%.ok: private SOURCE_FLAGS += --target=aarch64-linux-gnu \
	-nostdlibinc -isystem /usr/aarch64-linux-gnu/include
