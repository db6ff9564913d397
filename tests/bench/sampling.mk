BENCH_PACKAGES += libgoogle-perftools4 linux-perf python3.11-dbg

bench: $(BUILD)/timed/libsampler.so
$(BUILD)/timed/libsampler.so: $(BUILD)/obj/tests/programs/costs/timed_walk.o $(CAPTURE_OBJECTS) $(FORMAT_OBJECTS)
	@mkdir -p $(@D)
	$(CC) -shared $(CFLAGS) $(LDFLAGS) -Wl,-z,now,--wrap=sample_stack \
		-Wl,--version-script,libsampler/capture/exports.map $^ -o $@
