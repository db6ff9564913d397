# The tests and linters take a few packages from npm; building sprof needs no Node.
# A node or a browser that is already on PATH is used as it is: other builds of node conflict with
# Debian's npm.
unless_found = $(if $(shell for name in $1; do command -v $$name; done),,$2)
TEST_PACKAGES += $(call unless_found,node,nodejs) $(call unless_found,npm,npm) \
	$(call unless_found,chromium chromium-browser google-chrome,chromium) \
	$(call unless_found,firefox-esr firefox,firefox-esr)
NODE_MODULES := tests/node_modules/.package-lock.json

$(NODE_MODULES): tests/package-lock.json | $(filter deps,$(MAKECMDGOALS))
	@node -e 'process.exit(parseInt(process.versions.node) < 18 ? 1 : 0)' || \
		{ echo "The tests need Node.js 18 or later on PATH." >&2; exit 1; }
	cd tests && npm ci
	@touch $@

test-e2e test-sanitized: $(NODE_MODULES)
bench: $(NODE_MODULES)
