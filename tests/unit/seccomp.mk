$(BUILD)/tests/unit/test_seccomp_filter $(BUILD)/fuzz_seccomp_filter: \
	$(BUILD)/obj/libsampler/capture/wrappers/seccomp_filter.o
