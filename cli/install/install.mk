PREFIX ?= /usr/local
.PHONY: install uninstall dist
TEST_PACKAGES += bash-completion cmake fish git golang-go groff-base libopenmpi-dev openmpi-bin tmux zsh

# The paths go by the environment, which keeps spaces and quotes in them as they are.
install uninstall dist: export SPROF_PREFIX = $(PREFIX)
install uninstall dist: export SPROF_DESTDIR = $(DESTDIR)
install dist: all
install uninstall dist:
	@sh cli/install/install.sh $@ $(BUILD) $(VERSION)
