# The page's source is ES modules, so that it can be linted and type-checked. Without their imports
# and exports they are one script, which is why no two may declare the same name. Each comes after
# those whose constants it uses while it loads.
PAGE_SCRIPTS := $(addprefix cli/page/web/, \
	$(patsubst %,model/%.js,data settings stacks samples tally branches regex search programs \
		timings scene) \
	$(patsubst %,widgets/%.js,dom figures rows table tooltip) \
	$(patsubst cli/page/web/%,%,$(sort $(wildcard cli/page/web/panels/*.js))) main.js)
PAGE_STYLES := $(patsubst %,cli/page/web/style/%.css,theme frame panels)
PAGE_PARTS := $(addprefix $(BUILD)/generated/page.,html css js)

$(BUILD)/obj/cli/page/document.o: $(PAGE_PARTS)
$(BUILD)/obj/cli/page/document.o: OBJECT_FLAGS += -fno-lto -Wa,-I$(BUILD)/generated

$(BUILD)/generated/page.html: cli/page/web/body.html
$(BUILD)/generated/page.css: $(PAGE_STYLES)
$(BUILD)/generated/page.js: $(PAGE_SCRIPTS)
# Browsers drop carriage returns before they check the page's digests.
$(PAGE_PARTS):
	@mkdir -p $(@D)
	$(call step,GEN) sed -e 's/\r$$//' -e '/^import .*;$$/d' -e 's/^export //' $^ >$@
