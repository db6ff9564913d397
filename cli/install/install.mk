PREFIX ?= /usr/local
.PHONY: install uninstall dist deb
BUILD_PACKAGES += patchelf
TEST_PACKAGES += bash-completion cmake fish git golang-go groff-base libopenmpi-dev openmpi-bin tmux zsh

# The paths go by the environment, which keeps spaces and quotes in them as they are.
install uninstall dist deb: export SPROF_PREFIX = $(PREFIX)
install uninstall dist deb: export SPROF_DESTDIR = $(DESTDIR)
install dist deb: all
install uninstall dist deb:
	@CC='$(CC)' sh cli/install/install.sh $@ $(BUILD) $(VERSION)
