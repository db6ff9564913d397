$(BUILD)/tests/unit/test_heap_sampling: $(addprefix $(BUILD)/obj/libsampler/capture/heap/,chance.o table.o)
