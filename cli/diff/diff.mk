COMPARISON_OBJECTS := $(addprefix $(BUILD)/obj/cli/diff/, \
	callers.o comparison.o match_functions.o match_lines.o noise.o repeats.o turns.o wording.o zones.o)
$(addprefix $(BUILD)/tests/unit/test_diff_,noise matching turns callers): $(COMPARISON_OBJECTS)
