# The languages and runtimes of tests/e2e/test_languages.py and test_runtimes.py.
TEST_PACKAGES += gdc gnat $(call unless_found,javac,default-jdk-headless)

# -X perf came with Python 3.12. Where the system's is older, micromamba fetches one; without
# micromamba that one test is skipped.
NEWER_PYTHON := $(BUILD)/python-3.12
$(NEWER_PYTHON)/bin/python:
	$(call step,FETCH) micromamba create --yes --quiet --prefix $(abspath $(NEWER_PYTHON)) \
		--channel conda-forge python=3.12

test-e2e: $(shell $(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 12))' 2>/dev/null || \
	! command -v micromamba >/dev/null || echo $(NEWER_PYTHON)/bin/python)
