bench: $(BUILD)/tests/scale_recording

$(BUILD)/tests/scale_recording: $(BUILD)/obj/tests/bench/scale_recording.o \
		$(BUILD)/obj/tests/unit/support/recording_builder.o $(BUILD)/reader.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(READER_LIBS) -o $@
