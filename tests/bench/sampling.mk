BENCH_PACKAGES += libgoogle-perftools4 linux-perf python3.11-dbg

bench: $(BUILD)/timed/libsampler.so
$(BUILD)/timed/libsampler.so: $(BUILD)/obj/tests/programs/costs/timed_walk.o $(CAPTURE_OBJECTS) \
		$(FORMAT_OBJECTS) $(BUILD)/obj/libunwind_image.o
	@mkdir -p $(@D)
	$(call step,LINK) $(CC) -shared $(CFLAGS) $(LDFLAGS) -Wl,--wrap=sample_stack \
		-Wl,-z,lazy,-z,norelro,-z,separate-code,--hash-style=gnu \
		$(SYMBOL_VERSIONS:%=-Wl,--version-script,%) $^ -o $@
