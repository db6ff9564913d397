COMPARISON_OBJECTS := $(addprefix $(BUILD)/obj/cli/diff/, \
	comparison.o match_functions.o match_lines.o noise.o repeats.o wording.o zones.o)
$(BUILD)/tests/unit/test_diff_noise $(BUILD)/tests/unit/test_diff_matching: $(COMPARISON_OBJECTS)
