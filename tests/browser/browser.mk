LINT_GOALS += lint-js
.PHONY: lint-js

lint-js: $(NODE_MODULES)
	tests/node_modules/.bin/eslint -c tests/eslint.config.mjs cli tests
	tests/node_modules/.bin/tsc -p cli/page/web/jsconfig.json
