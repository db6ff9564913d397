TEST_GOALS += test-browser
LINT_GOALS += lint-js
.PHONY: test-browser test-firefox lint-js

# One file at a time: each starts a browser, and some record programs that need the cores.
test-browser: export BROWSERS ?= chromium
test-firefox: export BROWSERS = firefox
test-browser test-firefox: all $(NODE_MODULES) $(BUILD)/tests/unit/write_random_profile
	@set -e; for test in tests/browser/*.test.mjs; do \
		SPROF_BUILD=$(abspath $(BUILD)) node $$test; \
	done

lint-js: $(NODE_MODULES)
	tests/node_modules/.bin/eslint -c tests/eslint.config.mjs cli tests
	tests/node_modules/.bin/tsc -p cli/page/web/jsconfig.json
